#include "table/files/type_guess.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>
#include <string>
#include <utility>

#include "core/text.h"
#include "core/value_text.h"

namespace sandur::files {
namespace {

constexpr uint32_t kText = 1U << 0;
constexpr uint32_t kBoolean = 1U << 1;
constexpr uint32_t kDate = 1U << 2;
constexpr uint32_t kTimestamp = 1U << 3;
constexpr uint32_t kInt = 1U << 4;
constexpr uint32_t kLong = 1U << 5;
constexpr uint32_t kHugeInteger = 1U << 6;
constexpr uint32_t kFraction = 1U << 7;
// With an exponent, or not finite.
constexpr uint32_t kOnlyDouble = 1U << 8;
constexpr uint32_t kTooPreciseForDouble = 1U << 9;
constexpr uint32_t kIntegers = kInt | kLong | kHugeInteger;
constexpr uint32_t kNumbers = kIntegers | kFraction | kOnlyDouble | kTooPreciseForDouble;

constexpr size_t kDateLength = 10;
constexpr size_t kMicrosecondDigits = 6;

std::string_view TakeDigits(std::string_view& text) {
  const auto end = std::ranges::find_if(text, [](char c) { return c < '0' || c > '9'; });
  const std::string_view digits(text.begin(), end);
  text.remove_prefix(digits.size());
  return digits;
}

std::string SignificantDigits(std::string_view number) {
  std::string digits(number.substr(0, number.find_first_of("eE")));
  std::erase_if(digits, [](char c) { return c == '-' || c == '.'; });
  digits.erase(0, digits.find_first_not_of('0'));
  digits.erase(digits.find_last_not_of('0') + 1);
  return digits;
}

// Whether the nearest double prints as the same digits.
bool DoubleHolds(std::string_view number) {
  double value = 0;
  if (std::from_chars(number.begin(), number.end(), value).ec != std::errc()) return false;
  const std::string digits = SignificantDigits(number);
  if (digits.size() <= std::numeric_limits<double>::digits10) return true;
  std::array<char, 64> buffer{};
  const auto printed =
      std::to_chars(buffer.begin(), buffer.end(), value, std::chars_format::scientific,
                    static_cast<int>(digits.size()) - 1);
  return printed.ec == std::errc() && SignificantDigits({buffer.data(), printed.ptr}) == digits;
}

uint32_t TimeKind(std::string_view text) {
  if (text.size() < kDateLength || text[4] != '-' || text[7] != '-') return kText;
  if (text.size() == kDateLength) {
    const bool digits = text.find_first_not_of("0123456789-") == std::string_view::npos;
    return digits && ParseValue(text, Type::Of(TypeKind::kDate)) ? kDate : kText;
  }
  if (const size_t point = text.find('.'); point != std::string_view::npos) {
    std::string_view rest = text.substr(point + 1);
    if (TakeDigits(rest).find_first_not_of('0', kMicrosecondDigits) != std::string_view::npos) {
      return kText;
    }
  }
  return text.contains(':') && ParseValue(text, Type::Of(TypeKind::kTimestamp)) ? kTimestamp
                                                                                : kText;
}

}  // namespace

void TypeGuess::Add(std::string_view text) {
  if ((kinds_ & kText) != 0) return;
  text = Trim(text);
  if (text.empty() || AddNumber(text)) return;
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") {
    kinds_ |= kOnlyDouble;
  } else if (text.size() <= 5 && (ToLower(text) == "true" || ToLower(text) == "false")) {
    kinds_ |= kBoolean;
  } else {
    kinds_ |= TimeKind(text);
  }
}

bool TypeGuess::AddNumber(std::string_view text) {
  std::string_view rest = text.substr(text.starts_with('-') ? 1 : 0);
  const std::string_view whole = TakeDigits(rest);
  std::string_view fraction;
  if (rest.starts_with('.')) {
    rest.remove_prefix(1);
    fraction = TakeDigits(rest);
    if (fraction.empty()) return false;
  }
  if ((whole.empty() && fraction.empty()) || (whole.size() > 1 && whole[0] == '0')) return false;
  const bool has_exponent = rest.starts_with('e') || rest.starts_with('E');
  if (has_exponent) {
    rest.remove_prefix(rest.size() > 1 && (rest[1] == '-' || rest[1] == '+') ? 2 : 1);
    if (TakeDigits(rest).empty()) return false;
  }
  if (!rest.empty()) return false;

  if (has_exponent || !fraction.empty()) {
    kinds_ |= has_exponent ? kOnlyDouble : kFraction;
  } else if (const std::optional<int64_t> integer = ParseInteger(text)) {
    kinds_ |= std::in_range<int32_t>(*integer) ? kInt : kLong;
  } else {
    kinds_ |= kHugeInteger;
  }
  const bool is_short = whole.size() + fraction.size() <= std::numeric_limits<double>::digits10;
  if ((has_exponent || !is_short) && !DoubleHolds(text)) kinds_ |= kTooPreciseForDouble;
  whole_digits_ = std::max(whole_digits_, whole.size());
  scale_ = std::max(scale_, fraction.size());
  return true;
}

Type TypeGuess::Result() const {
  if (kinds_ == kBoolean) return Type::Of(TypeKind::kBoolean);
  if (kinds_ == kDate) return Type::Of(TypeKind::kDate);
  if ((kinds_ & ~kDate) == kTimestamp) return Type::Of(TypeKind::kTimestamp);
  if (kinds_ != 0 && (kinds_ & ~kNumbers) == 0) return NumberType();
  return Type::Of(TypeKind::kString);
}

Type TypeGuess::NumberType() const {
  const bool whole = (kinds_ & (kFraction | kOnlyDouble)) == 0;
  if (whole && (kinds_ & kHugeInteger) == 0) {
    return Type::Of((kinds_ & kLong) != 0 ? TypeKind::kLong : TypeKind::kInt);
  }
  if (!whole && (kinds_ & kTooPreciseForDouble) == 0) return Type::Of(TypeKind::kDouble);
  if ((kinds_ & kOnlyDouble) != 0 || whole_digits_ + scale_ > kMaxDecimalPrecision) {
    return Type::Of(TypeKind::kString);
  }
  return Type::Decimal(static_cast<int>(whole_digits_ + scale_), static_cast<int>(scale_));
}

}  // namespace sandur::files
