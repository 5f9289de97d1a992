#pragma once

#include <memory>
#include <vector>

#include "analyzer/analyzer.h"
#include "analyzer/plan.h"
#include "core/workers.h"

// Queries that compute nothing, and so need no DuckDB.
namespace sandur::query {

// The rows of a kValues node, or null unless all are literals.
ScanPtr ScanOfLiterals(const analyzer::Node& values);

// Null unless the query only picks columns and constants from one scan or from literal rows, with
// or without a limit. Batches are handed through, split after split.
std::unique_ptr<BatchReader> TryRunDirectly(const analyzer::Query& query,
                                            const std::vector<ScanPtr>& scans,
                                            std::shared_ptr<Cancellation> cancellation);

}  // namespace sandur::query
