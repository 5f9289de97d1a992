#include "datafile/page_buffer.h"

#include <arrow/api.h>
#include <arrow/util/bit_run_reader.h>

#include <algorithm>
#include <bit>

#include "core/text.h"
#include "core/uuid.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

static_assert(std::endian::native == std::endian::little,
              "values are copied as Parquet stores them");

Error UnexpectedNull(const Step& step) {
  return Error(errc::kNotNullConstraintViolation, Format("column {} cannot be NULL", step.name))
      .Hint("Give it a value, or drop its NOT NULL constraint.");
}

template <typename Narrow>
void AppendWidened(const arrow::ArrayData& array, int64_t first, int64_t count, PlainValues& out) {
  const Narrow* in = array.GetValues<Narrow>(1) + first;
  std::copy_n(in, count, reinterpret_cast<int32_t*>(out.Extend(count, count * 4)));
}

void AppendBooleans(const arrow::ArrayData& array, int64_t first, int64_t count, PlainValues& out) {
  char* at = out.Extend(count, count);
  for (int64_t i = 0; i < count; ++i) {
    at[i] = arrow::bit_util::GetBit(array.buffers[1]->data(), array.offset + first + i) ? 1 : 0;
  }
}

void AppendByteArrays(const arrow::ArrayData& array, int64_t first, int64_t count,
                      PlainValues& out) {
  const int32_t* offsets = array.GetValues<int32_t>(1) + first;
  const char* in = array.GetValues<char>(2, 0);
  const int64_t size = array.buffers[2] ? array.buffers[2]->size() : 0;
  char* at = out.Extend(count, count * 4 + offsets[count] - offsets[0]);
  for (int64_t i = 0; i < count; ++i) {
    const int32_t start = offsets[i];
    const int32_t length = offsets[i + 1] - start;
    std::memcpy(at, &length, 4);
    CopyValue(at + 4, in + start, length, size - start);
    at += 4 + length;
  }
}

void AppendFixed(const arrow::ArrayData& array, int64_t first, int64_t count,
                 const LeafColumn& leaf, PlainValues& out) {
  const int32_t* offsets = array.GetValues<int32_t>(1) + first;
  for (int64_t i = 0; i < count; ++i) {
    std::string value(array.GetValues<char>(2, offsets[i]), offsets[i + 1] - offsets[i]);
    if (leaf.type.kind == TypeKind::kUuid) value = UuidToBytes(value);
    if (std::ssize(value) != leaf.stored.length) {
      throw Error(errc::kIncompatibleDataForTable,
                  Format("column {} holds values of {} bytes, not {}", leaf.name(),
                         leaf.stored.length, value.size()));
    }
    std::ranges::copy(value, out.Extend(1, leaf.stored.length));
  }
}

void AppendDecimals(const arrow::ArrayData& array, int64_t first, int64_t count,
                    const LeafColumn& leaf, PlainValues& out) {
  const int width = leaf.stored.Width();
  const Int128 limit = PowerOfTen(leaf.type.precision);
  const char* in = array.GetValues<char>(1, (array.offset + first) * int64_t{sizeof(Int128)});
  char* at = out.Extend(count, count * width);
  for (int64_t i = 0; i < count; ++i, in += sizeof(Int128), at += width) {
    Int128 value = 0;
    std::memcpy(&value, in, sizeof value);
    if (value >= limit || value <= -limit) {
      throw Error(errc::kNumericValueOutOfRange,
                  Format("a value has too many digits for column {} of type {}", leaf.name(),
                         ToString(leaf.type)));
    }
    if (leaf.stored.physical == Physical::kFixed) {
      std::reverse_copy(in, in + width, at);
    } else {
      std::memcpy(at, in, sizeof(int64_t));
    }
  }
}

}  // namespace

// By a large factor, since growing copies the values and untouched memory costs nothing.
void PlainValues::Grow(int64_t size) {
  Check(bytes.Reserve(size + 7 * std::min(bytes.length() + size, int64_t{1} << 18)));
}

void PageBuffer::Append(const arrow::ArrayData& column, int64_t first_row, int64_t rows) {
  if (leaf_.steps.size() == 1) {
    AppendFlat(column, first_row, rows);
  } else {
    AppendNested(column, first_row, rows);
  }
  rows_ += rows;
}

void PageBuffer::Clear() {
  rows_ = 0;
  definitions_.clear();
  repetitions_.clear();
  values_.Clear();
}

