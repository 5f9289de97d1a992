#pragma once

#include "core/predicate.h"
#include "datafile/parquet_reader.h"

namespace sandur {

// False if `filter` needs a column to equal one of some values, and reading that column of the row
// group finds none. Statistics cannot tell that of a key that is scattered over the table.
bool MayHoldKey(const datafile::ParquetReader& file, size_t row_group, const Schema& schema,
                const Predicate& filter);

}  // namespace sandur
