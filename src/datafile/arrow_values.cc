// The part of arrow_bridge.h that converts between arrays and single values.
#include <arrow/api.h>

#include <cstring>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur {
namespace {

template <typename Stored>
Stored Load(const arrow::Array& array, int64_t row) {
  // Decimals from other libraries need not be aligned.
  Stored value;
  std::memcpy(&value, array.data()->buffers[1]->data() + (array.offset() + row) * sizeof(Stored),
              sizeof(Stored));
  return value;
}

template <typename Held>
const Held& Expect(const Value& value, const arrow::DataType& type) {
  if (const auto* held = std::get_if<Held>(&value)) return *held;
  throw Error(errc::kInternalError, "a value does not have the type " + type.ToString());
}

template <typename Stored, typename Held>
std::shared_ptr<arrow::Array> FixedWidthArray(std::span<const Value> values,
                                              const std::shared_ptr<arrow::DataType>& type) {
  const auto count = static_cast<int64_t>(values.size());
  arrow::TypedBufferBuilder<bool> validity;
  arrow::BufferBuilder data;
  Check(validity.Reserve(count));
  Check(data.Reserve(count * static_cast<int64_t>(sizeof(Stored))));
  for (const Value& value : values) {
    const auto stored = IsNull(value) ? Stored{} : static_cast<Stored>(Expect<Held>(value, *type));
    validity.UnsafeAppend(!IsNull(value));
    data.UnsafeAppend(&stored, sizeof(Stored));
  }
  const int64_t nulls = validity.false_count();
  return arrow::MakeArray(arrow::ArrayData::Make(
      type, count, {Unwrap(validity.Finish()), Unwrap(data.Finish())}, nulls));
}

template <typename Builder, typename Held>
std::shared_ptr<arrow::Array> BuiltArray(std::span<const Value> values) {
  Builder builder;
  const auto type = builder.type();
  for (const Value& value : values) {
    Check(IsNull(value) ? builder.AppendNull() : builder.Append(Expect<Held>(value, *type)));
  }
  return Unwrap(builder.Finish());
}

}  // namespace

Value ValueAt(const arrow::Array& array, int64_t row) {
  if (array.IsNull(row)) return {};
  switch (array.type_id()) {
    case arrow::Type::BOOL:
      return static_cast<const arrow::BooleanArray&>(array).Value(row);
    case arrow::Type::INT8:
      return int64_t{Load<int8_t>(array, row)};
    case arrow::Type::INT16:
      return int64_t{Load<int16_t>(array, row)};
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::INTERVAL_MONTHS:
      return int64_t{Load<int32_t>(array, row)};
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
    case arrow::Type::TIME64:
    case arrow::Type::DURATION:
      return Load<int64_t>(array, row);
    case arrow::Type::FLOAT:
      return double{Load<float>(array, row)};
    case arrow::Type::DOUBLE:
      return Load<double>(array, row);
    case arrow::Type::DECIMAL128:
      return Load<Int128>(array, row);
    case arrow::Type::STRING:
    case arrow::Type::BINARY:
      return static_cast<const arrow::BinaryArray&>(array).GetString(row);
    default:
      throw Error(errc::kInternalError, array.type()->ToString() + " is not a single value");
  }
}

std::shared_ptr<arrow::Array> ArrayOf(std::span<const Value> values, const Type& type) {
  const auto layout = ToArrow(type);
  switch (layout->id()) {
    case arrow::Type::BOOL:
      return BuiltArray<arrow::BooleanBuilder, bool>(values);
    case arrow::Type::INT8:
      return FixedWidthArray<int8_t, int64_t>(values, layout);
    case arrow::Type::INT16:
      return FixedWidthArray<int16_t, int64_t>(values, layout);
    case arrow::Type::INT32:
    case arrow::Type::DATE32:
    case arrow::Type::INTERVAL_MONTHS:
      return FixedWidthArray<int32_t, int64_t>(values, layout);
    case arrow::Type::INT64:
    case arrow::Type::TIMESTAMP:
    case arrow::Type::TIME64:
    case arrow::Type::DURATION:
      return FixedWidthArray<int64_t, int64_t>(values, layout);
    case arrow::Type::FLOAT:
      return FixedWidthArray<float, double>(values, layout);
    case arrow::Type::DOUBLE:
      return FixedWidthArray<double, double>(values, layout);
    case arrow::Type::DECIMAL128:
      return FixedWidthArray<Int128, Int128>(values, layout);
    case arrow::Type::STRING:
      return BuiltArray<arrow::StringBuilder, std::string>(values);
    case arrow::Type::BINARY:
      return BuiltArray<arrow::BinaryBuilder, std::string>(values);
    default:
      for (const Value& value : values) Expect<std::monostate>(value, *layout);
      return Unwrap(arrow::MakeArrayOfNull(layout, static_cast<int64_t>(values.size())));
  }
}

std::shared_ptr<arrow::Array> Repeat(const Value& value, const Type& type, int64_t count) {
  if (IsNull(value)) return Unwrap(arrow::MakeArrayOfNull(ToArrow(type), count));
  const auto scalar = Unwrap(ArrayOf({&value, 1}, type)->GetScalar(0));
  return Unwrap(arrow::MakeArrayFromScalar(*scalar, count));
}

}  // namespace sandur
