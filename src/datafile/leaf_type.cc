#include "datafile/leaf_type.h"

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::Struct;

constexpr int kUuidBytes = 16;

int InRange(int64_t value, int64_t low, int64_t high) {
  if (value < low || value > high) throw Error(errc::kCorruptFile, "a column has an invalid type");
  return static_cast<int>(value);
}

void SetDecimal(LeafType& type, int64_t precision, int64_t scale) {
  type.annotation = Annotation::kDecimal;
  type.precision = InRange(precision, 1, INT32_MAX);
  type.scale = InRange(scale, 0, precision);
}

void SetTime(LeafType& type, Annotation annotation, TimeUnit unit, bool utc) {
  type.annotation = annotation;
  type.unit = unit;
  type.utc = utc && annotation == Annotation::kTimestamp;
}

void SetInteger(LeafType& type, int64_t bits, bool is_signed) {
  if (is_signed && bits >= 32) return;
  type.annotation = Annotation::kInteger;
  type.bits = InRange(bits, 8, 64);
  type.is_unsigned = !is_signed;
}

void ApplyLogicalType(LeafType& type, const Struct& logical) {
  const int member = logical.UnionMember();
  const Struct detail = logical.Child(member);
  switch (member) {
    case logical_type::kString:
    case logical_type::kEnum:
    case logical_type::kJson:
      type.annotation = Annotation::kString;
      break;
    case logical_type::kDate:
      type.annotation = Annotation::kDate;
      break;
    case logical_type::kNull:
      type.annotation = Annotation::kNull;
      break;
    case logical_type::kUuid:
      type.annotation = Annotation::kUuid;
      break;
    case logical_type::kFloat16:
      type.annotation = Annotation::kFloat16;
      break;
    case logical_type::kDecimal:
      SetDecimal(type, detail.RequiredInt(decimal_type::kPrecision),
                 detail.RequiredInt(decimal_type::kScale));
      break;
    case logical_type::kTime:
    case logical_type::kTimestamp:
      SetTime(type, member == logical_type::kTime ? Annotation::kTime : Annotation::kTimestamp,
              static_cast<TimeUnit>(InRange(detail.Child(time_type::kUnit).UnionMember(), 1, 3)),
              detail.Bool(time_type::kIsAdjustedToUtc).value_or(true));
      break;
    case logical_type::kInteger:
      SetInteger(type, detail.RequiredInt(int_type::kBitWidth),
                 detail.Bool(int_type::kIsSigned).value_or(true));
      break;
    default:
      type.annotation = Annotation::kOther;
  }
}

void ApplyConvertedType(LeafType& type, int64_t converted, const Struct& element) {
  namespace code = converted_type;
  if (converted == code::kUtf8 || converted == code::kEnum || converted == code::kJson) {
    type.annotation = Annotation::kString;
  } else if (converted == code::kDate) {
    type.annotation = Annotation::kDate;
  } else if (converted == code::kDecimal) {
    SetDecimal(type, element.RequiredInt(schema_element::kPrecision),
               element.Int(schema_element::kScale).value_or(0));
  } else if (converted >= code::kTimeMillis && converted <= code::kTimestampMicros) {
    const bool millis = converted == code::kTimeMillis || converted == code::kTimestampMillis;
    SetTime(type, converted >= code::kTimestampMillis ? Annotation::kTimestamp : Annotation::kTime,
            millis ? TimeUnit::kMillis : TimeUnit::kMicros, true);
  } else if (converted >= code::kUint8 && converted <= code::kInt64) {
    SetInteger(type, 8 << ((converted - code::kUint8) % 4), converted > code::kUint64);
  } else {
    type.annotation = Annotation::kOther;
  }
}

