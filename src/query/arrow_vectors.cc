#include "query/arrow_vectors.h"

#include <arrow/util/bit_util.h>
#include <arrow/util/bitmap_ops.h>

#include <algorithm>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using duck::Api;
using Kind = Layout::Kind;

constexpr size_t kArrowDecimalWidth = 16;

// DuckDB expects the fields of a NULL struct to be NULL too.
const uint64_t* FillValidity(duck::Vector vector, const arrow::ArrayData& array, int64_t first,
                             int64_t count, const uint64_t* parent) {
  const bool all_null = array.type->id() == arrow::Type::NA;
  if (!all_null && !array.MayHaveNulls() && parent == nullptr) return nullptr;
  uint64_t* validity = WritableValidity(vector);
  const int64_t words = (count + 63) / 64;
  if (all_null) {
    std::fill_n(validity, words, 0);
  } else if (array.MayHaveNulls()) {
    arrow::internal::CopyBitmap(array.buffers[0]->data(), array.offset + first, count,
                                reinterpret_cast<uint8_t*>(validity), 0);
  }
  if (parent != nullptr) {
    for (int64_t i = 0; i < words; ++i) validity[i] &= parent[i];
  }
  return validity;
}

void FillDecimals(void* out, size_t width, const uint8_t* decimals, int64_t count) {
  WithInteger(width, [=]<typename Stored>(Stored) {
    for (int64_t i = 0; i < count; ++i)
      StoreInteger(out, sizeof(Stored), i, LoadAs<Int128>(decimals, i));
  });
}

// Like Borrow, where 12 bytes can be read: with masks, in place of a copy of varying length.
void BorrowPadded(const char* data, uint32_t length, duck::String& out) {
  constexpr uint32_t kInline = duck::String::kInlineBytes;
  constexpr uint32_t kPrefix = duck::String::kPrefixBytes;
  static constexpr char kMasks[2 * kInline + 1] =
      "\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF\xFF";
  const char* mask = kMasks + kInline - std::min(length, kInline);
  const uint32_t prefix = LoadAs<uint32_t>(data, 0) & LoadAs<uint32_t>(mask, 0);
  const uint64_t inlined =
      LoadAs<uint64_t>(data + kPrefix, 0) & LoadAs<uint64_t>(mask + kPrefix, 0);
  const uint64_t rest = length > kInline ? reinterpret_cast<uintptr_t>(data) : inlined;
  out.length = length;
  std::memcpy(out.bytes, &prefix, sizeof prefix);
  std::memcpy(out.bytes + kPrefix, &rest, sizeof rest);
}

void FillStrings(duck::String* out, const arrow::ArrayData& array, int64_t first, int64_t count) {
  const int32_t* offsets = array.GetValues<int32_t>(1) + first;
  const char* bytes = array.GetValues<char>(2, 0);
  const int64_t last_padded = int64_t{offsets[count]} - duck::String::kInlineBytes;
  int64_t i = 0;
  for (; i < count && offsets[i] <= last_padded; ++i)
    BorrowPadded(bytes + offsets[i], offsets[i + 1] - offsets[i], out[i]);
  for (; i < count; ++i) out[i] = Borrow(bytes + offsets[i], offsets[i + 1] - offsets[i]);
}

void Fill(duck::Vector vector, const Layout& layout, const arrow::ArrayData& array, int64_t first,
          int64_t count, const uint64_t* parent) {
  if (count == 0) return;
  const uint64_t* validity = FillValidity(vector, array, first, count, parent);
  void* out = Api().vector_get_data(vector);
  const int64_t start = array.offset + first;
  switch (layout.kind) {
    case Kind::kNull:
      break;
    case Kind::kBoolean:
      for (int64_t i = 0; i < count; ++i) {
        static_cast<bool*>(out)[i] = arrow::bit_util::GetBit(array.buffers[1]->data(), start + i);
      }
      break;
    case Kind::kInteger:
    case Kind::kReal:
      std::memcpy(out, array.buffers[1]->data() + start * layout.width, count * layout.width);
      break;
    case Kind::kDecimal:
      FillDecimals(out, layout.width, array.buffers[1]->data() + start * kArrowDecimalWidth, count);
      break;
    case Kind::kBytes:
      FillStrings(static_cast<duck::String*>(out), array, first, count);
      break;
    case Kind::kList: {
      const int32_t* offsets = array.GetValues<int32_t>(1) + first;
      for (int64_t i = 0; i < count; ++i) {
        static_cast<duck::ListEntry*>(out)[i] = {
            static_cast<uint64_t>(offsets[i] - offsets[0]),
            static_cast<uint64_t>(offsets[i + 1] - offsets[i])};
      }
      const int64_t elements = offsets[count] - offsets[0];
      Fill(ResizeList(vector, elements), layout.children[0], *array.child_data[0], offsets[0],
           elements, nullptr);
      break;
    }
    case Kind::kStruct:
      for (size_t i = 0; i < layout.children.size(); ++i) {
        Fill(Api().struct_vector_get_child(vector, i), layout.children[i], *array.child_data[i],
             start, count, validity);
      }
      break;
  }
}

int32_t ToOffset(int64_t size) {
  if (size > INT32_MAX) {
    throw Error(errc::kLimitExceeded, "a few thousand rows of one column hold more than 2 GiB");
  }
  return static_cast<int32_t>(size);
}

}  // namespace

void FillVector(duck::Vector vector, const Layout& layout, const arrow::ArrayData& array,
                int64_t first, int64_t count) {
  Fill(vector, layout, array, first, count, nullptr);
}

