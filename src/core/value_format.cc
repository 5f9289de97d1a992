#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur {
namespace {

// As Java prints it: the shortest digits that round-trip, with an exponent outside 1e-3 to 1e7.
template <typename Number>
std::string FormatFloating(Number number) {
  if (std::isnan(number)) return "NaN";
  if (std::isinf(number)) return number > 0 ? "Infinity" : "-Infinity";
  const bool plain =
      number == 0 || (std::abs(number) >= Number{1e-3} && std::abs(number) < Number{1e7});
  std::array<char, 48> buffer{};
  const auto format = plain ? std::chars_format::fixed : std::chars_format::scientific;
  char* end = std::to_chars(buffer.begin(), buffer.end(), number, format).ptr;
  if (!plain && std::find(buffer.data(), end, '.') == end) {
    // Java always prints two digits, and picks the closest pair: 4.9E-324, not 5.0E-324.
    end = std::to_chars(buffer.begin(), buffer.end(), number, format, 1).ptr;
  }
  const std::string_view text(buffer.data(), end);
  if (plain) return std::string(text) + (text.contains('.') ? "" : ".0");
  const size_t e = text.find('e');
  return Format("{}E{}", text.substr(0, e), ParseInteger(text.substr(e + 1)).value_or(0));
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

std::string FormatTemporal(int64_t count, TypeKind kind, const TimeZone& zone) {
  const char* sign = count < 0 ? "-" : "";
  switch (kind) {
    case TypeKind::kDate:
      return FormatDate(count);
    case TypeKind::kTime:
      return FormatTimeOfDay(count);
    case TypeKind::kTimestamp:
      return FormatWallClock(zone.ToLocal(count));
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
