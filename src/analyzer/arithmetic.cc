#include <algorithm>
#include <array>
#include <cmath>

#include "analyzer/calendar_interval.h"
#include "analyzer/cast.h"
#include "analyzer/numbers.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using enum Arithmetic;

// When a result has too many digits, Spark gives up fractional ones, down to this many.
constexpr int kMinAdjustedScale = 6;
// DuckDB multiplies decimals of up to this many digits in 64 bits, whatever the product needs.
constexpr int kMaxNarrowPrecision = 18;

const char* Symbol(Arithmetic op) {
  constexpr std::array kSymbols = {"+", "-", "*", "/", "%", "pmod", "div"};
  return kSymbols[static_cast<size_t>(op)];
}

// Java's, which is negative only if both operands are.
template <typename Number, typename Remainder>
Number Modulo(Arithmetic op, Number a, Number b, Remainder remainder) {
  const Number rest = remainder(a, b);
  return op == kPositiveModulo && rest < 0 ? remainder(rest + b, b) : rest;
}

Int128 OnIntegers(Arithmetic op, Int128 a, Int128 b, TypeKind kind) {
  if (op == kAdd) return a + b;
  if (op == kSubtract) return a - b;
  if (op == kMultiply) return a * b;
  if (b == 0) throw DivideByZero();
  if (op == kIntegerDivide) return a / b;
  // The sum inside pmod wraps around, even in ANSI mode.
  return Modulo(op, a, b, [kind](Int128 x, Int128 y) {
    return (kind == kLong ? static_cast<int64_t>(x) : static_cast<int32_t>(x)) % y;
  });
}

template <typename Real>
double OnReals(Arithmetic op, Real a, Real b) {
  if (op == kAdd) return a + b;
  if (op == kSubtract) return a - b;
  if (op == kMultiply) return a * b;
  if (b == 0) throw DivideByZero();
  return op == kDivide ? a / b : Modulo(op, a, b, [](Real x, Real y) { return std::fmod(x, y); });
}

Value OnDecimals(Arithmetic op, const Arguments& args) {
  const Type& result = args.result_type();
  const int left_scale = args.type(0).scale;
  const int right_scale = args.type(1).scale;
  Wide a = args[0].unscaled();
  Wide b = args[1].unscaled();
  if (op == kMultiply) return FitDecimal(a * b, left_scale + right_scale, result);
  if (op != kAdd && op != kSubtract && b == 0) throw DivideByZero();
  if (op == kDivide) {
    const int scale = std::max(left_scale, result.scale + right_scale);
    const Wide quotient = Divide(Rescale(a, left_scale, scale),
                                 Rescale(b, right_scale, scale - result.scale), Rounding::kHalfUp);
    return FitDecimal(quotient, result.scale, result);
  }
  const int scale = std::max(left_scale, right_scale);
  a = Rescale(a, left_scale, scale);
  b = Rescale(b, right_scale, scale);
  if (op == kAdd) return FitDecimal(a + b, scale, result);
  if (op == kSubtract) return FitDecimal(a - b, scale, result);
  if (op == kIntegerDivide) {
    const Type whole = Type::Decimal(kMaxDecimalPrecision, 0);
    return FitInteger(FitDecimal(Divide(a, b, Rounding::kDown), 0, whole), result);
  }
  const auto remainder = [](Wide x, Wide y) { return x - Divide(x, y, Rounding::kDown) * y; };
  return FitDecimal(Modulo(op, a, b, remainder), scale, result);
}

template <Arithmetic op>
Datum Compute(const Arguments& args) {
  const Type& type = args.type(0);
  if (type.kind == kDecimal) return {OnDecimals(op, args)};
  if (type.IsIntegral()) {
    return {FitInteger(OnIntegers(op, args[0].integer(), args[1].integer(), type.kind),
                       args.result_type())};
  }
  if (type.kind != kFloat) return {OnReals(op, args[0].real(), args[1].real())};
  return {OnReals(op, static_cast<float>(args[0].real()), static_cast<float>(args[1].real()))};
}

ExprPtr Operation(Arithmetic op, Exprs operands, Type type, std::string sql) {
  return Share({.type = std::move(type),
                .args = std::move(operands),
                .sql = std::move(sql),
                .kernel = ArithmeticKernel(op)});
}

// Before it is cut to 38 digits.
Type ExactResult(Arithmetic op, const Type& a, const Type& b) {
  const int scale = std::max(a.scale, b.scale);
  const int a_whole = a.precision - a.scale;
  const int b_whole = b.precision - b.scale;
  switch (op) {
    case kAdd:
    case kSubtract:
      return Type::Decimal(std::max(a_whole, b_whole) + scale + 1, scale);
    case kMultiply:
      return Type::Decimal(a.precision + b.precision + 1, a.scale + b.scale);
    case kDivide: {
      const int fraction = std::max(kMinAdjustedScale, a.scale + b.precision + 1);
      return Type::Decimal(a_whole + b.scale + fraction, fraction);
    }
    default:
      return Type::Decimal(std::min(a_whole, b_whole) + scale, scale);
  }
}

