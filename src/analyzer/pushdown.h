#pragma once

#include <unordered_map>

#include "analyzer/analyzer.h"
#include "analyzer/scope.h"

namespace sandur::analyzer {

// Drops the columns that nothing reads, gives each scan its columns and filter, and answers counts
// from metadata. `rows.node` must be a projection of exactly `rows.columns`.
Query Finish(const Rows& rows, const TimeZone& zone);

// How the columns of projections are computed.
using Definitions = std::unordered_map<ColumnId, ExprPtr>;

// What `condition` says about the rows of a kScan node. Any part that reads other columns is
// opaque.
Predicate ToPredicate(const Expr& condition, const Node& scan, const Definitions& definitions,
                      const TimeZone& zone);
// The field of the scan's source that `expr` is, through any structs.
const Field* SourceField(const Expr& expr, const Node& scan, const Definitions& definitions);

}  // namespace sandur::analyzer
