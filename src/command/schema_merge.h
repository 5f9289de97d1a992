#pragma once

#include <vector>

#include "core/schema.h"

namespace sandur::command {

// `schema` with the fields of `incoming` that it lacks, at any depth, added last and nullable.
Schema MergeSchema(Schema schema, const std::vector<Field>& incoming);

// The fields without ids, physical names, defaults or anything else that belongs to another table.
// Comments and metadata stay. With `nullable`, every value but a map's key may be NULL.
std::vector<Field> AsNewColumns(std::vector<Field> fields, bool nullable);

}  // namespace sandur::command
