#pragma once

#include "analyzer/plan.h"

// `x IN (subquery)` is FALSE where the standard has NULL. If an outer query negates that column,
// Spark may inline it and so run NOT IN, which is FALSE there too. These edit the plan `input`
// under an expression that reads it.
namespace sandur::analyzer {

// Spark always moves a condition down to the subquery, so the column keeps its NULL.
void KeepNullOfNegatedIn(const Expr& condition, Node& input);
// Elsewhere the answer depends on Spark's plan, so a row for which it matters fails.
void RefuseNullOfNegatedIn(const Exprs& exprs, Node& input);

}  // namespace sandur::analyzer
