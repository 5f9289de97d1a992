#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>

#include "datafile/page_index.h"
#include "datafile/source_file.h"
#include "sandur/error.h"

namespace sandur::datafile {

// Some rows of a leaf column.
struct LeafRows {
  // A slot for each entry of the innermost array or map, or else for each row. Byte arrays are
  // binary, and all other types fixed-size binary as wide as LeafType::Width.
  std::shared_ptr<arrow::ArrayData> values{};
  // If there are any, `values` is the chunk's dictionary with a NULL at its end, and these pick
  // each row's entry.
  std::span<const int32_t> indices{};
  // Whether an index picks that NULL.
  bool has_nulls = false;
  // Empty where the leaf's highest level is 0.
  std::span<const int16_t> definitions{};
  std::span<const int16_t> repetitions{};
};

// Decodes one column chunk, some rows at a time, with Arrow's Parquet reader.
class LeafDecoder {
 public:
  struct Opened {
    std::unique_ptr<LeafDecoder> decoder;
    // A generous estimate of the memory that a row takes once decoded.
    double bytes_per_row = 0;
  };
  // It starts at the first row of `run`.
  static Opened Open(const SourceFile& file, size_t row_group, size_t column, const PageRun& run);

  virtual ~LeafDecoder() = default;
  // The indices and levels last until the next call.
  virtual LeafRows Next(int64_t rows) = 0;
  virtual void Skip(int64_t rows) = 0;
};

Error TooFewRows();

}  // namespace sandur::datafile
