#pragma once

#include <map>
#include <memory>
#include <string>

#include "io/context.h"

namespace sandur::fuzz {

// Contents by absolute path.
using Files = std::map<std::string, std::string>;

// One thread, a clock that stands still, and `files` as the only storage, so that no path inside
// an input can reach a real file. `files` must outlive it.
Context MemoryContext(Files& files);

}  // namespace sandur::fuzz
