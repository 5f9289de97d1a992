#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/expr.h"
#include "sandur/error.h"

// Spark's ANSI rules for which types go together.
namespace sandur::analyzer {

// A column's type as queries see it: without ids, defaults or declared narrowing.
Type QueryType(const Type& type);
// As typeof gives it.
std::string TypeName(const Type& type);

bool IsTimestamp(const Type& type);
bool IsDatetime(const Type& type);
bool IsNanos(const Type& type);
// A date, or a timestamp of either precision.
bool IsPointInTime(const Type& type);
// A timestamp that is not on a wall clock.
bool IsInstant(const Type& type);
bool IsInterval(const Type& type);
// Types that can be selected, but that no function takes.
bool IsOpaque(const Type& type);
// Whether values can be compared: there is no map or variant at any depth.
bool IsOrderable(const Type& type);
// Whether the values of one are those of the other, whatever struct fields are called.
bool SameStorage(const Type& a, const Type& b);
// Whether a cast between numbers keeps every value, and so their order.
bool IsWidening(const Type& from, const Type& to);

int IntegerBits(const Type& integral);
// The decimal that holds every value of an integral or decimal type.
Type AsDecimal(const Type& type);

// An interval type keeps its first and last unit in `precision` and `scale`, counting YEAR, MONTH
// or DAY, HOUR, MINUTE, SECOND from 1. Zeros stand for all units.
struct IntervalUnits {
  int first;
  int last;
};
IntervalUnits UnitsOf(const Type& interval);
Type IntervalType(TypeKind kind, IntervalUnits units);
// In months or microseconds.
int64_t UnitLength(TypeKind kind, int unit);
std::string FormatInterval(int64_t count, const Type& type);

std::optional<Type> CommonType(const Type& a, const Type& b);
// Throws kDatatypeMismatch, saying that `what` have no common type.
Type CommonType(const Exprs& exprs, std::string_view what);

Error Mismatch(std::string message);
// "<what> is not supported".
Error Unsupported(std::string_view what);

}  // namespace sandur::analyzer
