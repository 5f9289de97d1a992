#pragma once

#include "analyzer/expr.h"

namespace sandur::analyzer {

// With 0.0 for -0.0 at every depth, as Spark gives the keys of groups.
ExprPtr WithoutNegativeZeros(ExprPtr expr);

}  // namespace sandur::analyzer
