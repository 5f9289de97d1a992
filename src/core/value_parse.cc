#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur {
namespace {

// Spark's casts ignore spaces and control characters at both ends.
std::string_view TrimForCast(std::string_view text) {
  const auto blank = [](char c) { return static_cast<unsigned char>(c) <= ' ' || c == 0x7F; };
  while (!text.empty() && blank(text.front())) text.remove_prefix(1);
  while (!text.empty() && blank(text.back())) text.remove_suffix(1);
  return text;
}

struct Cursor {
  std::string_view rest;

  bool Take(char c) {
    if (!rest.starts_with(c)) return false;
    rest.remove_prefix(1);
    return true;
  }
  // Takes an optional sign and says whether it was a minus.
  bool TakeMinus() { return !Take('+') && Take('-'); }
  std::string_view TakeDigits() {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    rest.remove_prefix(digits.size());
    return digits;
  }
  // A number of `least` to `most` digits, or -1.
  int TakeNumber(size_t least, size_t most) {
    const std::string_view digits = TakeDigits();
    if (digits.size() < least || digits.size() > most) return -1;
    return static_cast<int>(ParseInteger(digits).value_or(-1));
  }
};

std::optional<Value> ParseBoolean(std::string_view text) {
  const std::string word = ToLower(text);
  if (word == "t" || word == "true" || word == "y" || word == "yes" || word == "1") return true;
  if (word == "f" || word == "false" || word == "n" || word == "no" || word == "0") return false;
  return std::nullopt;
}

std::optional<Value> ParseIntegral(std::string_view text, int64_t highest) {
  const std::optional<int64_t> number = ParseInteger(text);
  if (!number || *number > highest || *number < -highest - 1) return std::nullopt;
  return *number;
}

template <typename Number>
std::optional<Value> ParseFloating(std::string_view text) {
  if (EqualsIgnoreCase(text, "nan")) return std::nan("");
  Cursor cursor{text};
  const double sign = cursor.TakeMinus() ? -1 : 1;
  text = cursor.rest;
  if (EqualsIgnoreCase(text, "inf") || EqualsIgnoreCase(text, "infinity")) return sign * HUGE_VAL;
  if (text == "NaN") return std::nan("");
  if (text.empty() || !std::string_view("0123456789.").contains(text.front())) return std::nullopt;
  if (std::string_view("dDfF").contains(text.back())) text.remove_suffix(1);
  Number number = 0;
  // Java also reads "0x1.8p3".
  const bool hex = EqualsIgnoreCase(text.substr(0, 2), "0x") &&
                   text.find_first_of("pP") != std::string_view::npos && text[2] != '-';
  const auto [end, error] =
      std::from_chars(text.begin() + (hex ? 2 : 0), text.end(), number,
                      hex ? std::chars_format::hex : std::chars_format::general);
  if (end != text.end() || error == std::errc::invalid_argument) return std::nullopt;
  if (error == std::errc::result_out_of_range) {
    return sign * (std::strtold(std::string(text).c_str(), nullptr) > 1 ? HUGE_VAL : 0.0);
  }
  return sign * number;
}

// Rounds half away from zero.
std::optional<Value> ParseDecimal(std::string_view text, const Type& type) {
  Cursor cursor{text};
  const bool negative = cursor.TakeMinus();
  std::string digits(cursor.TakeDigits());
  int64_t kept = std::ssize(digits) + type.scale;
  if (cursor.Take('.')) digits += cursor.TakeDigits();
  if (digits.empty()) return std::nullopt;
  if (cursor.Take('e') || cursor.Take('E')) {
    const int64_t sign = cursor.TakeMinus() ? -1 : 1;
    const int exponent = cursor.TakeNumber(1, 9);
    if (exponent < 0) return std::nullopt;
    kept += sign * exponent;
  }
  if (!cursor.rest.empty()) return std::nullopt;

  const size_t zeros = digits.find_first_not_of('0');
  if (zeros == std::string::npos) return Int128{0};
  digits.erase(0, zeros);
  kept -= static_cast<int64_t>(zeros);
  if (kept > type.precision) return std::nullopt;
  if (kept < 0) return Int128{0};
  digits.resize(kept + 1, '0');
  Int128 unscaled = 0;
  for (int64_t i = 0; i < kept; ++i) unscaled = unscaled * 10 + (digits[i] - '0');
  if (digits.back() >= '5') ++unscaled;
  if (unscaled >= PowerOfTen(type.precision)) return std::nullopt;
  return negative ? -unscaled : unscaled;
}

// [+-]yyyy[-m[m][-d[d]]], in days. Only a whole date may be followed by anything.
std::optional<int64_t> TakeDate(Cursor& cursor) {
  const bool negative = cursor.TakeMinus();
  CivilDate date{.year = cursor.TakeNumber(4, 7)};
  if (date.year < 0) return std::nullopt;
  if (negative) date.year = -date.year;
  if (!cursor.rest.empty()) date.month = cursor.Take('-') ? cursor.TakeNumber(1, 2) : -1;
  if (!cursor.rest.empty()) date.day = cursor.Take('-') ? cursor.TakeNumber(1, 2) : -1;
  if (date.month < 1 || date.month > 12 || date.day < 1 ||
      date.day > DaysInMonth(date.year, date.month)) {
    return std::nullopt;
  }
  return DaysFromDate(date);
}

// h[h][:m[m][:s[s][.fraction]]], in nanoseconds. Only a whole time may be followed by anything.
std::optional<int64_t> TakeTime(Cursor& cursor) {
  const int64_t hour = cursor.TakeNumber(1, 2);
  const auto next_part = [&] {
    if (cursor.rest.empty()) return 0;
    return cursor.Take(':') ? cursor.TakeNumber(1, 2) : -1;
  };
  const int64_t minute = next_part();
  const int64_t second = next_part();
  if (std::min({hour, minute, second}) < 0 || hour > 23 || minute > 59 || second > 59) {
    return std::nullopt;
  }
  std::string fraction(cursor.Take('.') ? cursor.TakeDigits() : "");
  fraction.resize(9, '0');
  return (hour * 3600 + minute * 60 + second) * 1'000'000'000 + ParseInteger(fraction).value_or(0);
}

std::optional<Value> ParseDate(std::string_view text) {
  Cursor cursor{text};
  const std::optional<int64_t> days = TakeDate(cursor);
  if (!days || *days > INT32_MAX || *days < INT32_MIN) return std::nullopt;
  if (!cursor.rest.empty() && !cursor.Take(' ') && !cursor.Take('T')) return std::nullopt;
  return *days;
}

std::optional<Value> ParseTime(std::string_view text) {
  Cursor cursor{text};
  const std::optional<int64_t> nanos = TakeTime(cursor);
  if (!nanos || !cursor.rest.empty()) return std::nullopt;
  return *nanos / 1000;
}

std::optional<Value> ParseTimestamp(std::string_view text, TypeKind kind, const TimeZone& zone) {
  Cursor cursor{text};
  const std::optional<int64_t> days = TakeDate(cursor);
  std::optional<int64_t> nanos = 0;
  if (!cursor.rest.empty()) {
    nanos = cursor.Take(' ') || cursor.Take('T') ? TakeTime(cursor) : std::nullopt;
  }
  if (!days || !nanos) return std::nullopt;
  const std::optional<TimeZone> named =
      cursor.rest.empty() ? zone : TimeZone::Find(Trim(cursor.rest));
  const Int128 local = Int128{*days} * kMicrosPerDay + *nanos / 1000;
  if (!named || local > INT64_MAX || local < INT64_MIN) return std::nullopt;

  auto count = static_cast<int64_t>(local);
  if (kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampNanos)
    count = named->ToInstant(count);
  if (kind == TypeKind::kTimestamp || kind == TypeKind::kTimestampNtz) return count;
  const Int128 precise = Int128{count} * 1000 + *nanos % 1000;
  if (precise > INT64_MAX || precise < INT64_MIN) return std::nullopt;
  return static_cast<int64_t>(precise);
}

std::optional<Value> ParseUuid(std::string_view text) {
  std::string lower = ToLower(text);
  std::string shape = lower;
  std::ranges::replace_if(
      shape, [](char c) { return std::string_view("0123456789abcdef").contains(c); }, '0');
  if (shape != "00000000-0000-0000-0000-000000000000") return std::nullopt;
  return lower;
}

}  // namespace

