#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/floating_digits.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur {
namespace {

// As Java prints it, with an exponent outside 1e-3 to 1e7.
template <typename Number>
std::string FormatFloating(Number number) {
  if (std::isnan(number)) return "NaN";
  const std::string sign = std::signbit(number) ? "-" : "";
  if (std::isinf(number)) return sign + "Infinity";
  if (number == 0) return sign + "0.0";
  auto [digits, exponent] = JavaDigits(number);
  const bool plain = exponent >= -3 && exponent < 7;
  if (plain && exponent < 0) digits.insert(0, -exponent, '0');
  const size_t whole = plain ? std::max(exponent, 0) + 1 : 1;
  digits.resize(std::max(digits.find_last_not_of('0'), whole) + 1, '0');
  digits.insert(whole, 1, '.');
  return plain ? sign + digits : Format("{}{}E{}", sign, digits, exponent);
}

std::string FormatDate(int64_t days) {
  const CivilDate date = DateFromDays(days);
  return Format("{}{:04}-{:02}-{:02}",
                date.year < 0      ? "-"
                : date.year > 9999 ? "+"
                                   : "",
                std::abs(date.year), date.month, date.day);
}

std::string FormatTimeOfDay(int64_t micros, int64_t extra_nanos = 0) {
  const int64_t seconds = micros / kMicrosPerSecond;
  std::string text = Format("{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  if (const int64_t nanos = micros % kMicrosPerSecond * 1000 + extra_nanos; nanos != 0) {
    text += Format(".{:09}", nanos);
    text.erase(text.find_last_not_of('0') + 1);
  }
  return text;
}

std::string FormatWallClock(int64_t micros, int64_t extra_nanos = 0) {
  return FormatDate(FloorDiv(micros, kMicrosPerDay)) + " " +
         FormatTimeOfDay(FloorMod(micros, kMicrosPerDay), extra_nanos);
}

// At the ends of the range, the wall clock is beyond 64 bits.
std::string FormatInstant(int64_t micros, const TimeZone& zone) {
  const int64_t near = std::clamp(micros, INT64_MIN + kMicrosPerDay, INT64_MAX - kMicrosPerDay);
  const int64_t since_midnight = FloorMod(micros, kMicrosPerDay) + (zone.ToLocal(near) - near);
  return FormatDate(FloorDiv(micros, kMicrosPerDay) + FloorDiv(since_midnight, kMicrosPerDay)) +
         " " + FormatTimeOfDay(FloorMod(since_midnight, kMicrosPerDay));
}

std::string FormatTemporal(int64_t count, TypeKind kind, const TimeZone& zone) {
  const char* sign = count < 0 ? "-" : "";
  switch (kind) {
    case TypeKind::kDate:
      return FormatDate(count);
    case TypeKind::kTime:
      return FormatTimeOfDay(count);
    case TypeKind::kTimestamp:
      return FormatInstant(count, zone);
    case TypeKind::kTimestampNtz:
      return FormatWallClock(count);
    case TypeKind::kTimestampNanos:
      return FormatWallClock(zone.ToLocal(FloorDiv(count, 1000)), FloorMod(count, 1000));
    case TypeKind::kTimestampNtzNanos:
      return FormatWallClock(FloorDiv(count, 1000), FloorMod(count, 1000));
    case TypeKind::kYearMonthInterval:
      return Format("INTERVAL '{}{}-{}' YEAR TO MONTH", sign, std::abs(count / 12),
                    std::abs(count % 12));
    case TypeKind::kDayTimeInterval:
      return Format("INTERVAL '{}{} {}' DAY TO SECOND", sign, std::abs(count / kMicrosPerDay),
                    FormatTimeOfDay(std::abs(count % kMicrosPerDay)));
    default:
      return std::to_string(count);
  }
}

std::string HexLiteral(std::string_view bytes) {
  std::string hex;
  for (const char byte : bytes) hex += Format("{:02X}", static_cast<unsigned char>(byte));
  return "X'" + hex + "'";
}

}  // namespace

std::string FormatDecimal(Int128 unscaled, int scale) {
  std::string text;
  for (Int128 rest = unscaled; rest != 0 || std::ssize(text) <= scale; rest /= 10) {
    text += static_cast<char>('0' + std::abs(static_cast<int>(rest % 10)));
  }
  if (scale > 0) text.insert(scale, ".");
  if (unscaled < 0) text += '-';
  std::ranges::reverse(text);
  return text;
}

std::string FormatValue(const Value& value, const Type& type, const TimeZone& zone) {
  if (const auto* flag = std::get_if<bool>(&value)) return *flag ? "true" : "false";
  if (const auto* count = std::get_if<int64_t>(&value))
    return FormatTemporal(*count, type.kind, zone);
  if (const auto* unscaled = std::get_if<Int128>(&value))
    return FormatDecimal(*unscaled, type.scale);
  if (const auto* bytes = std::get_if<std::string>(&value)) return *bytes;
  if (const auto* number = std::get_if<double>(&value)) {
    return type.kind == TypeKind::kFloat ? FormatFloating(static_cast<float>(*number))
                                         : FormatFloating(*number);
  }
  return "NULL";
}

std::string FormatLiteral(const Value& value, const Type& type) {
  if (IsNull(value)) return "NULL";
  std::string text = FormatValue(value, type);
  switch (type.kind) {
    case TypeKind::kByte:
      return text + "Y";
    case TypeKind::kShort:
      return text + "S";
    case TypeKind::kLong:
      return text + "L";
    case TypeKind::kDecimal:
      return text + "BD";
    case TypeKind::kFloat:
    case TypeKind::kDouble:
      if (!std::isfinite(std::get<double>(value)))
        return Format("CAST('{}' AS {})", text, ToSql(type));
      return text + (type.kind == TypeKind::kFloat ? "F" : "D");
    case TypeKind::kString:
    case TypeKind::kUuid:
      return QuoteString(text);
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return HexLiteral(text);
    case TypeKind::kDate:
      return Format("DATE '{}'", text);
    case TypeKind::kTime:
      return Format("TIME '{}'", text);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNanos:
      return Format("TIMESTAMP '{}Z'", text);
    case TypeKind::kTimestampNtz:
    case TypeKind::kTimestampNtzNanos:
      return Format("TIMESTAMP_NTZ '{}'", text);
    default:
      return text;
  }
}

}  // namespace sandur
