#pragma once

#include "analyzer/expr.h"

namespace sandur::analyzer {

bool CanCast(const Type& from, const Type& to);
// Spark's ANSI CAST and TRY_CAST. Both throw if the types allow no cast.
ExprPtr Cast(ExprPtr expr, const Type& type);
ExprPtr TryCast(ExprPtr expr, const Type& type);
// Casts each to their common type.
Exprs Unify(Exprs exprs, std::string_view what);

// For types that Cast accepts. Throws if the value is malformed or out of range.
Datum CastValue(const Datum& value, const Type& from, const Type& to, const TimeZone& zone);
// NULL instead, unless it is Sandur that cannot make the cast.
Datum TryCastValue(const Datum& value, const Type& from, const Type& to, const TimeZone& zone);
// Whether casting the result back gives the value again.
bool CastsExactly(const Datum& value, const Type& from, const Type& to, const TimeZone& zone);

}  // namespace sandur::analyzer
