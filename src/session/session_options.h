#pragma once

#include <string>

#include "io/context.h"
#include "sandur/session.h"

namespace sandur {

// Absolute.
std::string WarehouseOf(const SessionOptions& options);
Context ContextOf(const SessionOptions& options);

}  // namespace sandur
