#pragma once

#include <memory>
#include <vector>

#include "datafile/source_file.h"

namespace sandur::datafile {

// Those rows, less any that fail `filter`. Pages that lie well away from all of them are not read.
std::unique_ptr<BatchReader> ReadRanges(std::shared_ptr<const ParquetReader::State> state,
                                        size_t row_group, std::vector<Field> fields,
                                        RowRanges ranges, const Predicate& filter);

}  // namespace sandur::datafile
