#pragma once

#include <string_view>
#include <vector>

#include "core/schema.h"

namespace sandur::iceberg {

// A name in SQL text that stands for a column or one of its struct fields.
struct ColumnReference {
  size_t begin = 0;
  size_t end = 0;
  FieldId field = kNoFieldId;
};

// Finds them in a stored expression, in order, without parsing it: a name counts unless it is a
// function, the type after AS, or the type of a literal.
std::vector<ColumnReference> FindColumnReferences(std::string_view sql, const Schema& schema);

}  // namespace sandur::iceberg
