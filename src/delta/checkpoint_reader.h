#pragma once

#include <string>
#include <vector>

#include "delta/log.h"

namespace sandur::delta {

using FilesVisitor = std::function<void(const AddFiles&)>;

// Visits the actions within `scope` as a commit would spell them, those in sidecars too, and
// returns the sidecars' locations. `stats_parsed` arrives as `stats`. With `visit_files`, which is
// much quicker, the add actions of Parquet files go there instead. No two visits overlap.
std::vector<std::string> ReadCheckpoint(const Log& log, const Checkpoint& checkpoint, Scope scope,
                                        const ActionVisitor& visit,
                                        const FilesVisitor& visit_files = {});

}  // namespace sandur::delta
