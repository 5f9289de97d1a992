#include "iceberg/single_value.h"

#include <charconv>
#include <cmath>
#include <cstring>

#include "core/calendar.h"
#include "core/text.h"
#include "core/uuid.h"
#include "core/value_text.h"

namespace sandur::iceberg {
namespace {

constexpr int64_t kNanosPerMicro = 1000;
constexpr std::string_view kUtcOffset = "+00:00";

template <typename Number>
std::string Store(Number number) {
  return {reinterpret_cast<const char*>(&number), sizeof number};
}

template <typename Number>
Number Load(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

bool InNanos(TypeKind kind) {
  return kind == TypeKind::kTimestampNanos || kind == TypeKind::kTimestampNtzNanos;
}

bool HasZone(TypeKind kind) {
  return kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampNanos;
}

std::optional<Value> IntegerFromBytes(std::string_view bytes, TypeKind kind) {
  if (bytes.size() == sizeof(int64_t)) return Load<int64_t>(bytes);
  if (bytes.size() != sizeof(int32_t)) return std::nullopt;
  const int64_t narrow = Load<int32_t>(bytes);
  if (kind == TypeKind::kInt || kind == TypeKind::kLong || kind == TypeKind::kDate) return narrow;
  if (kind != TypeKind::kTimestampNtz && kind != TypeKind::kTimestampNtzNanos) return std::nullopt;
  // A date that was promoted to a timestamp.
  int64_t scaled = 0;
  const int64_t per_day = kMicrosPerDay * (InNanos(kind) ? kNanosPerMicro : 1);
  if (__builtin_mul_overflow(narrow, per_day, &scaled)) return std::nullopt;
  return scaled;
}

std::string ToHex(std::string_view bytes) {
  std::string text;
  for (const char byte : bytes) text += Format("{:02X}", static_cast<unsigned char>(byte));
  return text;
}

std::string ToBase64(std::string_view bytes) {
  constexpr std::string_view kDigits =
      "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
  std::string text;
  for (size_t at = 0; at < bytes.size(); at += 3) {
    const std::string_view group = bytes.substr(at, 3);
    uint32_t bits = 0;
    for (size_t i = 0; i < 3; ++i)
      bits = bits << 8 | (i < group.size() ? static_cast<uint8_t>(group[i]) : 0);
    for (size_t i = 0; i < 4; ++i)
      text += i <= group.size() ? kDigits[bits >> (18 - 6 * i) & 63] : '=';
  }
  return text;
}

std::optional<Value> FromHex(std::string_view text) {
  if (text.size() % 2 != 0) return std::nullopt;
  std::string bytes;
  for (const char* digits = text.begin(); digits != text.end(); digits += 2) {
    uint8_t byte = 0;
    if (std::from_chars(digits, digits + 2, byte, 16).ptr != digits + 2) return std::nullopt;
    bytes.push_back(static_cast<char>(byte));
  }
  return bytes;
}

std::string FormatTemporal(int64_t value, TypeKind kind) {
  const int64_t per_second = kMicrosPerSecond * (InNanos(kind) ? kNanosPerMicro : 1);
  const int64_t per_day = per_second * 86'400;
  const int64_t seconds = FloorMod(value, per_day) / per_second;
  std::string time = Format("{:02}:{:02}:{:02}.{:0{}}", seconds / 3600, seconds / 60 % 60,
                            seconds % 60, FloorMod(value, per_second), InNanos(kind) ? 9 : 6);
  if (kind == TypeKind::kTime) return time;
  return Format("{}T{}{}", FormatValue(FloorDiv(value, per_day), Type::Of(TypeKind::kDate)), time,
                HasZone(kind) ? kUtcOffset : "");
}

// Without the fraction's trailing zeros.
std::string ShortTemporal(int64_t value, TypeKind kind) {
  std::string text = FormatTemporal(value, kind);
  const size_t end = text.size() - (HasZone(kind) ? kUtcOffset.size() : 0);
  const size_t last = text.find_last_not_of('0', end - 1);
  const size_t kept = text[last] == '.' ? last : last + 1;
  return text.erase(kept, end - kept);
}

std::optional<Value> ParseNanos(std::string text) {
  int64_t nanos = 0;
  if (const size_t point = text.find('.'); point != std::string::npos) {
    const size_t end = std::min(text.find_first_not_of("0123456789", point + 1), text.size());
    std::string digits = text.substr(point + 1, end - point - 1);
    digits.resize(9, '0');
    nanos = ParseInteger(digits).value_or(0);
    text.erase(point, end - point);
  }
  const std::optional<Value> micros = ParseValue(text, Type::Of(TypeKind::kTimestamp));
  if (!micros) return std::nullopt;
  const Int128 total = Int128{std::get<int64_t>(*micros)} * kNanosPerMicro + nanos;
  if (total < INT64_MIN || total > INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(total);
}

std::optional<Value> ParseText(const std::string& text, const Type& type) {
  switch (type.kind) {
    case TypeKind::kString:
      return text;
    case TypeKind::kUuid:
      return UuidFromBytes(UuidToBytes(text));
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return FromHex(text);
    case TypeKind::kTime:
      return ParseValue("1970-01-01T" + text, Type::Of(TypeKind::kTimestampNtz));
    case TypeKind::kTimestampNanos:
    case TypeKind::kTimestampNtzNanos:
      return ParseNanos(text);
    default:
      return ParseValue(text, type);
  }
}

}  // namespace

std::string ValueToBytes(const Value& value, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return Store(std::get<bool>(value));
    case TypeKind::kInt:
    case TypeKind::kDate:
      return Store(static_cast<int32_t>(std::get<int64_t>(value)));
    case TypeKind::kFloat:
      return Store(static_cast<float>(std::get<double>(value)));
    case TypeKind::kDouble:
      return Store(std::get<double>(value));
    case TypeKind::kDecimal:
      return DecimalToBytes(std::get<Int128>(value));
    case TypeKind::kUuid:
      return UuidToBytes(std::get<std::string>(value));
    case TypeKind::kString:
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return std::get<std::string>(value);
    default:
      return Store(std::get<int64_t>(value));
  }
}

std::optional<Value> ValueFromBytes(std::string_view bytes, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      if (bytes.size() == 1) return bytes.front() != 0;
      return std::nullopt;
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      if (bytes.size() == sizeof(float)) return double{Load<float>(bytes)};
      if (bytes.size() == sizeof(double)) return Load<double>(bytes);
      return std::nullopt;
    case TypeKind::kDecimal:
      if (!bytes.empty() && bytes.size() <= sizeof(Int128)) return DecimalFromBytes(bytes);
      return std::nullopt;
    case TypeKind::kUuid:
      if (bytes.size() == 16) return UuidFromBytes(bytes);
      return std::nullopt;
    case TypeKind::kString:
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return std::string(bytes);
    case TypeKind::kNull:
    case TypeKind::kVariant:
    case TypeKind::kStruct:
    case TypeKind::kArray:
    case TypeKind::kMap:
      return std::nullopt;
    default:
      return IntegerFromBytes(bytes, type.kind);
  }
}

Json ValueToJson(const Value& value, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return std::get<bool>(value);
    case TypeKind::kInt:
    case TypeKind::kLong:
      return std::get<int64_t>(value);
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      if (std::isfinite(std::get<double>(value))) return std::get<double>(value);
      break;
    case TypeKind::kDecimal:
      return FormatDecimal(std::get<Int128>(value), type.scale);
    case TypeKind::kString:
    case TypeKind::kUuid:
      return std::get<std::string>(value);
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return ToHex(std::get<std::string>(value));
    case TypeKind::kDate:
      return FormatValue(value, type);
    case TypeKind::kTime:
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
    case TypeKind::kTimestampNanos:
    case TypeKind::kTimestampNtzNanos:
      return FormatTemporal(std::get<int64_t>(value), type.kind);
    default:
      break;
  }
  throw Error(errc::kInvalidDefaultValue,
              Format("Iceberg cannot store this default for the type {}", ToString(type)));
}

