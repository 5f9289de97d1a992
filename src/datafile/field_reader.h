#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "datafile/page_index.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// Neighbouring rows of a top-level field, in the layout of its type.
struct ColumnRows {
  // A value for each row or, if there are indices, the row group's dictionary.
  std::shared_ptr<arrow::ArrayData> values{};
  std::span<const int32_t> indices{};
  bool may_have_nulls = true;
};

// Projects a row group onto one of a table's fields, decoding only the leaves that it needs.
class FieldReader {
 public:
  // Throws if what the file stores cannot be read as that field.
  static std::unique_ptr<FieldReader> Make(const SourceFile& file, const Field& field);
  virtual ~FieldReader() = default;

  virtual std::vector<size_t> Leaves() const = 0;
  // Takes a run for each leaf. Returns a generous estimate of the memory that a row takes.
  virtual double Open(size_t row_group, std::span<const PageRun> runs) = 0;
  // `rows` lie after those read before. The indices last until the next call.
  virtual ColumnRows Read(RowRange rows) = 0;
};

}  // namespace sandur::datafile
