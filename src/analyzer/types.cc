#include "analyzer/types.h"

#include <algorithm>
#include <array>

#include "analyzer/calendar_interval.h"
#include "core/calendar.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

std::string UnitsName(const Type& interval) {
  constexpr std::array kYearMonth = {"year", "month", "", ""};
  constexpr std::array kDayTime = {"day", "hour", "minute", "second"};
  const auto& names = interval.kind == kYearMonthInterval ? kYearMonth : kDayTime;
  const auto [first, last] = UnitsOf(interval);
  return first == last ? names[first - 1] : Format("{} to {}", names[first - 1], names[last - 1]);
}

Type CommonNumeric(const Type& a, const Type& b) {
  if (a.IsFloating() || b.IsFloating()) return Type::Of(a.kind == b.kind ? a.kind : kDouble);
  if (a.IsIntegral() && b.IsIntegral()) return Type::Of(std::max(a.kind, b.kind));
  const Type x = AsDecimal(a);
  const Type y = AsDecimal(b);
  const int whole = std::max(x.precision - x.scale, y.precision - y.scale);
  const int scale = std::min(std::max(x.scale, y.scale), kMaxDecimalPrecision - whole);
  return Type::Decimal(whole + scale, scale);
}

std::optional<Type> CommonWithString(const Type& other) {
  if (other.IsIntegral()) return Type::Of(kLong);
  if (other.IsNumeric()) return Type::Of(kDouble);
  if (other.IsNested() || IsInterval(other) || IsCalendarInterval(other) || other.kind == kVariant)
    return {};
  return other;
}

std::optional<Type> CommonNested(const Type& a, const Type& b) {
  if (a.children.size() != b.children.size()) return {};
  Type common = a;
  for (size_t i = 0; i < a.children.size(); ++i) {
    auto child = CommonType(a.children[i].type, b.children[i].type);
    if (!child || !EqualsIgnoreCase(a.children[i].name, b.children[i].name)) return {};
    common.children[i].type = std::move(*child);
    common.children[i].nullable |= b.children[i].nullable;
  }
  return common;
}

}  // namespace

Type QueryType(const Type& type) {
  if (type.kind == kUuid) return Type::Of(kString);
  if (type.kind == kFixed && !IsCalendarInterval(type)) return Type::Of(kBinary);
  Type seen{.kind = type.kind, .precision = type.precision, .scale = type.scale};
  for (const Field& child : type.children) {
    seen.children.push_back({.name = child.name,
                             .type = QueryType(child.type),
                             .nullable = child.nullable,
                             .comment = child.comment,
                             .metadata = child.metadata});
  }
  return seen;
}

std::string TypeName(const Type& type) {
  if (IsCalendarInterval(type)) return "interval";
  if (IsInterval(type)) return "interval " + UnitsName(type);
  if (!type.IsNested()) return ToString(type);
  std::vector<std::string> parts;
  parts.reserve(type.children.size());
  for (const Field& child : type.children) {
    parts.push_back((type.kind == kStruct ? child.name + ":" : "") + TypeName(child.type));
  }
  const std::string plain = ToString(type);
  return plain.substr(0, plain.find('<') + 1) + Join(parts, ",") + ">";
}

bool IsTimestamp(const Type& type) { return type.kind == kTimestamp || type.kind == kTimestampNtz; }
bool IsDatetime(const Type& type) { return type.kind == kDate || IsTimestamp(type); }
bool IsNanos(const Type& type) {
  return type.kind == kTimestampNanos || type.kind == kTimestampNtzNanos;
}
bool IsPointInTime(const Type& type) { return IsDatetime(type) || IsNanos(type); }
bool IsInstant(const Type& type) { return type.kind == kTimestamp || type.kind == kTimestampNanos; }

bool IsInterval(const Type& type) {
  return type.kind == kYearMonthInterval || type.kind == kDayTimeInterval;
}

bool IsOpaque(const Type& type) { return type.kind >= kTime || IsCalendarInterval(type); }

bool IsOrderable(const Type& type) {
  return type.kind != kMap && type.kind != kVariant && !IsCalendarInterval(type) &&
         std::ranges::all_of(type.children, IsOrderable, &Field::type);
}

bool SameStorage(const Type& a, const Type& b) {
  return a.kind == b.kind && a.precision == b.precision && a.scale == b.scale &&
         std::ranges::equal(a.children, b.children, SameStorage, &Field::type, &Field::type);
}

