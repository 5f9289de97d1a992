#pragma once

#include <vector>

#include "delta/delta_snapshot.h"
#include "delta/time_travel.h"
#include "table/table.h"

namespace sandur::delta {

// Table::Changes, from version `first` to that of `last`. Files are found by physical name or
// stored id, which outlive renames, so every commit is described in the terms of `last`.
std::vector<CommitChanges> ReadChanges(const Log& log, const CommitTimes& times, int64_t first,
                                       const DeltaSnapshot::Ptr& last);

}  // namespace sandur::delta
