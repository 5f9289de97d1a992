#pragma once

#include <vector>

#include "core/predicate.h"
#include "core/schema.h"

namespace sandur::fuzz {

// Columns of the types that both formats have: id, name, day, then the rest.
Schema SampleSchema();
// A value of the type, or NULL if it has none that statistics would keep.
Value SampleValue(const Type& type);
// A filter that needs every statistic of every column.
Predicate FilterOnEverything(const Schema& schema);

}  // namespace sandur::fuzz