bool IsWidening(const Type& from, const Type& to) {
  if (!from.IsNumeric() || !to.IsNumeric()) return false;
  if (to.kind == kDouble) return from.kind != kLong && from.kind != kDecimal;
  if (to.kind == kFloat) return from.kind <= kShort || from.kind == kFloat;
  if (from.IsFloating()) return false;
  if (to.IsIntegral()) return from.kind <= to.kind;
  const Type source = AsDecimal(from);
  return to.scale >= source.scale && to.precision - to.scale >= source.precision - source.scale;
}

int IntegerBits(const Type& integral) {
  return 8 << (static_cast<int>(integral.kind) - static_cast<int>(kByte));
}

Type AsDecimal(const Type& type) {
  switch (type.kind) {
    case kByte:
      return Type::Decimal(3, 0);
    case kShort:
      return Type::Decimal(5, 0);
    case kInt:
      return Type::Decimal(10, 0);
    case kLong:
      return Type::Decimal(20, 0);
    default:
      return type;
  }
}

IntervalUnits UnitsOf(const Type& interval) {
  if (interval.precision != 0) return {interval.precision, interval.scale};
  return {1, interval.kind == kYearMonthInterval ? 2 : 4};
}

Type IntervalType(TypeKind kind, IntervalUnits units) {
  Type all = Type::Of(kind);
  if (units.first == 1 && units.last == UnitsOf(all).last) return all;
  return {.kind = kind, .precision = units.first, .scale = units.last};
}

int64_t UnitLength(TypeKind kind, int unit) {
  constexpr std::array kMicros = {kMicrosPerDay, kMicrosPerHour, 60 * kMicrosPerSecond,
                                  kMicrosPerSecond};
  if (kind == kYearMonthInterval) return unit == 1 ? 12 : 1;
  return kMicros[unit - 1];
}

std::string FormatInterval(int64_t count, const Type& type) {
  const auto [first, last] = UnitsOf(type);
  const bool months = type.kind == kYearMonthInterval;
  uint64_t rest = count < 0 ? -static_cast<uint64_t>(count) : count;
  std::string text = count < 0 ? "-" : "";
  for (int unit = first; unit <= last; ++unit) {
    if (unit > first) text += months ? "-" : (unit == 2 ? " " : ":");
    const auto length = static_cast<uint64_t>(UnitLength(type.kind, unit));
    const uint64_t amount = rest / length;
    text += months || unit == 1 ? std::to_string(amount) : Format("{:02}", amount);
    rest %= length;
  }
  if (last == 4 && rest != 0) {
    text += Format(".{:06}", rest);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return Format("INTERVAL '{}' {}", text, ToUpper(UnitsName(type)));
}

std::optional<Type> CommonType(const Type& a, const Type& b) {
  if (a.kind == kNull) return b;
  if (b.kind == kNull) return a;
  if (a.IsNumeric() && b.IsNumeric()) return CommonNumeric(a, b);
  if (a.kind == b.kind && a.IsNested()) return CommonNested(a, b);
  if (a.kind == b.kind && IsInterval(a)) {
    return IntervalType(a.kind, {std::min(UnitsOf(a).first, UnitsOf(b).first),
                                 std::max(UnitsOf(a).last, UnitsOf(b).last)});
  }
  if (a.kind == b.kind) return a;
  if (a.kind == kString) return CommonWithString(b);
  if (b.kind == kString) return CommonWithString(a);
  if (!IsPointInTime(a) || !IsPointInTime(b)) return {};
  const bool instant = IsInstant(a) || IsInstant(b);
  if (IsNanos(a) || IsNanos(b)) return Type::Of(instant ? kTimestampNanos : kTimestampNtzNanos);
  return Type::Of(instant ? kTimestamp : kTimestampNtz);
}

Type CommonType(const Exprs& exprs, std::string_view what) {
  Type common;
  for (const ExprPtr& expr : exprs) {
    auto wider = CommonType(common, expr->type);
    if (!wider) {
      throw Mismatch(Format("{} have no common type: {} and {}", what, TypeName(common),
                            TypeName(expr->type)));
    }
    common = std::move(*wider);
  }
  return common;
}

Error Mismatch(std::string message) {
  return Error(errc::kDatatypeMismatch, std::move(message)).Hint("Convert the value with CAST.");
}

Error Unsupported(std::string_view what) {
  return {errc::kUnsupportedFeature, Format("{} is not supported", what)};
}

}  // namespace sandur::analyzer
