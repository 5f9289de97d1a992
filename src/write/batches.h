#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "datafile/parquet_reader.h"

namespace sandur::write {

// One or more batches with the same columns, as one.
Batch Concatenated(const std::vector<Batch>& batches);
// The columns of `left`, then those of `right`.
Batch SideBySide(const Batch& left, const Batch& right);
// Some rows of a row group, hidden or not. `rows` is ascending and not empty.
Batch ReadRows(const datafile::ParquetReader& file, size_t row_group,
               const std::vector<Field>& fields, std::span<const int64_t> rows);

}  // namespace sandur::write
