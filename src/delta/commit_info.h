#pragma once

#include "delta/json.h"
#include "table/table.h"

namespace sandur::delta {

// The part of a commitInfo action that describes the statement, in Spark's terms.
Json DescribeOperation(const Change& change);

}  // namespace sandur::delta
