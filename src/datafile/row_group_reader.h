#pragma once

#include <memory>
#include <vector>

#include "datafile/batch.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// Projects some rows of a row group onto a table's fields, from the pages between the first row and
// the last. Rows that fail `filter` may be left out: its columns are decoded first, and the others
// only where rows are left.
std::unique_ptr<BatchReader> ReadRowGroup(std::shared_ptr<const ParquetReader::State> state,
                                          size_t row_group, const std::vector<Field>& fields,
                                          RowRanges rows, const Predicate& filter);

}  // namespace sandur::datafile
