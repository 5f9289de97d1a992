#pragma once

#include <vector>

#include "table/snapshot.h"

namespace sandur {

// What a file's partition and statistics prove about `filter`.
Match MatchFile(const Predicate& filter, const TableState& table, const DataFile& file);

// The same for a group of files, such as a manifest, from statistics of each partition field.
Match MatchPartitions(const Predicate& filter, const PartitionSpec& spec,
                      const std::vector<ColumnStats>& partitions);

}  // namespace sandur
