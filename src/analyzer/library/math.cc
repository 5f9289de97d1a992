#include <algorithm>
#include <cmath>
#include <numbers>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/or_null.h"
#include "analyzer/library/strict_math.h"
#include "analyzer/numbers.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/floating_digits.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using enum Rounding;

template <double (*function)(double)>
Datum Real(const Arguments& args) {
  return {function(args[0].real())};
}

template <double (*function)(double, double)>
Datum OfTwo(const Arguments& args) {
  return {function(args[0].real(), args[1].real())};
}

template <double (*function)(double), int asymptote = 0>
Datum Logarithm(const Arguments& args) {
  return args[0].real() <= asymptote ? Datum{} : Datum{function(args[0].real())};
}

double Log2(double x) { return strict::Log(x) / std::numbers::ln2; }
double Cotangent(double x) { return 1 / std::tan(x); }
double Secant(double x) { return 1 / std::cos(x); }
double Cosecant(double x) { return 1 / std::sin(x); }

// Where the square would overflow, the root is as good as the number itself.
double LogOfSumWithRoot(double x, double added) {
  if (std::isinf(x * x)) return std::numbers::ln2 + strict::Log(x);
  return strict::Log(x + std::sqrt(x * x + added));
}

double Acosh(double x) { return x < 1 ? NAN : LogOfSumWithRoot(x, -1); }
double Asinh(double x) { return x < 0 && std::isinf(x * x) ? -Asinh(-x) : LogOfSumWithRoot(x, 1); }
double Atanh(double x) { return 0.5 * (strict::Log1p(x) - strict::Log1p(-x)); }
// Adding zero turns -0.0 into 0.0.
double Angle(double y, double x) { return strict::Atan2(y + 0.0, x + 0.0); }
double Sign(double x) { return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x); }
double Degrees(double x) { return x * (180 / std::numbers::pi); }
double Radians(double x) { return x * (std::numbers::pi / 180); }

// Java's cast to long.
int64_t Truncated(double x) {
  if (std::isnan(x)) return 0;
  return x >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(x, -0x1p63));
}

Datum LogarithmTo(const Arguments& args) {
  if (args[0].real() <= 0 || args[1].real() <= 0) return {};
  return {strict::Log(args[1].real()) / strict::Log(args[0].real())};
}

Datum WidthBucket(const Arguments& args) {
  const auto number = [&](size_t i) {
    return IsInterval(args.type(i)) ? static_cast<double>(args[i].integer()) : args[i].real();
  };
  const double value = number(0);
  const double first = number(1);
  const double last = number(2);
  const int64_t buckets = args[3].integer();
  if (buckets <= 0 || buckets == INT64_MAX || std::isnan(value) || first == last ||
      !std::isfinite(first) || !std::isfinite(last)) {
    return {};
  }
  if (first < last ? value < first : value > first) return {int64_t{0}};
  if (first < last ? value >= last : value <= last) return {buckets + 1};
  const double share =
      static_cast<double>(buckets) * std::abs(value - first) / std::abs(last - first);
  return {FitInteger(Int128{Truncated(share)} + 1, args.result_type())};
}

ExprPtr BindIntervalBucket(const Call& call) {
  CommonType({call.args[0], call.args[1], call.args[2]}, "the intervals");
  return KernelCall(WidthBucket, call.args, Type::Of(kLong));
}

ExprPtr UnlessNaN(const Call& call) {
  return Case({call.Bind("isnan", {call.args[0]})}, {call.args[1], call.args[0]});
}

Datum Factorial(const Arguments& args) {
  if (args[0].integer() < 0 || args[0].integer() > 20) return {};
  int64_t product = 1;
  for (int64_t factor = 2; factor <= args[0].integer(); ++factor) product *= factor;
  return {product};
}

Datum Absolute(const Arguments& args) {
  const Type& type = args.result_type();
  if (type.IsFloating()) return {std::abs(args[0].real())};
  if (type.kind == kDecimal)
    return args[0].unscaled() < 0 ? Datum{NegateDecimal(args[0].unscaled())} : args[0];
  const Int128 value = args[0].integer();
  return {FitInteger(value < 0 ? -value : value, type)};
}