std::optional<Value> ParseValue(std::string_view text, const Type& type, const TimeZone& zone) {
  const std::string_view trimmed = TrimForCast(text);
  switch (type.kind) {
    case TypeKind::kString:
    case TypeKind::kBinary:
    case TypeKind::kFixed:
      return std::string(text);
    case TypeKind::kUuid:
      return ParseUuid(trimmed);
    case TypeKind::kBoolean:
      return ParseBoolean(trimmed);
    case TypeKind::kByte:
      return ParseIntegral(trimmed, INT8_MAX);
    case TypeKind::kShort:
      return ParseIntegral(trimmed, INT16_MAX);
    case TypeKind::kInt:
      return ParseIntegral(trimmed, INT32_MAX);
    case TypeKind::kLong:
      return ParseIntegral(trimmed, INT64_MAX);
    case TypeKind::kFloat:
      return ParseFloating<float>(trimmed);
    case TypeKind::kDouble:
      return ParseFloating<double>(trimmed);
    case TypeKind::kDecimal:
      return ParseDecimal(trimmed, type);
    case TypeKind::kDate:
      return ParseDate(trimmed);
    case TypeKind::kTime:
      return ParseTime(trimmed);
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
    case TypeKind::kTimestampNanos:
    case TypeKind::kTimestampNtzNanos:
      return ParseTimestamp(trimmed, type.kind, zone);
    default:
      return std::nullopt;
  }
}

}  // namespace sandur
