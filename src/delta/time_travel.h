#pragma once

#include <cstdint>

#include "delta/log.h"
#include "table/table.h"

namespace sandur::delta {

// The version that `as_of` means in a table whose newest version is `latest`. Throws
// kVersionNotFound, saying what there is.
int64_t ResolveVersion(const Log& log, const Summary& latest, const AsOf& as_of);

}  // namespace sandur::delta
