#pragma once

#include <vector>

#include "datafile/parquet_reader.h"

namespace sandur::datafile {

// Narrows `candidates`, which are in ascending order of row group, by the tests that `filter` joins
// with AND. `=` and IN go by bloom filters, then by page bounds, and then search the pages that are
// left. Other comparisons go by page bounds alone. A row group without a row left is dropped.
void NarrowRows(const ParquetReader& reader, const Schema& schema, const Predicate& filter,
                std::vector<RowSelection>& candidates);

}  // namespace sandur::datafile
