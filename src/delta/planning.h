#pragma once

#include <vector>

#include "delta/delta_snapshot.h"

namespace sandur::delta {

// Snapshot::PlanFiles.
std::vector<DataFile> PlanFiles(const DeltaSnapshot& snapshot, const Predicate& filter);

}  // namespace sandur::delta
