#pragma once

#include "core/schema.h"

namespace sandur::delta {

// Throws kUnsupportedTableFeature if the schema records a type change that we cannot read across.
void CheckRecordedTypeChanges(const Schema& schema);
// Whether older files may hold the field in a narrower type.
bool WasWidened(const Field& field);

// Throws kInvalidSchemaChange, naming what is allowed, unless Delta permits the retyping.
void CheckTypeChange(const FieldDifference& change, bool widening_enabled);
// Notes every field that is wider than in `before`, as readers of older files need.
void RecordTypeChanges(const Schema& before, Schema& schema);

}  // namespace sandur::delta