ColumnBuilder::ColumnBuilder(const Layout& layout, std::shared_ptr<arrow::DataType> type)
    : layout_(&layout), type_(std::move(type)) {
  for (int i = 0; i < type_->num_fields(); ++i) {
    children_.push_back(
        std::make_unique<ColumnBuilder>(layout.children[i], type_->field(i)->type()));
  }
}

void ColumnBuilder::Append(duck::Vector vector, size_t first, size_t count) {
  if (count == 0) return;
  const uint64_t* validity = Api().vector_get_validity(vector);
  const void* data = Api().vector_get_data(vector);
  const auto rows = static_cast<int64_t>(count);
  AppendValidity(validity, first, count);
  switch (layout_->kind) {
    case Kind::kNull:
      break;
    case Kind::kBoolean:
      Check(flags_.Append(static_cast<const uint8_t*>(data) + first, rows));
      break;
    case Kind::kInteger:
    case Kind::kReal:
      Check(values_.Append(static_cast<const char*>(data) + first * layout_->width,
                           static_cast<int64_t>(count * layout_->width)));
      break;
    case Kind::kDecimal:
      Check(values_.Reserve(static_cast<int64_t>(count * kArrowDecimalWidth)));
      for (size_t row = first; row < first + count; ++row) {
        const Int128 value = IsValid(validity, row) ? LoadInteger(data, layout_->width, row) : 0;
        values_.UnsafeAppend(&value, kArrowDecimalWidth);
      }
      break;
    case Kind::kBytes:
      AppendStrings(static_cast<const duck::String*>(data), validity, first, count);
      break;
    case Kind::kList:
      AppendLists(vector, validity, first, count);
      break;
    case Kind::kStruct:
      for (size_t i = 0; i < children_.size(); ++i) {
        children_[i]->Append(Api().struct_vector_get_child(vector, i), first, count);
      }
      break;
  }
}

void ColumnBuilder::AppendValidity(const uint64_t* validity, size_t first, size_t count) {
  const auto rows = static_cast<int64_t>(count);
  if (validity == nullptr) return Check(validity_.Append(rows, true));
  Check(validity_.Reserve(rows));
  validity_.UnsafeAppend(reinterpret_cast<const uint8_t*>(validity), static_cast<int64_t>(first),
                         rows);
}

void ColumnBuilder::AppendStrings(const duck::String* strings, const uint64_t* validity,
                                  size_t first, size_t count) {
  int64_t total = 0;
  for (size_t row = first; row < first + count; ++row) {
    if (IsValid(validity, row)) total += strings[row].length;
  }
  ToOffset(values_.length() + total);
  Check(values_.Reserve(total));
  Check(offsets_.Reserve(static_cast<int64_t>(count)));
  for (size_t row = first; row < first + count; ++row) {
    offsets_.UnsafeAppend(static_cast<int32_t>(values_.length()));
    if (IsValid(validity, row) && strings[row].length > 0) values_.UnsafeAppend(View(strings[row]));
  }
}

void ColumnBuilder::AppendLists(duck::Vector vector, const uint64_t* validity, size_t first,
                                size_t count) {
  const auto* entries = static_cast<const duck::ListEntry*>(Api().vector_get_data(vector));
  const duck::Vector elements = Api().list_vector_get_child(vector);
  ColumnBuilder& child = *children_[0];
  Check(offsets_.Reserve(static_cast<int64_t>(count)));
  // Lists that follow each other are copied as one run.
  duck::ListEntry run{};
  for (size_t row = first; row < first + count; ++row) {
    offsets_.UnsafeAppend(ToOffset(child.validity_.length() + static_cast<int64_t>(run.length)));
    if (!IsValid(validity, row)) continue;
    if (entries[row].offset == run.offset + run.length) {
      run.length += entries[row].length;
    } else {
      child.Append(elements, run.offset, run.length);
      run = entries[row];
    }
  }
  child.Append(elements, run.offset, run.length);
}

int64_t ColumnBuilder::bytes() const {
  int64_t total = values_.length() + offsets_.length() * 4;
  for (const auto& child : children_) total += child->bytes();
  return total;
}

std::shared_ptr<arrow::ArrayData> ColumnBuilder::Finish() {
  const int64_t length = validity_.length();
  const int64_t nulls = validity_.false_count();
  arrow::BufferVector buffers = {Unwrap(validity_.Finish())};
  if (nulls == 0) buffers[0] = nullptr;
  switch (layout_->kind) {
    case Kind::kNull:
      return arrow::ArrayData::Make(type_, length, {nullptr}, length);
    case Kind::kBoolean:
      buffers.push_back(Unwrap(flags_.Finish()));
      break;
    case Kind::kInteger:
    case Kind::kReal:
    case Kind::kDecimal:
      buffers.push_back(Unwrap(values_.Finish(false)));
      break;
    case Kind::kBytes:
      Check(offsets_.Append(ToOffset(values_.length())));
      buffers.push_back(Unwrap(offsets_.Finish(false)));
      buffers.push_back(Unwrap(values_.Finish(false)));
      break;
    case Kind::kList:
      Check(offsets_.Append(ToOffset(children_[0]->validity_.length())));
      buffers.push_back(Unwrap(offsets_.Finish(false)));
      break;
    case Kind::kStruct:
      break;
  }
  arrow::ArrayDataVector children;
  for (const auto& child : children_) children.push_back(child->Finish());
  return arrow::ArrayData::Make(type_, length, std::move(buffers), std::move(children), nulls);
}

}  // namespace sandur::query
