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
  // Removes all of the old rows.
  bool overwrite = false;
  Evolve evolve = Evolve::kIfTableAsks;
};

WriteSummary Insert(Transaction& transaction, const LoadedTable& table, const Insertion& insertion);

}  // namespace sandur::command
