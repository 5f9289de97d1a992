#pragma once

#include <memory>
#include <vector>

#include "datafile/batch.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// Projects some rows of a row group onto a table's fields, decoding only the leaves and pages that
// they need.
std::unique_ptr<BatchReader> ReadRowGroup(std::shared_ptr<const ParquetReader::State> state,
                                          size_t row_group, const std::vector<Field>& fields,
                                          RowRange rows);

}  // namespace sandur::datafile
