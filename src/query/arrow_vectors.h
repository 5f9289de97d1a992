#pragma once

#include <arrow/array/data.h>
#include <arrow/buffer_builder.h>

#include <memory>
#include <vector>

#include "query/layout.h"

// Moves columns between Arrow and DuckDB. DuckDB's own bridge misreads sliced nested arrays.
namespace sandur::query {

// Fills `vector` with `count` rows of `array` from row `first`. Long strings point into the array.
void FillVector(duck::Vector vector, const Layout& layout, const arrow::ArrayData& array,
                int64_t first, int64_t count);

// Gathers rows of flat vectors into one array.
class ColumnBuilder {
 public:
  ColumnBuilder(const Layout& layout, std::shared_ptr<arrow::DataType> type);

  void Append(duck::Vector vector, size_t first, size_t count);
  int64_t bytes() const;
  // Leaves the builder empty.
  std::shared_ptr<arrow::ArrayData> Finish();

 private:
  void AppendValidity(const uint64_t* validity, size_t first, size_t count);
  void AppendStrings(const duck::String* strings, const uint64_t* validity, size_t first,
                     size_t count);
  void AppendLists(duck::Vector vector, const uint64_t* validity, size_t first, size_t count);

  const Layout* layout_;
  std::shared_ptr<arrow::DataType> type_;
  arrow::TypedBufferBuilder<bool> validity_;
  arrow::TypedBufferBuilder<bool> flags_;
  // Where each row starts.
  arrow::TypedBufferBuilder<int32_t> offsets_;
  arrow::BufferBuilder values_;
  std::vector<std::unique_ptr<ColumnBuilder>> children_;
};

}  // namespace sandur::query