// As Java does, through the digits that it prints.
double RoundReal(double value, int digits, Rounding rounding) {
  if (!std::isfinite(value) || value == 0) return value + 0.0;
  const auto [magnitude, exponent] = JavaDigits(value);
  const std::string text = (value < 0 ? "-" : "") + magnitude;
  const int scale = static_cast<int>(magnitude.size()) - 1 - exponent;
  if (scale <= digits) return value + 0.0;
  if (scale - digits > kMaxDecimalPrecision) return 0;
  const auto rounded = static_cast<int64_t>(Rescale(std::stoll(text), scale, digits, rounding));
  return std::strtod(Format("{}e{}", rounded, -digits).c_str(), nullptr);
}

template <Rounding rounding>
Datum Round(const Arguments& args) {
  const Type& type = args.type(0);
  const auto digits = static_cast<int>(args[1].integer());
  if (type.IsFloating()) {
    const double rounded = RoundReal(args[0].real(), digits, rounding);
    return {type.kind == kFloat ? static_cast<float>(rounded) : rounded};
  }
  const int scale = std::min(digits, type.scale);
  const Wide unscaled = type.kind == kDecimal ? args[0].unscaled() : args[0].integer();
  const Wide rounded = Rescale(unscaled, type.scale, scale, rounding);
  if (type.kind == kDecimal) return {FitDecimal(rounded, scale, args.result_type())};
  return {FitInteger(static_cast<Int128>(Rescale(rounded, scale, 0)), type)};
}

template <Rounding rounding>
ExprPtr BindRound(const Call& call) {
  const ExprPtr& value = call.args[0];
  const Datum given = call.Constant(1);
  const auto digits = static_cast<int>(given.null() ? 0 : given.integer());
  if (digits <= -kMaxDecimalPrecision || digits > 1000)
    throw Unsupported(Format("rounding to {} digits", digits));
  Type type = value->type;
  if (type.kind == kDecimal) {
    const int whole = std::max(type.precision - type.scale, -digits) + 1;
    const int scale = std::clamp(digits, 0, type.scale);
    type = Type::Decimal(std::min(whole + scale, kMaxDecimalPrecision), scale);
  }
  return KernelCall(Round<rounding>, call.args, type);
}

template <Rounding rounding>
Datum ToWhole(const Arguments& args) {
  return {Truncated(rounding == kFloor ? std::floor(args[0].real()) : std::ceil(args[0].real()))};
}

template <Rounding rounding>
ExprPtr BindWhole(const Call& call) {
  const ExprPtr& value = call.args[0];
  if (value->type.kind == kDecimal && value->type.scale == 0) return value;
  if (value->type.kind == kLong) return value;
  if (value->type.kind != kDecimal)
    return KernelCall(ToWhole<rounding>, {Cast(value, Type::Of(kDouble))}, Type::Of(kLong));
  return BindRound<rounding>({call.name, {value, IntLiteral(0)}, call.environment, call.zone});
}

template <Rounding rounding>
ExprPtr BindWholeAt(const Call& call) {
  const ExprPtr value = Cast(call.args[0], DecimalFor(call.args[0]->type));
  return BindRound<rounding>({call.name, {value, call.args[1]}, call.environment, call.zone});
}

template <Arithmetic op>
ExprPtr Operate(const Call& call) {
  return Calculate(op, call.args[0], call.args[1]);
}

template <Arithmetic op>
Datum OnNumbers(const Arguments& args) {
  return ArithmeticKernel(op)(args);
}

Datum OnTimes(const Arguments& args) { return LambdaRunner(args, 2)({&args[0], &args[1]}); }

template <Arithmetic op>
ExprPtr TryOperate(const Call& call) {
  ExprPtr strict = Operate<op>(call);
  if (strict->kernel == ArithmeticKernel(op))
    return KernelCall(OrNull<OnNumbers<op>>, strict->args, strict->type);
  // Past the last date, Spark neither fails nor gives NULL but starts again from the first.
  const auto is_count = [](const ExprPtr& arg) { return arg->type.IsIntegral(); };
  if (strict->type.kind == kDate && std::ranges::any_of(call.args, is_count)) return strict;
  const ExprPtr body =
      Calculate(op, ColumnRef(0, call.args[0]->type), ColumnRef(1, call.args[1]->type));
  return LambdaCall(OrNull<OnTimes>, call.args, {body}, body->type);
}

