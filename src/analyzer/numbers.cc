#include "analyzer/numbers.h"

#include <algorithm>
#include <charconv>

#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

template <typename Integer>
Integer DivideAs(Integer dividend, Integer divisor, Rounding rounding) {
  const Integer quotient = dividend / divisor;
  const Integer remainder = dividend - quotient * divisor;
  if (remainder == 0) return quotient;
  const bool negative = (dividend < 0) != (divisor < 0);
  const Integer below = remainder < 0 ? -remainder : remainder;
  const Integer above = (divisor < 0 ? -divisor : divisor) - below;
  bool away = false;
  switch (rounding) {
    case Rounding::kHalfUp:
      away = below >= above;
      break;
    case Rounding::kHalfEven:
      away = below > above || (below == above && (quotient & 1) != 0);
      break;
    case Rounding::kDown:
      break;
    case Rounding::kFloor:
      away = negative;
      break;
    case Rounding::kCeiling:
      away = !negative;
      break;
  }
  if (!away) return quotient;
  return negative ? quotient - 1 : quotient + 1;
}

bool IsNarrow(Wide value) { return (value >> 126) == 0 || (value >> 126) == -1; }

Wide WidePowerOfTen(int exponent) {
  const int step = std::min(exponent, kMaxDecimalPrecision);
  const Wide power = PowerOfTen(step);
  return step == exponent ? power : power * WidePowerOfTen(exponent - step);
}

}  // namespace

Wide Divide(Wide dividend, Wide divisor, Rounding rounding) {
  // Wide division goes bit by bit.
  if (IsNarrow(dividend) && IsNarrow(divisor)) {
    return DivideAs(static_cast<Int128>(dividend), static_cast<Int128>(divisor), rounding);
  }
  return DivideAs(dividend, divisor, rounding);
}

Wide Rescale(Wide unscaled, int from_scale, int to_scale, Rounding rounding) {
  if (to_scale == from_scale) return unscaled;
  if (to_scale > from_scale) return unscaled * WidePowerOfTen(to_scale - from_scale);
  return Divide(unscaled, WidePowerOfTen(from_scale - to_scale), rounding);
}

Int128 FitDecimal(Wide unscaled, int scale, const Type& decimal) {
  const Wide value = Rescale(unscaled, scale, decimal.scale);
  const Wide limit = PowerOfTen(decimal.precision);
  if (value < limit && value > -limit) return static_cast<Int128>(value);
  const std::string shown =
      IsNarrow(unscaled) ? FormatDecimal(static_cast<Int128>(unscaled), scale) : "the result";
  throw Error(errc::kNumericValueOutOfRange, Format("{} does not fit {}", shown, ToString(decimal)))
      .Hint("Use a decimal with more digits before the point.");
}

double DecimalToDouble(Int128 unscaled, int scale) {
  // Both operands are then exact, so the quotient is rounded once.
  constexpr Int128 kExact = Int128{1} << 53;
  if (unscaled < kExact && unscaled > -kExact && scale <= 18) {
    return static_cast<double>(static_cast<int64_t>(unscaled)) /
           static_cast<double>(static_cast<int64_t>(PowerOfTen(scale)));
  }
  const std::string text = FormatDecimal(unscaled, scale);
  double number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

std::string JavaDecimalText(Int128 unscaled, int scale) {
  std::string digits = FormatDecimal(unscaled < 0 ? -unscaled : unscaled, 0);
  const int64_t exponent = std::ssize(digits) - 1 - scale;
  if (exponent >= -6) return FormatDecimal(unscaled, scale);
  if (digits.size() > 1) digits.insert(1, ".");
  return Format("{}{}E{}", unscaled < 0 ? "-" : "", digits, exponent);
}

Type DecimalFor(const Type& argument) {
  if (argument.kind == TypeKind::kNull || argument.kind == TypeKind::kString)
    return Type::Decimal(kMaxDecimalPrecision, 18);
  if (!argument.IsNumeric()) throw Mismatch("expected a number, not " + TypeName(argument));
  if (!argument.IsFloating()) return AsDecimal(argument);
  return argument.kind == TypeKind::kFloat ? Type::Decimal(14, 7) : Type::Decimal(30, 15);
}

Int128 NegateDecimal(Int128 unscaled) {
  static const Int128 limit = PowerOfTen(kNegatedDigits);
  for (Int128 rest = unscaled; rest >= limit || rest <= -limit; rest /= 10) {
    if (rest % 10 == 0) continue;
    throw Unsupported(
        Format("changing the sign of a decimal with over {} digits, which Spark rounds,",
               kNegatedDigits))
        .Hint("Round it first, or subtract it from zero.");
  }
  return -unscaled;
}

bool FitsInteger(Int128 value, const Type& type) {
  const bool narrow = type.kind == TypeKind::kDate || type.kind == TypeKind::kYearMonthInterval;
  const int other_bits = narrow ? 32 : 64;
  const Int128 limit = Int128{1} << ((type.IsIntegral() ? IntegerBits(type) : other_bits) - 1);
  return value >= -limit && value < limit;
}

int64_t FitInteger(Int128 value, const Type& type) {
  if (FitsInteger(value, type)) return static_cast<int64_t>(value);
  throw Error(errc::kArithmeticOverflow,
              Format("arithmetic overflow: the result does not fit {}", TypeName(type)))
      .Hint("Cast to a wider type first, or use try_add and its like to get NULL instead.");
}

Error DivideByZero() {
  return Error(errc::kDivideByZero, "division by zero")
      .Hint("Use try_divide, or nullif on the divisor, to get NULL instead.");
}

}  // namespace sandur::analyzer
