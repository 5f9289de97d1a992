#pragma once

#include <vector>

#include "core/schema.h"
#include "delta/actions.h"

namespace sandur::delta {

// A checkpoint's columns, one for each kind of action within `scope`.
std::vector<Field> CheckpointFields(Scope scope);
// The columns that only a V2 checkpoint has.
Field SidecarField();
Field CheckpointMetadataField();

}  // namespace sandur::delta
