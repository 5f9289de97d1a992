#include "write/edit_stream.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::write {

EditStream::EditStream(std::unique_ptr<BatchReader> rows, size_t value_count)
    : rows_(std::move(rows)), value_count_(static_cast<int>(value_count)) {}

bool EditStream::AtEnd() {
  while (rows_ && (!batch_ || next_row_ == batch_->num_rows())) {
    batch_ = rows_->Next();
    next_row_ = 0;
    if (!batch_) rows_.reset();
  }
  return !batch_;
}

std::optional<std::string> EditStream::PeekFile() {
  if (AtEnd()) return std::nullopt;
  return static_cast<const arrow::StringArray&>(*batch_->column(value_count_ + 1))
      .GetString(next_row_);
}

MatchedRows EditStream::Take(const std::string& file, const datafile::RowGroup& row_group) {
  std::vector<int> value_columns(value_count_);
  std::iota(value_columns.begin(), value_columns.end(), 0);
  MatchedRows matched;
  std::vector<Batch> parts;
  while (!AtEnd()) {
    const auto& positions = static_cast<const arrow::Int64Array&>(*batch_->column(value_count_));
    const auto* files =
        batch_->num_columns() > value_count_ + 1
            ? static_cast<const arrow::StringArray*>(batch_->column(value_count_ + 1).get())
            : nullptr;
    const int64_t first = next_row_;
    for (; next_row_ < batch_->num_rows(); ++next_row_) {
      const int64_t row = positions.Value(next_row_) - row_group.first_row;
      if (row >= row_group.row_count || (files != nullptr && files->GetView(next_row_) != file))
        break;
      if (row < 0 || (!matched.rows.empty() && row <= matched.rows.back())) {
        throw Error(errc::kInternalError, "the rows to change arrived out of order");
      }
      matched.rows.push_back(row);
    }
    if (next_row_ > first)
      parts.push_back(
          Unwrap(batch_->SelectColumns(value_columns))->Slice(first, next_row_ - first));
    if (next_row_ < batch_->num_rows()) break;
  }
  if (!parts.empty())
    matched.values =
        parts.size() == 1 ? parts.front() : Unwrap(arrow::ConcatenateRecordBatches(parts));
  return matched;
}

}  // namespace sandur::write
