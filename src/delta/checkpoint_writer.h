#pragma once

#include <cstdint>

#include "delta/log.h"

namespace sandur::delta {

// Publishes a single-file checkpoint of `version`, then points `_last_checkpoint` at it.
void WriteCheckpoint(const Log& log, int64_t version);

}  // namespace sandur::delta
