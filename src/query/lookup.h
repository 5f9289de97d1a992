#pragma once

#include <memory>
#include <vector>

#include "analyzer/analyzer.h"
#include "io/context.h"

namespace sandur::query {

// Runs a lookup by key without DuckDB. Null unless the query would do for TryRunDirectly but for
// one filter on its scan, which RowsKept knows and which needs a column to equal a constant. With
// more than one thread, splits give their rows in any order.
std::unique_ptr<BatchReader> TryLookUp(const analyzer::Query& query,
                                       const std::vector<ScanPtr>& scans, const Context& context,
                                       int threads);

}  // namespace sandur::query