bool AnnotationFits(const LeafType& type) {
  using enum Physical;
  switch (type.annotation) {
    case Annotation::kString:
      return type.physical == kByteArray || type.physical == kFixed;
    case Annotation::kDecimal:
      return type.physical == kInt32 || type.physical == kInt64 || type.physical >= kByteArray;
    case Annotation::kDate:
      return type.physical == kInt32;
    case Annotation::kTime:
      return type.physical == (type.unit == TimeUnit::kMillis ? kInt32 : kInt64);
    case Annotation::kTimestamp:
      return type.physical == kInt64 || type.physical == kInt96;
    case Annotation::kInteger:
      return type.physical == (type.bits == 64 ? kInt64 : kInt32);
    case Annotation::kUuid:
      return type.length == kUuidBytes;
    case Annotation::kFloat16:
      return type.length == 2;
    default:
      return true;
  }
}

LeafType DecimalForWriting(const Type& type) {
  LeafType stored{.physical = type.precision <= 9 ? Physical::kInt32 : Physical::kInt64};
  if (type.precision > 18) {
    stored.physical = Physical::kFixed;
    stored.length = static_cast<int>(DecimalToBytes(PowerOfTen(type.precision) - 1).size());
  }
  SetDecimal(stored, type.precision, type.scale);
  return stored;
}

LeafType Timestamp(TimeUnit unit, bool utc) {
  return {
      .physical = Physical::kInt64, .annotation = Annotation::kTimestamp, .unit = unit, .utc = utc};
}

Type NaturalInteger(const LeafType& type) {
  // An unsigned integer needs the next wider type.
  const int bits = type.is_unsigned ? type.bits * 2 : type.bits;
  if (bits > 64) return Type::Decimal(20, 0);
  if (bits > 16) return Type::Of(bits > 32 ? TypeKind::kLong : TypeKind::kInt);
  return Type::Of(bits > 8 ? TypeKind::kShort : TypeKind::kByte);
}

}  // namespace

LeafType LeafType::FromElement(const Struct& element) {
  LeafType type;
  type.physical = static_cast<Physical>(
      InRange(element.RequiredInt(schema_element::kType), 0, std::to_underlying(Physical::kFixed)));
  if (type.physical == Physical::kFixed) {
    type.length = InRange(element.RequiredInt(schema_element::kTypeLength), 1, INT32_MAX);
  }
  if (element.Has(schema_element::kLogicalType)) {
    ApplyLogicalType(type, element.Child(schema_element::kLogicalType));
  } else if (const auto converted = element.Int(schema_element::kConvertedType)) {
    ApplyConvertedType(type, *converted, element);
  }
  if (!AnnotationFits(type)) throw Error(errc::kCorruptFile, "a column has an invalid type");
  if (type.physical == Physical::kInt96)
    SetTime(type, Annotation::kTimestamp, TimeUnit::kNanos, true);
  return type;
}

LeafType LeafType::ForWriting(const Type& type) {
  using enum TypeKind;
  switch (type.kind) {
    case kNull:
      return {.annotation = Annotation::kNull};
    case kBoolean:
      return {.physical = Physical::kBoolean};
    case kByte:
      return {.annotation = Annotation::kInteger, .bits = 8};
    case kShort:
      return {.annotation = Annotation::kInteger, .bits = 16};
    case kInt:
    case kYearMonthInterval:
      return {.physical = Physical::kInt32};
    case kLong:
    case kDayTimeInterval:
      return {.physical = Physical::kInt64};
    case kFloat:
      return {.physical = Physical::kFloat};
    case kDouble:
      return {.physical = Physical::kDouble};
    case kDecimal:
      return DecimalForWriting(type);
    case kString:
      return {.physical = Physical::kByteArray, .annotation = Annotation::kString};
    case kBinary:
      return {.physical = Physical::kByteArray};
    case kDate:
      return {.annotation = Annotation::kDate};
    case kTime:
      return {.physical = Physical::kInt64, .annotation = Annotation::kTime};
    case kTimestamp:
      return Timestamp(TimeUnit::kMicros, true);
    case kTimestampNtz:
      return Timestamp(TimeUnit::kMicros, false);
    case kTimestampNanos:
      return Timestamp(TimeUnit::kNanos, true);
    case kTimestampNtzNanos:
      return Timestamp(TimeUnit::kNanos, false);
    case kUuid:
      return {.physical = Physical::kFixed, .length = kUuidBytes, .annotation = Annotation::kUuid};
    case kFixed:
      return {.physical = Physical::kFixed, .length = type.length};
    default:
      throw Error(errc::kInternalError, Format("{} is not a leaf type", ToString(type)));
  }
}

