#pragma once

#include <cstdint>
#include <string_view>

#include "analyzer/expr.h"

// SQL's operators. Each coerces its operands by Spark's rules, or throws kDatatypeMismatch.
namespace sandur::analyzer {

enum class Arithmetic : uint8_t {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kPositiveModulo,
  kIntegerDivide
};

ExprPtr Calculate(Arithmetic op, ExprPtr left, ExprPtr right);
// The kernel of Calculate on numbers.
Kernel ArithmeticKernel(Arithmetic op);
// Null unless an operand is a date, a timestamp or an interval.
ExprPtr CalculateWithTime(Arithmetic op, ExprPtr left, ExprPtr right);
ExprPtr Negate(ExprPtr operand);
// The common type that binary operators work in: an integer literal beside a decimal counts as a
// decimal of just its digits.
void NarrowLiterals(ExprPtr& left, ExprPtr& right);

// `op` is kEqual, kNullSafeEqual, kLess or kLessOrEqual.
ExprPtr Comparison(Op op, ExprPtr left, ExprPtr right);
// Whether the first is among the rest.
ExprPtr In(Exprs operands);
// A value that DuckDB sorts as Spark sorts `expr`.
ExprPtr Sortable(ExprPtr expr);
// Throws unless values can be told apart for `use`, such as "GROUP BY".
void CheckOrderable(const Type& type, std::string_view use);

// Casts NULL and strings. `use` names the clause for the error.
ExprPtr AsCondition(ExprPtr expr, std::string_view use);
// `op` is kAnd or kOr.
ExprPtr Logical(Op op, Exprs operands);
ExprPtr Not(ExprPtr operand);
ExprPtr IsNullTest(ExprPtr operand);
// `results` may end with one more, for ELSE. Only the chosen one is evaluated.
ExprPtr Case(const Exprs& conditions, Exprs results);
ExprPtr Coalesce(Exprs operands);

// `base.name` and `base[index]`.
ExprPtr FieldOf(ExprPtr base, const std::string& name);
ExprPtr FieldAt(ExprPtr base, size_t index);
ExprPtr ElementOf(ExprPtr base, ExprPtr index);
ExprPtr MakeStruct(const std::vector<std::string>& names, Exprs fields);

}  // namespace sandur::analyzer