Value ValueFromJson(const Json& json, const Type& type) {
  const std::string text = json.is_string() ? AsText(json) : DumpJson(json);
  std::optional<Value> value = ParseText(text, type);
  if (!value) throw Corrupt(Format("the default {} is not a valid {}", text, ToString(type)));
  return *std::move(value);
}

std::string PartitionText(const Value& value, const Transform& transform, const Type& type) {
  if (IsNull(value)) return "null";
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    return type.kind == TypeKind::kBinary || type.kind == TypeKind::kFixed ? ToBase64(*bytes)
                                                                           : *bytes;
  }
  const auto* number = std::get_if<int64_t>(&value);
  if (number == nullptr) return FormatValue(value, type);
  // A damaged manifest could hold any number.
  const int64_t period = static_cast<int32_t>(*number);
  switch (transform.kind) {
    case Transform::Kind::kYear:
      return Format("{:04}", 1970 + period);
    case Transform::Kind::kMonth:
      return Format("{:04}-{:02}", 1970 + FloorDiv(period, 12), FloorMod(period, 12) + 1);
    case Transform::Kind::kHour:
      return Format("{}-{:02}", FormatValue(FloorDiv(period, 24), Type::Of(TypeKind::kDate)),
                    FloorMod(period, 24));
    default:
      if (type.IsIntegral() || type.kind == TypeKind::kDate) return FormatValue(value, type);
      return ShortTemporal(*number, type.kind);
  }
}

}  // namespace sandur::iceberg
