#include "datafile/gather.h"

#include <arrow/api.h>
#include <arrow/compute/api_vector.h>

#include <cstring>

#include "datafile/arrow_bridge.h"
#include "datafile/short_copy.h"

namespace sandur::datafile {
namespace {

using BufferPtr = std::shared_ptr<arrow::Buffer>;
using Rows = std::span<const int32_t>;

// Most of what dictionaries hold is no longer, and takes a single move.
constexpr int64_t kShortText = 16;

BufferPtr GatherFixed(const uint8_t* values, int64_t value_width, Rows rows) {
  BufferPtr buffer = Unwrap(arrow::AllocateBuffer(std::ssize(rows) * value_width));
  WithWidth(value_width, [&](auto width) {
    const uint8_t* const in = values;
    uint8_t* out = buffer->mutable_data();
    for (const int64_t row : rows) {
      std::memcpy(out, in + row * width, width);
      out += width;
    }
  });
  return buffer;
}

void GatherText(const arrow::ArrayData& values, Rows rows, arrow::BufferVector& buffers) {
  const auto* starts = values.GetValues<int32_t>(1);
  int64_t size = 0;
  for (const int32_t row : rows) size += starts[row + 1] - starts[row];
  if (size > INT32_MAX) throw TooManyBytes();
  const BufferPtr offsets = Unwrap(arrow::AllocateBuffer((std::ssize(rows) + 1) * 4));
  const BufferPtr text = Unwrap(arrow::AllocateBuffer(size + kCopySlack));
  const uint8_t* const in = values.buffers[2]->data();
  const int64_t readable = values.buffers[2]->capacity();
  uint8_t* const out = text->mutable_data();
  auto* ends = offsets->mutable_data_as<int32_t>();
  int32_t end = 0;
  *ends++ = 0;
  for (const int32_t row : rows) {
    const int32_t start = starts[row];
    const int32_t length = starts[row + 1] - start;
    if (length <= kShortText && start + kShortText <= readable) {
      std::memcpy(out + end, in + start, kShortText);
    } else {
      CopyValue(out + end, in + start, length, readable - start);
    }
    *ends++ = end += length;
  }
  buffers.push_back(offsets);
  // The slack holds pieces of other rows.
  buffers.push_back(arrow::SliceBuffer(text, 0, size));
}

}  // namespace

std::shared_ptr<arrow::ArrayData> Gather(const std::shared_ptr<arrow::ArrayData>& values,
                                         std::span<const int32_t> rows, bool may_be_null) {
  const arrow::Type::type id = values->type->id();
  const int64_t count = std::ssize(rows);
  const bool is_text = id == arrow::Type::STRING || id == arrow::Type::BINARY;
  if (!is_text && (!arrow::is_fixed_width(id) || values->type->byte_width() <= 0)) {
    const arrow::Int32Array indices(count, arrow::Buffer::Wrap(rows.data(), count));
    return Unwrap(arrow::compute::Take(*arrow::MakeArray(values), indices))->data();
  }
  arrow::BufferVector buffers(1);
  int64_t nulls = 0;
  if (may_be_null && values->MayHaveNulls()) {
    arrow::TypedBufferBuilder<bool> validity;
    Check(validity.Reserve(count));
    validity.UnsafeAppend<true>(count,
                                [valid = values->buffers[0]->data(), row = rows.begin()]() mutable {
                                  return arrow::bit_util::GetBit(valid, *row++);
                                });
    nulls = validity.false_count();
    if (nulls > 0) buffers[0] = Unwrap(validity.Finish());
  }
  if (is_text) {
    GatherText(*values, rows, buffers);
  } else {
    buffers.push_back(GatherFixed(values->buffers[1]->data(), values->type->byte_width(), rows));
  }
  return arrow::ArrayData::Make(values->type, count, std::move(buffers), nulls);
}

Error TooManyBytes() {
  return Error(errc::kLimitExceeded, "a few neighbouring rows hold over 2 GiB in one column")
      .Hint("Rewrite the file with smaller row groups.");
}

}  // namespace sandur::datafile
