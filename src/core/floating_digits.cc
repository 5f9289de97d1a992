#include "core/floating_digits.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

// Steele and White's method: digits are taken until what is left is within the margin, half the
// distance to the next number. Each departure from it is Java's, and changes some number's digits.
namespace sandur {
namespace {

// Holds the smallest double, scaled to an integer.
__extension__ using Huge = _BitInt(896);

// Five to one power, times two to another.
struct Factor {
  int fives;
  int twos;

  template <typename Integer>
  Integer Times(uint64_t start) const {
    auto product = static_cast<Integer>(start);
    for (int i = 0; i < fives; ++i) product *= 5;
    return product << twos;
  }

  // Java's estimate, by which it chooses its integers.
  int Bits() const {
    constexpr int kMostFives = 26;
    if (fives == 0 || fives > kMostFives) return twos + 3 * fives;
    return twos + std::bit_width(Factor{fives, 0}.Times<uint64_t>(1));
  }
};

void RoundUp(FloatingDigits& number) {
  const size_t last = number.digits.find_last_not_of('9');
  number.digits.resize(last + 1);
  if (last == std::string::npos) {
    number = {"1", number.exponent + 1};
  } else {
    ++number.digits.back();
  }
}

// Java lets 32 and 64 bits overflow, so sums are made in `Unsigned`.
template <typename Integer, typename Unsigned>
FloatingDigits Generate(uint64_t odd, Factor value, Factor scale, Factor slack, int exponent) {
  constexpr bool kExact = sizeof(Integer) > sizeof(int64_t);
  auto rest = value.Times<Unsigned>(odd);
  auto margin = slack.Times<Unsigned>(1);
  const auto one = scale.Times<Unsigned>(1);
  const auto ten = static_cast<Integer>(one * 10);
  FloatingDigits number{.exponent = exponent};
  bool low = false;
  bool high = false;
  for (bool first = true; !low && !high; first = false) {
    char digit = '0';
    for (; rest >= one; rest -= one) ++digit;
    rest *= 10;
    margin *= 10;
    const auto reach = static_cast<Integer>(rest + margin);
    const bool overflowed = !first && static_cast<Integer>(margin) <= 0;
    low = overflowed || static_cast<Integer>(rest) < static_cast<Integer>(margin);
    high = overflowed || reach > ten || (kExact && reach == ten);
    if (first && digit == '0' && !high) {
      --number.exponent;
    } else {
      number.digits += digit;
    }
    if (first && (number.exponent < -3 || number.exponent >= 8)) low = high = false;
  }
  const auto past_half = static_cast<Integer>(rest * 2 - one * 10);
  if (high && (!low || past_half > 0 || (past_half == 0 && number.digits.back() % 2 == 1)))
    RoundUp(number);
  return number;
}

// Only the digits that lie wholly within a quarter of the spacing are dropped.
FloatingDigits WholeDigits(uint64_t whole, int spare_bits) {
  uint64_t unit = 1;
  while (spare_bits > 0 && unit * 10 <= uint64_t{1} << spare_bits) unit *= 10;
  std::string digits = std::to_string((whole + unit / 2) / unit * unit);
  const int exponent = static_cast<int>(digits.size()) - 1;
  return {std::move(digits), exponent};
}

template <typename Number>
FloatingDigits DigitsOf(Number number) {
  using Limits = std::numeric_limits<Number>;
  int power = 0;
  const double mantissa = 2 * std::frexp(std::abs(double{number}), &power);
  --power;
  const int significant = Limits::digits - std::max(0, Limits::min_exponent - 1 - power);
  if (power < 63 && number == std::floor(number))
    return WholeDigits(static_cast<uint64_t>(std::abs(number)), power - significant - 1);

  auto odd = static_cast<uint64_t>(mantissa * 0x1p52);
  odd >>= std::countr_zero(odd);
  const int bits = std::bit_width(odd);
  const int fraction_bits = std::max(0, bits - power - 1);
  // A tangent to the logarithm, so at most one too high.
  const auto exponent = static_cast<int>(
      std::floor((mantissa - 1.5) * 0.289529654 + 0.176091259 + power * 0.301029995663981));
  const int up = std::max(0, -exponent);
  const int down = std::max(0, exponent);
  Factor value{up, up + fraction_bits + power - (bits - 1)};
  Factor scale{down, down + fraction_bits};
  // Below a power of two the spacing halves. Java takes the narrower margin on both sides.
  Factor slack{up, up + fraction_bits + power - significant - (bits == 1 ? 1 : 0)};
  const int common = std::min({value.twos, scale.twos, slack.twos});
  for (Factor* factor : {&value, &scale, &slack}) factor->twos -= common;
  const int needed = std::max(bits + value.Bits(), Factor{down + 1, scale.twos + 1}.Bits());
  if (needed < 32) return Generate<int32_t, uint32_t>(odd, value, scale, slack, exponent);
  if (needed < 64) return Generate<int64_t, uint64_t>(odd, value, scale, slack, exponent);
  return Generate<Huge, Huge>(odd, value, scale, slack, exponent);
}

}  // namespace

FloatingDigits JavaDigits(double number) { return DigitsOf(number); }
FloatingDigits JavaDigits(float number) { return DigitsOf(number); }

}  // namespace sandur
