#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "datafile/parquet_reader.h"

namespace arrow {
class Buffer;
}

namespace sandur::write {

// One or more batches with the same columns, as one.
Batch Concatenated(const std::vector<Batch>& batches);
// The columns of `left`, then those of `right`.
Batch SideBySide(const Batch& left, const Batch& right);
// Some rows of a row group, hidden or not. `rows` is ascending and not empty.
Batch ReadRows(const datafile::ParquetReader& file, size_t row_group,
               const std::vector<Field>& fields, std::span<const int64_t> rows);

// A batch without its schema, and back.
std::shared_ptr<arrow::Buffer> AsBytes(const arrow::RecordBatch& batch);
Batch FromBytes(std::shared_ptr<arrow::Buffer> bytes, const std::vector<Field>& fields);

}  // namespace sandur::write