ExprPtr CalculateDecimals(Arithmetic op, ExprPtr left, ExprPtr right) {
  left = Cast(left, AsDecimal(left->type));
  right = Cast(right, AsDecimal(right->type));
  if (op == kIntegerDivide) return Operation(op, {left, right}, Type::Of(kLong), "");
  const Type exact = ExactResult(op, left->type, right->type);
  if (exact.precision > kMaxDecimalPrecision) {
    const int scale = std::max(kMaxDecimalPrecision - (exact.precision - exact.scale),
                               std::min(exact.scale, kMinAdjustedScale));
    return Operation(op, {left, right}, Type::Decimal(kMaxDecimalPrecision, scale), "");
  }
  std::string sql;
  const bool adds = op == kAdd || op == kSubtract;
  // DuckDB's wider multiplication is slower than our kernel.
  if ((adds || op == kMultiply) && exact.precision <= kMaxNarrowPrecision) {
    sql = Format("$0 {} $1", Symbol(op));
  } else if (adds) {
    sql = Format("CAST($0 AS {0}) {1} CAST($1 AS {0})", ToString(exact), Symbol(op));
  }
  return Operation(op, {left, right}, exact, sql);
}

// DuckDB gives NULL for a zero divisor, so it may divide only by a constant.
std::string PlainSql(Arithmetic op, const Expr& right) {
  if (op == kAdd || op == kSubtract || op == kMultiply) return Format("$0 {} $1", Symbol(op));
  const auto* integer = std::get_if<int64_t>(&right.literal.value);
  const auto* real = std::get_if<double>(&right.literal.value);
  const auto* unscaled = std::get_if<Int128>(&right.literal.value);
  const bool positive = (integer != nullptr && *integer > 0) || (real != nullptr && *real > 0) ||
                        (unscaled != nullptr && *unscaled > 0);
  if (!positive || op == kPositiveModulo) return "";
  if (op == kModulo) return "$0 % $1";
  return op == kDivide ? "$0 / $1" : "$0 // $1";
}

void NarrowLiteral(ExprPtr& literal, const Type& other) {
  if (other.kind != kDecimal || !IsLiteral(literal) || literal->literal.null()) return;
  if (!literal->type.IsIntegral() || literal->type.kind == kByte) return;
  const Int128 value = literal->literal.integer();
  const auto digits = FormatDecimal(value < 0 ? -value : value, 0).size();
  literal = Literal({value}, Type::Decimal(static_cast<int>(digits), 0));
}

Datum NegateKernel(const Arguments& args) {
  const Type& type = args.result_type();
  if (type.kind == kDecimal) return {NegateDecimal(args[0].unscaled())};
  if (type.IsFloating()) return {-args[0].real()};
  return {FitInteger(-Int128{args[0].integer()}, type)};
}

Datum NegateCalendarInterval(const Arguments& args) {
  const auto [months, days, micros] = CalendarInterval::Of(args[0]);
  return CalendarInterval::Checked(-Int128{months}, -Int128{days}, -Int128{micros}).ToDatum();
}

}  // namespace

Kernel ArithmeticKernel(Arithmetic op) {
  constexpr std::array<Kernel, 7> kKernels = {
      Compute<kAdd>,    Compute<kSubtract>,       Compute<kMultiply>,     Compute<kDivide>,
      Compute<kModulo>, Compute<kPositiveModulo>, Compute<kIntegerDivide>};
  return kKernels[static_cast<size_t>(op)];
}

void NarrowLiterals(ExprPtr& left, ExprPtr& right) {
  NarrowLiteral(left, right->type);
  NarrowLiteral(right, left->type);
}

ExprPtr Calculate(Arithmetic op, ExprPtr left, ExprPtr right) {
  if (ExprPtr result = CalculateWithTime(op, left, right)) return result;
  NarrowLiterals(left, right);
  Type type = CommonType(left->type, right->type).value_or(Type::Of(kBoolean));
  if (type.kind == kNull) type = Type::Of(op == kIntegerDivide ? kLong : kDouble);
  if (!type.IsNumeric() || (op == kIntegerDivide && type.IsFloating())) {
    throw Mismatch(Format("`{}` cannot take {} and {}", Symbol(op), TypeName(left->type),
                          TypeName(right->type)));
  }
  if (type.kind == kDecimal) {
    return CalculateDecimals(op, left->type.kind == kNull ? Cast(left, type) : left,
                             right->type.kind == kNull ? Cast(right, type) : right);
  }
  std::string sql = PlainSql(op, *right);
  Exprs operands = {Cast(left, type), Cast(right, type)};
  if (op == kDivide || op == kIntegerDivide) {
    type = Type::Of(op == kDivide ? kDouble : kLong);
    for (ExprPtr& operand : operands) operand = Cast(operand, type);
  }
  return Operation(op, std::move(operands), type, std::move(sql));
}

ExprPtr Negate(ExprPtr operand) {
  if (operand->type.kind == kNull || operand->type.kind == kString) {
    operand = Cast(operand, Type::Of(kDouble));
  }
  const Type type = operand->type;
  if (IsCalendarInterval(type)) return KernelCall(NegateCalendarInterval, {operand}, type);
  if (!type.IsNumeric() && !IsInterval(type)) throw Mismatch("cannot negate " + TypeName(type));
  return Share({.type = type,
                .args = {std::move(operand)},
                .sql = type.precision > kNegatedDigits ? "" : "-$0",
                .kernel = NegateKernel});
}

}  // namespace sandur::analyzer
