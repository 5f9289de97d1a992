#pragma once

#include <string>
#include <vector>

#include "delta/log.h"

namespace sandur::delta {

// Visits the actions within `scope` as a commit would spell them, those in sidecars too, and
// returns the sidecars' locations. `stats_parsed` arrives as `stats`.
std::vector<std::string> ReadCheckpoint(const Log& log, const Checkpoint& checkpoint, Scope scope,
                                        const ActionVisitor& visit);

}  // namespace sandur::delta
