#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "analyzer/plan.h"
#include "datafile/batch.h"

namespace sandur::query {

inline bool FiltersScan(const analyzer::Node& node) {
  using Kind = analyzer::Node::Kind;
  return node.kind == Kind::kFilter && node.inputs[0]->kind == Kind::kScan;
}

// The rows of `scanned`, which has a scan's columns, that the filter on that scan keeps. It reads
// the arrays in place, at a fraction of DuckDB's cost, but knows only comparisons, IN, IS NULL,
// prefixes and substrings. For any other condition it gives nothing, whatever the rows.
std::optional<std::vector<int64_t>> RowsKept(const analyzer::Node& filter, const Batch& scanned);

}  // namespace sandur::query
