#pragma once

#include <vector>

#include "core/schema.h"

namespace sandur::delta {

// Numbers the fields that have no id. Struct fields count up from `last_field_id`, parents first,
// as column mapping stores them. Delta stores no ids for array elements and map keys and values,
// so theirs are negative and never meet a stored one.
void NumberFields(Schema& schema);

// Gives every struct field the name that its data has in `before`, or a unique one if it is new.
void AssignPhysicalNames(const Schema& before, Schema& schema);

// Physical names from the top, as statistics and clustering spell a column.
ColumnPath StoredPathOf(const FieldChain& chain);

}  // namespace sandur::delta