constexpr Function kFunctions[] = {
    {"abs", "numeric -> first", Absolute},
    {"abs", "interval -> first", Absolute},
    {"positive", "interval", [](const Call& call) { return call.args[0]; }},
    {"positive", "numeric", [](const Call& call) { return call.args[0]; }},
    {"negative", "any", [](const Call& call) { return Negate(call.args[0]); }},
    {"sign signum", "double -> double", Real<Sign>},
    {"sign signum", "interval -> double",
     [](const Arguments& args) { return Datum{Sign(static_cast<double>(args[0].integer()))}; }},
    {"round", "numeric, int=0", BindRound<kHalfUp>},
    {"bround", "numeric, int=0", BindRound<kHalfEven>},
    {"floor", "numeric", BindWhole<kFloor>},
    {"floor", "any, int", BindWholeAt<kFloor>},
    {"ceil ceiling", "numeric", BindWhole<kCeiling>},
    {"ceil ceiling", "any, int", BindWholeAt<kCeiling>},
    {"mod", "any, any", Operate<Arithmetic::kModulo>},
    {"pmod", "any, any", Operate<Arithmetic::kPositiveModulo>},
    {"try_add", "any, any", TryOperate<Arithmetic::kAdd>},
    {"try_subtract", "any, any", TryOperate<Arithmetic::kSubtract>},
    {"try_multiply", "any, any", TryOperate<Arithmetic::kMultiply>},
    {"try_divide", "any, any", TryOperate<Arithmetic::kDivide>},
    {"try_mod", "any, any", TryOperate<Arithmetic::kModulo>},
    {"rint", "double -> double", Real<std::nearbyint>},
    {"factorial", "int -> bigint", Factorial},
    {"sqrt", "double -> double", Real<std::sqrt>},
    {"exp", "double -> double", Real<strict::Exp>},
    {"pow power", "double, double -> double", OfTwo<strict::Pow>},
    {"ln log", "double -> double", Logarithm<strict::Log>},
    {"log", "double, double -> double", LogarithmTo},
    {"log10", "double -> double", Logarithm<strict::Log10>},
    {"log2", "double -> double", Logarithm<Log2>},
    {"sin", "double -> double", Real<std::sin>},
    {"cos", "double -> double", Real<std::cos>},
    {"tan", "double -> double", Real<std::tan>},
    {"asin", "double -> double", Real<strict::Asin>},
    {"acos", "double -> double", Real<strict::Acos>},
    {"atan", "double -> double", Real<strict::Atan>},
    {"degrees", "double -> double", Real<Degrees>},
    {"radians", "double -> double", Real<Radians>},
    {"pi", "-> double", [](const Arguments& /*args*/) { return Datum{std::numbers::pi}; }},
    {"e", "-> double", [](const Arguments& /*args*/) { return Datum{std::numbers::e}; }},
    {"isnan", "double -> boolean",
     [](const Arguments& args) { return Datum{IsNaN(args[0].value)}; }, Trait::kTakesNulls},
    {"cbrt", "double -> double", Real<strict::Cbrt>},
    {"expm1", "double -> double", Real<strict::Expm1>},
    {"cot", "double -> double", Real<Cotangent>},
    {"sec", "double -> double", Real<Secant>},
    {"csc", "double -> double", Real<Cosecant>},
    {"sinh", "double -> double", Real<strict::Sinh>},
    {"cosh", "double -> double", Real<strict::Cosh>},
    {"tanh", "double -> double", Real<strict::Tanh>},
    {"asinh", "double -> double", Real<Asinh>},
    {"acosh", "double -> double", Real<Acosh>},
    {"atanh", "double -> double", Real<Atanh>},
    {"log1p", "double -> double", Logarithm<strict::Log1p, -1>},
    {"atan2", "double, double -> double", OfTwo<Angle>},
    {"hypot", "double, double -> double", OfTwo<strict::Hypot>},
    {"nanvl", "double, double", UnlessNaN},
    {"nanvl", "float, any", UnlessNaN},
    {"width_bucket", "double, double, double, bigint -> bigint", WidthBucket},
    {"width_bucket", "interval, interval, interval, bigint", BindIntervalBucket},
};

}  // namespace

std::span<const Function> MathFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