Struct LeafType::ToElement() const {
  Struct element;
  element.SetI32(schema_element::kType, std::to_underlying(physical));
  if (physical == Physical::kFixed) element.SetI32(schema_element::kTypeLength, length);
  // Older readers know only the converted type.
  const auto annotate = [&](int member, const Struct& detail, std::optional<int> converted) {
    element.SetChild(schema_element::kLogicalType, Struct().SetChild(member, detail));
    if (converted) element.SetI32(schema_element::kConvertedType, *converted);
  };
  Struct time;
  time.SetBool(time_type::kIsAdjustedToUtc, utc)
      .SetChild(time_type::kUnit, Struct().SetChild(std::to_underlying(unit), {}));
  switch (annotation) {
    case Annotation::kString:
      annotate(logical_type::kString, {}, converted_type::kUtf8);
      break;
    case Annotation::kDate:
      annotate(logical_type::kDate, {}, converted_type::kDate);
      break;
    case Annotation::kUuid:
      annotate(logical_type::kUuid, {}, {});
      break;
    case Annotation::kNull:
      annotate(logical_type::kNull, {}, {});
      break;
    case Annotation::kTime:
      annotate(logical_type::kTime, time, converted_type::kTimeMicros);
      break;
    case Annotation::kTimestamp:
      annotate(logical_type::kTimestamp, time,
               unit == TimeUnit::kMicros ? std::optional(converted_type::kTimestampMicros)
                                         : std::nullopt);
      break;
    case Annotation::kDecimal:
      annotate(
          logical_type::kDecimal,
          Struct().SetI32(decimal_type::kScale, scale).SetI32(decimal_type::kPrecision, precision),
          converted_type::kDecimal);
      element.SetI32(schema_element::kScale, scale).SetI32(schema_element::kPrecision, precision);
      break;
    case Annotation::kInteger:
      annotate(logical_type::kInteger,
               Struct()
                   .SetI8(int_type::kBitWidth, static_cast<int8_t>(bits))
                   .SetBool(int_type::kIsSigned, true),
               bits == 8 ? converted_type::kInt8 : converted_type::kInt16);
      break;
    default:
      break;
  }
  return element;
}

Type LeafType::NaturalType() const {
  using enum TypeKind;
  switch (annotation) {
    case Annotation::kString:
      return Type::Of(kString);
    case Annotation::kDecimal: {
      // Reading fails if a value has more digits than that.
      const int digits = std::min(precision, kMaxDecimalPrecision);
      return Type::Decimal(digits, std::min(scale, digits));
    }
    case Annotation::kDate:
      return Type::Of(kDate);
    case Annotation::kTime:
      return Type::Of(kTime);
    case Annotation::kTimestamp:
      return Type::Of(utc ? kTimestamp : kTimestampNtz);
    case Annotation::kInteger:
      return NaturalInteger(*this);
    case Annotation::kUuid:
      return Type::Of(kUuid);
    case Annotation::kFloat16:
      return Type::Of(kFloat);
    case Annotation::kNull:
      return Type::Of(kNull);
    default:
      break;
  }
  switch (physical) {
    case Physical::kBoolean:
      return Type::Of(kBoolean);
    case Physical::kInt32:
      return Type::Of(kInt);
    case Physical::kInt64:
      return Type::Of(kLong);
    case Physical::kFloat:
      return Type::Of(kFloat);
    case Physical::kDouble:
      return Type::Of(kDouble);
    default:
      return Type::Of(kBinary);
  }
}

int LeafType::Width() const {
  switch (physical) {
    case Physical::kBoolean:
      return 1;
    case Physical::kInt32:
    case Physical::kFloat:
      return 4;
    case Physical::kInt64:
    case Physical::kDouble:
      return 8;
    case Physical::kInt96:
      return 12;
    default:
      return length;
  }
}

}  // namespace sandur::datafile
