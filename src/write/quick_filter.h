#pragma once

#include "analyzer/analyzer.h"
#include "datafile/batch.h"

namespace sandur::write {

// Whether a query that filters one scan is certain to keep no row of `batch`, which has all of the
// source's columns. It reads the arrays in place, at a fraction of the engine's cost, but knows
// only comparisons, IN, IS NULL, prefixes and substrings. Of anything else it says false.
bool KeepsNoRow(const analyzer::Query& query, const Batch& batch);

}  // namespace sandur::write
