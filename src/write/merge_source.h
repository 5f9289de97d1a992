#pragma once

#include <vector>

#include "analyzer/merge.h"
#include "io/context.h"

namespace sandur::write {

// Reads `rows` to the end, so that they can be scanned any number of times. What does not fit in a
// share of the memory budget goes to a temporary file.
RowSourcePtr Spool(const Context& context, std::vector<Field> fields, BatchReader& rows);

// What each of the columns holds. None is nested.
std::vector<analyzer::KeyValues> SummariseKeys(size_t column_count, BatchReader& rows);

}  // namespace sandur::write
