#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

#include "datafile/source_file.h"

namespace parquet {
class ColumnDescriptor;
namespace internal {
class RecordReader;
}
}  // namespace parquet

namespace sandur::datafile {

// Decodes one column chunk, some rows at a time, with Arrow's Parquet reader.
class LeafDecoder {
 public:
  LeafDecoder(const SourceFile& file, size_t row_group, size_t column);
  LeafDecoder(const LeafDecoder&) = delete;
  LeafDecoder& operator=(const LeafDecoder&) = delete;
  ~LeafDecoder();

  // A generous estimate of the memory that a row takes once decoded.
  double bytes_per_row() const { return bytes_per_row_; }

  // Decodes the next rows, which the rest describe until the next call.
  void Advance(int64_t rows);
  // A slot for each entry of the innermost array or map, or else for each row. Byte arrays are
  // binary, and all other types fixed-size binary as wide as LeafType::Width.
  const std::shared_ptr<arrow::ArrayData>& values() const { return values_; }
  // Empty where the leaf's highest level is 0.
  std::span<const int16_t> definition_levels() const;
  std::span<const int16_t> repetition_levels() const;

 private:
  std::shared_ptr<arrow::ArrayData> TakeValues();

  const StoredField& leaf_;
  std::unique_ptr<parquet::ColumnDescriptor> descriptor_;
  std::shared_ptr<parquet::internal::RecordReader> records_;
  std::shared_ptr<arrow::ArrayData> values_;
  double bytes_per_row_ = 0;
};

}  // namespace sandur::datafile
