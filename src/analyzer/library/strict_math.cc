#include "analyzer/library/strict_math.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

// Java defines these functions by the methods and coefficients of Sun's fdlibm 5.3, so the order of
// every operation matters. Zeros, infinities and the like are left to the C library, which agrees.
#pragma STDC FP_CONTRACT OFF

namespace sandur::analyzer::strict {
namespace {

// A constant in two parts, the first with so few bits that products with it are exact.
constexpr double kLn2High = 6.93147180369123816490e-01;
constexpr double kLn2Low = 1.90821492927058770002e-10;
constexpr double kHalfPi = std::numbers::pi / 2;
constexpr double kHalfPiLow = 6.12323399573676603587e-17;

constexpr std::array kExpSeries = {1.66666666666666019037e-01, -2.77777777770155933842e-03,
                                   6.61375632143793436117e-05, -1.65339022054652515390e-06,
                                   4.13813679705723846039e-08};
constexpr std::array kLogSeries = {6.666666666666735130e-01, 3.999999999940941908e-01,
                                   2.857142874366239149e-01, 2.222219843214978396e-01,
                                   1.818357216161805012e-01, 1.531383769920937332e-01,
                                   1.479819860511658591e-01};

// Horner's rule on every `step`-th coefficient from `first`.
template <size_t count>
double Series(const std::array<double, count>& coefficients, double x, size_t first = 0,
              size_t step = 1) {
  if (first + step >= count) return coefficients[first];
  return coefficients[first] + x * Series(coefficients, x, first + step, step);
}

// Ranges are told by the upper half of a number's bits, without the sign.
int32_t Top(double x) { return static_cast<int32_t>(std::bit_cast<uint64_t>(x) >> 32 & INT32_MAX); }
double FromTop(int32_t top) { return std::bit_cast<double>(static_cast<uint64_t>(top) << 32); }
double Upper(double x) { return std::copysign(FromTop(Top(x)), x); }
int32_t TopFraction(double x) { return Top(x) & 0xFFFFF; }
bool IsOrdinary(double x) { return std::isfinite(x) && x != 0; }

// A positive number as `mantissa`, from 1 to 2, times two to `power`.
struct Split {
  int power = 0;
  double mantissa;

  explicit Split(double x) : mantissa(2 * std::frexp(x, &power)) { --power; }
  void HalveIf(bool large) {
    if (!large) return;
    mantissa /= 2;
    ++power;
  }
};

// x is `turns` times ln 2, plus `high` less `low`.
struct Reduced {
  int turns = 0;
  double high;
  double low = 0;

