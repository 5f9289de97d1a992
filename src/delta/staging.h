#pragma once

#include "delta/actions.h"
#include "io/context.h"
#include "table/snapshot.h"

namespace sandur::delta {

// A definition in the form that Delta stores, not yet committed.
struct Draft {
  Summary summary{};
  // The fields with their ids, which the summary does not hold without column mapping.
  Schema schema{};
  // Column mapping is turned off, so the files have the wrong names.
  bool needs_rewrite = false;
};

// Applies Snapshot::Stage's rules. For a table that does not exist, `current` and `before` are
// empty and the mode is kReplace.
Draft StageDefinition(const Context& context, const Summary& current, const TableDefinition& before,
                      TableDefinition wanted, StageMode mode);

}  // namespace sandur::delta
