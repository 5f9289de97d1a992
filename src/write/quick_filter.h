#pragma once

#include "analyzer/analyzer.h"
#include "datafile/batch.h"

namespace sandur::write {

// Whether a query that filters one scan is certain to keep no row of `batch`, which has all of the
// source's columns. Of a condition that query::RowsKept does not know it says false.
bool KeepsNoRow(const analyzer::Query& query, const Batch& batch);

}  // namespace sandur::write
