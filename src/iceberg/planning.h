#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/manifest_reader.h"
#include "table/snapshot.h"

namespace sandur::iceberg {

// Snapshot::PlanFiles, over some or all of a snapshot's manifests.
std::vector<DataFile> PlanFiles(const ManifestReader& reader, std::vector<ManifestFile> manifests,
                                const TableState& state, const Predicate& filter);

// Snapshot::ReachableFiles, sorted. `snapshot` is empty for a table that has none yet.
std::vector<std::string> ReachableFiles(const ManifestReader& reader,
                                        const std::optional<SnapshotRecord>& snapshot, Reach reach);

}  // namespace sandur::iceberg
