#include <array>
#include <bit>
#include <cstring>

#include "core/calendar.h"
#include "core/partitioning.h"
#include "core/text.h"
#include "core/uuid.h"

namespace sandur {
namespace {

using Kind = Transform::Kind;

// In the order of Transform::Kind.
constexpr std::array<std::string_view, 8> kNames = {"identity", "bucket", "truncate", "year",
                                                    "month",    "day",    "hour",     "void"};

bool HasWidth(Kind kind) { return kind == Kind::kBucket || kind == Kind::kTruncate; }

bool IsNanos(const Type& type) {
  return type.kind == TypeKind::kTimestampNanos || type.kind == TypeKind::kTimestampNtzNanos;
}

bool IsTimestamp(const Type& type) {
  return type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampNtz || IsNanos(type);
}

// MurmurHash3, x86 32-bit, seed 0.
uint32_t Murmur3(std::string_view bytes) {
  static_assert(std::endian::native == std::endian::little);
  uint32_t hash = 0;
  for (size_t at = 0; at < bytes.size(); at += 4) {
    const size_t length = std::min<size_t>(4, bytes.size() - at);
    uint32_t block = 0;
    std::memcpy(&block, bytes.data() + at, length);
    hash ^= std::rotl(block * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (length == 4) hash = std::rotl(hash, 13) * 5 + 0xE6546B64U;
  }
  hash ^= static_cast<uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16);
}

uint32_t BucketHash(const Value& value, const Type& source) {
  if (const auto* unscaled = std::get_if<Int128>(&value)) return Murmur3(DecimalToBytes(*unscaled));
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    return source.kind == TypeKind::kUuid ? Murmur3(UuidToBytes(*bytes)) : Murmur3(*bytes);
  }
  const int64_t number = FloorDiv(std::get<int64_t>(value), IsNanos(source) ? 1000 : 1);
  return Murmur3({reinterpret_cast<const char*>(&number), sizeof number});
}

Value Truncate(const Value& value, const Type& source, int32_t width) {
  if (const auto* bytes = std::get_if<std::string>(&value)) {
    if (source.kind != TypeKind::kString) return bytes->substr(0, width);
    return std::string(FirstCodePoints(*bytes, width));
  }
  const auto floor = [&](Int128 number) { return number - (number % width + width) % width; };
  if (const auto* unscaled = std::get_if<Int128>(&value)) return floor(*unscaled);
  // Next to the lowest value this wraps around, as it does in Java.
  const Int128 truncated = floor(std::get<int64_t>(value));
  if (source.kind == TypeKind::kLong) return static_cast<int64_t>(truncated);
  return int64_t{static_cast<int32_t>(truncated)};
}

int64_t PeriodsSinceEpoch(Kind kind, int64_t count, const Type& source) {
  if (IsNanos(source)) count = FloorDiv(count, 1000);
  if (kind == Kind::kHour) return FloorDiv(count, kMicrosPerHour);
  const int64_t days = source.kind == TypeKind::kDate ? count : FloorDiv(count, kMicrosPerDay);
  if (kind == Kind::kDay) return days;
  const CivilDate date = DateFromDays(days);
  return kind == Kind::kYear ? date.year - 1970 : (date.year - 1970) * 12 + date.month - 1;
}

}  // namespace

Transform Transform::Parse(std::string_view text) {
  const std::string lower = ToLower(text);
  for (size_t i = 0; i < kNames.size(); ++i) {
    const auto kind = static_cast<Kind>(i);
    if (!HasWidth(kind) && lower == kNames[i]) return {.kind = kind};
    const std::string opening = Format("{}[", kNames[i]);
    if (HasWidth(kind) && lower.starts_with(opening) && lower.ends_with(']')) {
      const auto width =
          ParseInteger(text.substr(opening.size(), text.size() - opening.size() - 1));
      if (width && *width > 0 && *width <= INT32_MAX) {
        return {.kind = kind, .width = static_cast<int32_t>(*width)};
      }
    }
  }
  return {.kind = Kind::kUnknown, .unknown_name = std::string(text)};
}

std::string Transform::ToString() const {
  if (kind == Kind::kUnknown) return unknown_name;
  const std::string_view name = kNames.at(static_cast<size_t>(kind));
  return HasWidth(kind) ? Format("{}[{}]", name, width) : std::string(name);
}

std::string Transform::ToSql(std::string_view column) const {
  if (kind == Kind::kIdentity) return std::string(column);
  if (kind == Kind::kUnknown || kind == Kind::kVoid) return Format("{}({})", ToString(), column);
  const std::string_view name = kNames.at(static_cast<size_t>(kind));
  return HasWidth(kind) ? Format("{}({}, {})", name, width, column)
                        : Format("{}s({})", name, column);
}

bool Transform::Accepts(const Type& source) const {
  const bool primitive =
      !source.IsNested() && source.kind != TypeKind::kVariant && source.kind != TypeKind::kNull;
  switch (kind) {
    case Kind::kIdentity:
      return primitive;
    case Kind::kBucket:
      return width > 0 && primitive && source.kind != TypeKind::kBoolean && !source.IsFloating();
    case Kind::kTruncate:
      return width > 0 && (source.IsIntegral() || source.kind == TypeKind::kDecimal ||
                           source.kind == TypeKind::kString || source.kind == TypeKind::kBinary);
    case Kind::kYear:
    case Kind::kMonth:
    case Kind::kDay:
      return source.kind == TypeKind::kDate || IsTimestamp(source);
    case Kind::kHour:
      return IsTimestamp(source);
    case Kind::kVoid:
      return true;
    case Kind::kUnknown:
      break;
  }
  return false;
}

Type Transform::ResultType(const Type& source) const {
  if (kind == Kind::kIdentity || kind == Kind::kTruncate || kind == Kind::kVoid) return source;
  if (kind == Kind::kUnknown) return Type::Of(TypeKind::kString);
  return Type::Of(kind == Kind::kDay ? TypeKind::kDate : TypeKind::kInt);
}

Value Transform::Apply(const Value& value, const Type& source) const {
  if (IsNull(value) || kind == Kind::kVoid || kind == Kind::kUnknown) return {};
  if (kind == Kind::kIdentity) return value;
  if (kind == Kind::kBucket) return int64_t{BucketHash(value, source) & INT32_MAX} % width;
  if (kind == Kind::kTruncate) return Truncate(value, source, width);
  return PeriodsSinceEpoch(kind, std::get<int64_t>(value), source);
}

}  // namespace sandur
