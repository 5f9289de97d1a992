#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "command/create_table.h"

namespace sandur::command {

// Rows for an existing table, from INSERT or from the API.
struct Insertion {
  enum class Evolve { kIfTableAsks, kMergeSchema, kOverwriteSchema };

  AnalyzeRows rows;
  // The source's columns, asked for only if the schema may evolve.
  std::function<std::vector<Field>()> source_fields;
  // Removes all of the old rows, unless one of the next three narrows that.
  bool overwrite = false;
  // Only those that match, as every new row must.
  sql::ExprPtr replace_where{};
  std::string replace_where_sql{};
  // Only those with these values.
  std::vector<sql::Assignment> static_partitions{};
  // "dynamic": only those in partitions that get new rows. Empty leaves it to the session.
  std::optional<std::string> partition_overwrite_mode{};
  Evolve evolve = Evolve::kIfTableAsks;
};

WriteSummary Insert(Transaction& transaction, const LoadedTable& table, const Insertion& insertion);

// Writes the rows of a query from AnalyzeInsert and adds them to `change`, after its other edits.
// Each must satisfy `condition_sql`, if given.
void AddRows(const write::WriteContext& write, const analyzer::Query& rows, Change& change,
             const std::string& condition_sql = "");

// Whether the table or the session asks that every write may add columns.
bool MergesSchemaUnasked(const Transaction& transaction, const LoadedTable& table);
// The table with the source's columns added or, to `overwrite`, in place of its own. Null if the
// schema stays as it is.
SnapshotPtr StageEvolution(const Transaction& transaction, const LoadedTable& table,
                           const std::vector<Field>& source, bool overwrite);

}  // namespace sandur::command
