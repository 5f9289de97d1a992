#pragma once

#include <cstdint>

#include "delta/replay.h"

namespace sandur::delta {

// Publishes a single-file checkpoint of `version`, then points `_last_checkpoint` at it.
void WriteCheckpoint(const Log& log, int64_t version);
// The same, given the version's state in Scope::kEverything.
void WriteCheckpoint(const Log& log, int64_t version, const LogState& state);

}  // namespace sandur::delta
