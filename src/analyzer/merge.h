#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "analyzer/row_change.h"

namespace sandur::sql {
struct Merge;
}

namespace sandur::analyzer {

// What follows USING. It is run once, and the queries below read the rows that it gave.
struct MergeSource {
  Query query;
  // For each column, whether all its values are written in the statement.
  std::vector<bool> literal{};
};

MergeSource AnalyzeMergeSource(const Environment& environment, const sql::Merge& statement);

// What one column of a query holds.
struct KeyValues {
  // Ascending and not NULL: every distinct value or, if `is_range`, only the lowest and highest.
  std::vector<Value> values{};
  bool is_range = false;
  bool has_null = false;
};

struct Merge {
  const sql::Merge& statement;
  // From TableSource.
  Relation target;
  const MergeSource& source;
  // The rows of `source.query`. One more column, if there is one, numbers them.
  RowSourcePtr source_rows;
  AssignmentPolicy policy = AssignmentPolicy::kAnsi;
  // With schema evolution, `*` may leave columns out.
  bool evolves = false;
  // Runs a query of the source's join keys.
  std::function<std::vector<KeyValues>(const Query&)> summarise{};
};

struct MergeQueries {
  // Each is there if some clause needs it. `inserts` is as from AnalyzeInsert.
  std::optional<RowChangeQuery> edits{};
  std::optional<Query> inserts{};
  // With `inserts`, if the source's rows are numbered: the numbers of those that match a row.
  std::optional<Query> matches{};
  // The target's rows on which the outcome depends.
  Predicate read_filter{};
};

MergeQueries AnalyzeMerge(const Environment& environment, const Merge& merge);

}  // namespace sandur::analyzer