  explicit Reduced(double x) : high(x) {
    if (Top(x) <= 0x3FD62E42) return;
    turns = Top(x) < 0x3FF0A2B2 ? (x < 0 ? -1 : 1)
                                : static_cast<int>(std::numbers::log2e * x + std::copysign(0.5, x));
    high = x - turns * kLn2High;
    low = turns * kLn2Low;
  }
};

// asin(s) / s - 1, where t is s squared.
double ArcsineTail(double t) {
  constexpr std::array kAbove = {1.66666666666666657415e-01, -3.25565818622400915405e-01,
                                 2.01212532134862925881e-01, -4.00555345006794114027e-02,
                                 7.91534994289814532176e-04, 3.47933107596021167570e-05};
  constexpr std::array kBelow = {1.0, -2.40339491173441421878e+00, 2.02094576023350569471e+00,
                                 -6.88283971605453293030e-01, 7.70381505559019352791e-02};
  return t * Series(kAbove, t) / Series(kBelow, t);
}

struct Sum {
  double high;
  double low;
};

Sum PreciseLog2(double x) {
  constexpr std::array kSeries = {5.99999999999994648725e-01, 4.28571428578550184252e-01,
                                  3.33333329818377432918e-01, 2.72728123808534006489e-01,
                                  2.30660745775561754067e-01, 2.06975017800338417784e-01};
  Split split(x);
  const int32_t fraction = TopFraction(split.mantissa);
  // The series is taken around 1 or 1.5, whichever is nearer.
  const bool middle = fraction > 0x3988E && fraction < 0xBB67A;
  split.HalveIf(fraction >= 0xBB67A);
  const double m = split.mantissa;
  const double centre = middle ? 1.5 : 1;
  const Sum centre_log =
      middle ? Sum{5.84962487220764160156e-01, 1.35003920212974897128e-08} : Sum{};

  const double inverse = 1 / (m + centre);
  const double s = (m - centre) * inverse;
  const double s_high = Upper(s);
  const double sum_high = FromTop((Top(m) >> 1 | 0x20000000) + 0x80000 + (middle ? 1 << 18 : 0));
  const double s_low =
      inverse * (((m - centre) - s_high * sum_high) - s_high * (m - (sum_high - centre)));
  const double tail = (s * s) * (s * s) * Series(kSeries, s * s) + s_low * (s_high + s);
  const double t_high = Upper(3 + s_high * s_high + tail);
  const double t_low = tail - ((t_high - 3) - s_high * s_high);
  const double u = s_high * t_high;
  const double v = s_low * t_high + t_low * s;
  const double p_high = Upper(u + v);
  // Times 2 / (3 ln 2).
  const double z_high = 9.61796700954437255859e-01 * p_high;
  const double z_low = -7.02846165095275826516e-09 * p_high +
                       (v - (p_high - u)) * 9.61796693925975554329e-01 + centre_log.low;
  const double high = Upper(((z_high + z_low) + centre_log.high) + split.power);
  return {high, z_low - (((high - split.power) - centre_log.high) - z_high)};
}

Sum Log2NearOne(double x) {
  const double t = x - 1;
  const double w = (t * t) * (0.5 - t * (1.0 / 3 - t * 0.25));
  const double u = 1.44269502162933349609e+00 * t;
  const double v = t * 1.92596299112661746887e-08 - w * std::numbers::log2e;
  const double high = Upper(u + v);
  return {high, v - (high - u)};
}

double PowerOfTwo(Sum exponent) {
  const double whole = exponent.high + exponent.low;
  const int turns = Top(whole) > 0x3FE00000 ? static_cast<int>(std::round(whole)) : 0;
  const double high = exponent.high - turns;
  const double t = Upper(exponent.low + high);
  const double u = t * 6.93147182464599609375e-01;
  const double v =
      (exponent.low - (t - high)) * std::numbers::ln2 + t * -1.90465429995776804525e-09;
  const double z = u + v;
  const double w = v - (z - u);
  const double c = z - (z * z) * Series(kExpSeries, z * z);
  return std::ldexp(1 - (((z * c) / (c - 2) - (w + z * w)) - z), turns);
}

}  // namespace

double Exp(double x) {
  if (!(std::abs(x) < 746)) return std::exp(x);
  if (Top(x) < 0x3E300000) return 1 + x;
  const auto [turns, high, low] = Reduced(x);
  const double r = high - low;
  const double c = r - (r * r) * Series(kExpSeries, r * r);
  if (turns == 0) return 1 - ((r * c) / (c - 2) - r);
  return std::ldexp(1 - ((low - (r * c) / (2 - c)) - high), turns);
}

double Expm1(double x) {
  constexpr std::array kSeries = {1.0,
                                  -3.33333333333331316428e-02,
                                  1.58730158725481460165e-03,
                                  -7.93650757867487942473e-05,
                                  4.00821782732936239552e-06,
                                  -2.01099218183624371326e-07};
  if (std::isnan(x) || x <= -38.9 || x >= 710 || Top(x) < 0x3C900000) return std::expm1(x);
  const auto [turns, high, low] = Reduced(x);
  const double r = high - low;
  const double half_square = r * (0.5 * r);
  const double series = Series(kSeries, half_square);
  const double t = 3 - series * (0.5 * r);
  double e = half_square * ((series - t) / (6 - r * t));
  if (turns == 0) return r - (r * e - half_square);
  const double lost = (high - r) - low;
  e = (r * (e - lost) - lost) - half_square;
  if (turns == -1) return 0.5 * (r - e) - 0.5;
  if (turns == 1) return r < -0.25 ? -2 * (e - (r + 0.5)) : 1 + 2 * (r - e);
  if (turns < 0 || turns > 56) return std::ldexp(1 - (e - r), turns) - 1;
  const double unit = std::ldexp(1, -turns);
  return std::ldexp(turns < 20 ? (1 - unit) - (e - r) : (r - (e + unit)) + 1, turns);
}

double Log(double x) {
  if (!IsOrdinary(x) || x < 0) return std::log(x);
  Split split(x);
  const int32_t fraction = TopFraction(split.mantissa);
  split.HalveIf(fraction + 0x95F64 >= 0x100000);
  const double f = split.mantissa - 1;
  const double high = split.power * kLn2High;
  const double low = split.power * kLn2Low;
  if (((fraction + 2) & 0xFFFFF) < 3) return high - ((f * f * (0.5 - 1.0 / 3 * f) - low) - f);
  const double s = f / (2 + f);
  const double z = s * s;
  const double r = z * Series(kLogSeries, z * z, 0, 2) + (z * z) * Series(kLogSeries, z * z, 1, 2);
  if (fraction < 0x6147A || fraction > 0x6B851) return high - ((s * (f - r) - low) - f);
  const double half_square = 0.5 * f * f;
  return high - ((half_square - (s * (half_square + r) + low)) - f);
}

double Log1p(double x) {
  if (!std::isfinite(x) || x <= -1 || Top(x) < 0x3C900000) return std::log1p(x);
  if (Top(x) < 0x3E200000) return x - x * x * 0.5;
  int power = 0;
  double f = x;
  double lost = 0;
  bool near_power = false;
  if (Top(x) >= (x > 0 ? 0x3FDA827A : 0x3FD2BEC4)) {
    const double u = x < 0x1p53 ? 1 + x : x;
    Split split(u);
    if (x < 0x1p53) lost = (split.power > 0 ? 1 - (u - x) : x - (u - 1)) / u;
    const int32_t fraction = TopFraction(u);
    split.HalveIf(fraction >= 0x6A09E);
    near_power = fraction == 0 || fraction > 0xFFFFC;
    power = split.power;
    f = split.mantissa - 1;
  }
  const double half_square = 0.5 * f * f;
  const double low = power * kLn2Low + lost;
  if (near_power) return power * kLn2High - ((half_square * (1 - 2.0 / 3 * f) - low) - f);
  const double s = f / (2 + f);
  const double r = s * (half_square + (s * s) * Series(kLogSeries, s * s));
  return power * kLn2High - ((half_square - (power == 0 ? r : r + low)) - f);
}

double Log10(double x) {
  if (!IsOrdinary(x) || x < 0) return std::log10(x);
  Split split(x);
  split.HalveIf(split.power < 0);
  const double rest =
      split.power * 3.69423907715893078616e-13 + std::numbers::log10e * Log(split.mantissa);
  return rest + split.power * 3.01029995663611771306e-01;
}

double Pow(double x, double y) {
  // C makes these 1.
  if (std::abs(x) == 1 && !std::isfinite(y)) return NAN;
  if (y == 2) return x * x;
  if (y == -1) return 1 / x;
  if (y == 0.5 && x > 0) return std::sqrt(x);
  if (!IsOrdinary(x) || !IsOrdinary(y) || std::abs(x) == 1 || y == 1 ||
      (x < 0 && y != std::floor(y)))
    return std::pow(x, y);
  const bool huge = Top(y) > 0x41E00000;
  if (huge && (Top(x) < 0x3FEFFFFF || Top(x) > 0x3FF00000)) return std::pow(x, y);
  const auto [high, low] = huge ? Log2NearOne(std::abs(x)) : PreciseLog2(std::abs(x));
  const Sum exponent{Upper(y) * high, (y - Upper(y)) * high + y * low};
  if (!(std::abs(exponent.high + exponent.low) < 1100)) return std::pow(x, y);
  return (x < 0 && std::fmod(y, 2) != 0 ? -1 : 1) * PowerOfTwo(exponent);
}

double Cbrt(double x) {
  if (!IsOrdinary(x)) return x;
  const double a = std::abs(x);
  // A third of the exponent gives five bits, a fraction 23, and one step of Newton's the rest.
  double t =
      std::isnormal(a) ? FromTop(Top(a) / 3 + 715094163) : FromTop(Top(a * 0x1p54) / 3 + 696219795);
  const double s = 19.0 / 35 + t * t / a * t;
  t *= 5.0 / 14 + 45.0 / 28 / (s + 99.0 / 70 + -864.0 / 1225 / s);
  t = FromTop(Top(t) + 1);
  const double r = a / (t * t);
  return std::copysign(t + t * ((r - t) / (t + t + r)), x);
}

double Hypot(double x, double y) {
  if (!IsOrdinary(x) || !IsOrdinary(y)) return std::hypot(x, y);
  const double larger = std::max(std::abs(x), std::abs(y));
  const double smaller = std::min(std::abs(x), std::abs(y));
  if (Top(larger) - Top(smaller) > 0x3C00000) return larger + smaller;
  const auto [power, a] = Split(larger);
  const double b = std::ldexp(smaller, -power);
  const double w = a - b;
  const double high = Upper(a);
  const double square =
      w > b ? high * high + (b * b + (a - high) * (a + high))
            : 2 * high * Upper(b) + (w * w + (2 * high * (b - Upper(b)) + 2 * (a - high) * b));
  return std::ldexp(std::sqrt(square), power);
}

double Sinh(double x) {
  if (!std::isfinite(x) || Top(x) < 0x3E300000) return x;
  const double half = std::copysign(0.5, x);
  const double a = std::abs(x);
  if (Top(x) >= 0x40862E42) return half * Exp(0.5 * a) * Exp(0.5 * a);
  if (a >= 22) return half * Exp(a);
  const double t = Expm1(a);
  return half * (a < 1 ? 2 * t - t * t / (t + 1) : t + t / (t + 1));
}

double Cosh(double x) {
  const double a = std::abs(x);
  if (Top(x) >= 0x40862E42) return 0.5 * Exp(0.5 * a) * Exp(0.5 * a);
  if (a >= 22) return 0.5 * Exp(a);
  if (Top(x) >= 0x3FD62E43) return 0.5 * Exp(a) + 0.5 / Exp(a);
  const double t = Expm1(a);
  return 1 + (t * t) / ((1 + t) + (1 + t));
}

double Tanh(double x) {
  const double a = std::abs(x);
  if (!(a < 22) || Top(x) < 0x3C800000) return std::tanh(x);
  const double t = Expm1(a >= 1 ? 2 * a : -2 * a);
  return std::copysign(a >= 1 ? 1 - 2 / (t + 2) : -t / (t + 2), x);
}

double Asin(double x) {
  if (!(std::abs(x) < 1) || Top(x) < 0x3E400000) return std::asin(x);
  if (std::abs(x) < 0.5) return x + x * ArcsineTail(x * x);
  const double t = (1 - std::abs(x)) * 0.5;
  const double s = std::sqrt(t);
  if (Top(x) >= 0x3FEF3333)
    return std::copysign(kHalfPi - (2 * (s + s * ArcsineTail(t)) - kHalfPiLow), x);
  const double w = Upper(s);
  const double p = 2 * s * ArcsineTail(t) - (kHalfPiLow - 2 * ((t - w * w) / (s + w)));
  return std::copysign(kHalfPi / 2 - (p - (kHalfPi / 2 - 2 * w)), x);
}

double Acos(double x) {
  if (!(std::abs(x) < 1)) return std::acos(x);
  if (std::abs(x) < 0.5) return kHalfPi - (x - (kHalfPiLow - x * ArcsineTail(x * x)));
  const double t = (1 - std::abs(x)) * 0.5;
  const double s = std::sqrt(t);
  if (x < 0) return std::numbers::pi - 2 * (s + (ArcsineTail(t) * s - kHalfPiLow));
  const double w = Upper(s);
  return 2 * (w + (ArcsineTail(t) * s + (t - w * w) / (s + w)));
}

double Atan(double x) {
  constexpr std::array kSeries = {
      3.33333333333329318027e-01,  -1.99999999998764832476e-01, 1.42857142725034663711e-01,
      -1.11111104054623557880e-01, 9.09088713343650656196e-02,  -7.69187620504482999495e-02,
      6.66107313738753120669e-02,  -5.83357013379057348645e-02, 4.97687799461593236017e-02,
      -3.65315727442169155270e-02, 1.62858201153657823623e-02};
  // The angles of 0.5, 1, 1.5 and infinity, and where each begins to be the nearest.
  constexpr std::array<Sum, 4> kAngles = {{{4.63647609000806093515e-01, 2.26987774529616870924e-17},
                                           {kHalfPi / 2, kHalfPiLow / 2},
                                           {9.82793723247329054082e-01, 1.39033110312309984516e-17},
                                           {kHalfPi, kHalfPiLow}}};
  constexpr std::array kStarts = {0.4375, 0.6875, 1.1875, 2.4375};
  const double a = std::abs(x);
  if (!(a < 0x1p66) || Top(x) < 0x3E200000) return std::atan(x);
  const size_t range = std::ranges::upper_bound(kStarts, a) - kStarts.begin();
  const double r = std::array{a, (2 * a - 1) / (2 + a), (a - 1) / (a + 1),
                              (a - 1.5) / (1 + 1.5 * a), -1 / a}[range];
  const double z = r * r;
  const double tail =
      r * (z * Series(kSeries, z * z, 0, 2) + (z * z) * Series(kSeries, z * z, 1, 2));
  if (range == 0) return std::copysign(r - tail, x);
  return std::copysign(kAngles[range - 1].high - ((tail - kAngles[range - 1].low) - r), x);
}

double Atan2(double y, double x) {
  if (!IsOrdinary(x) || !IsOrdinary(y)) return std::atan2(y, x);
  const int gap = (Top(y) - Top(x)) >> 20;
  const double angle = gap > 60 ? kHalfPi : (x < 0 && gap < -60 ? 0 : Atan(std::abs(y / x)));
  return std::copysign(x > 0 ? angle : std::numbers::pi - (angle - 2 * kHalfPiLow), y);
}

}  // namespace sandur::analyzer::strict
