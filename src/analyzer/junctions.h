#pragma once

#include "analyzer/expr.h"

namespace sandur::analyzer {

// In a long OR, turns each run of `x = 1 OR x = 2 ...` into IN, and in a long AND each run of `<>`
// into NOT IN. Pruning and DuckDB then search a list instead of trying every operand.
ExprPtr GatherEqualities(const ExprPtr& junction);

}  // namespace sandur::analyzer