void PageBuffer::AppendFlat(const arrow::ArrayData& column, int64_t first_row, int64_t rows) {
  const Step& step = leaf_.steps[0];
  const int64_t values_before = values_.count;
  if (step.optional) definitions_.resize(rows_ + rows);
  if (step.kind == TypeKind::kNull) return;
  const uint8_t* validity = column.MayHaveNulls() ? column.buffers[0]->data() : nullptr;
  arrow::internal::VisitSetBitRunsVoid(
      validity, column.offset + first_row, rows, [&](int64_t start, int64_t count) {
        if (step.optional) std::fill_n(definitions_.begin() + rows_ + start, count, 1);
        AppendValues(column, first_row + start, count);
      });
  if (!step.optional && values_.count - values_before != rows) throw UnexpectedNull(step);
}

void PageBuffer::AppendNested(const arrow::ArrayData& column, int64_t first_row, int64_t rows) {
  entries_.resize(rows);
  for (int64_t i = 0; i < rows; ++i) entries_[i] = {.index = first_row + i};
  const arrow::ArrayData* array = &column;
  for (size_t depth = 0; depth + 1 < leaf_.steps.size(); ++depth) {
    const Step& step = leaf_.steps[depth];
    StopAtNulls(*array, step);
    if (step.kind == TypeKind::kArray || step.kind == TypeKind::kMap)
      array = &EnterList(*array, step);
    if (step.kind != TypeKind::kArray)
      array = &EnterStruct(*array, leaf_.steps[depth + 1].position);
  }
  StopAtNulls(*array, leaf_.steps.back());

  int64_t run_start = 0;
  int64_t run_end = 0;
  for (const Entry& entry : entries_) {
    if (leaf_.levels().definition > 0) definitions_.push_back(entry.definition);
    if (leaf_.levels().repetition > 0) repetitions_.push_back(entry.repetition);
    if (entry.index < 0) continue;
    if (entry.index != run_end) {
      AppendValues(*array, run_start, run_end - run_start);
      run_start = entry.index;
    }
    run_end = entry.index + 1;
  }
  AppendValues(*array, run_start, run_end - run_start);
}

void PageBuffer::StopAtNulls(const arrow::ArrayData& array, const Step& step) {
  for (Entry& entry : entries_) {
    if (entry.index < 0) continue;
    if (step.kind != TypeKind::kNull && array.IsValid(entry.index)) {
      entry.definition = step.levels.definition;
    } else if (step.optional) {
      entry.index = -1;
    } else {
      throw UnexpectedNull(step);
    }
  }
}

const arrow::ArrayData& PageBuffer::EnterList(const arrow::ArrayData& list, const Step& step) {
  const auto* offsets = list.GetValues<int32_t>(1);
  const Levels inside = step.levels.InsideRepeated();
  expanded_.clear();
  for (Entry entry : entries_) {
    if (entry.index < 0 || offsets[entry.index] == offsets[entry.index + 1]) {
      entry.index = -1;
      expanded_.push_back(entry);
      continue;
    }
    const int64_t end = offsets[entry.index + 1];
    entry.definition = inside.definition;
    for (entry.index = offsets[entry.index]; entry.index < end; ++entry.index) {
      expanded_.push_back(entry);
      entry.repetition = inside.repetition;
    }
  }
  entries_.swap(expanded_);
  return *list.child_data[0];
}

const arrow::ArrayData& PageBuffer::EnterStruct(const arrow::ArrayData& parent, size_t position) {
  for (Entry& entry : entries_) {
    if (entry.index >= 0) entry.index += parent.offset;
  }
  return *parent.child_data[position];
}

void PageBuffer::AppendValues(const arrow::ArrayData& array, int64_t first, int64_t count) {
  if (count == 0) return;
  switch (leaf_.type.kind) {
    case TypeKind::kBoolean:
      AppendBooleans(array, first, count, values_);
      break;
    case TypeKind::kByte:
      AppendWidened<int8_t>(array, first, count, values_);
      break;
    case TypeKind::kShort:
      AppendWidened<int16_t>(array, first, count, values_);
      break;
    case TypeKind::kDecimal:
      AppendDecimals(array, first, count, leaf_, values_);
      break;
    case TypeKind::kString:
    case TypeKind::kBinary:
      AppendByteArrays(array, first, count, values_);
      break;
    case TypeKind::kUuid:
    case TypeKind::kFixed:
      AppendFixed(array, first, count, leaf_, values_);
      break;
    default: {
      const int64_t width = leaf_.stored.Width();
      std::memcpy(values_.Extend(count, count * width),
                  array.GetValues<char>(1, (array.offset + first) * width), count * width);
    }
  }
}

}  // namespace sandur::datafile
