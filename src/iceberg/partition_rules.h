#pragma once

#include <vector>

#include "iceberg/metadata.h"
#include "table/definition.h"

namespace sandur::iceberg {

// The spec for `wanted.partitioning`, with ids and names as Java gives them; its own id is that of
// an equal spec of `base`, or the next one. `base` is null for a new table. A table that is created
// or replaced is `fresh`.
PartitionSpec PlanSpec(const TableMetadata* base, const TableDefinition& wanted, int format_version,
                       bool fresh);

// Java cannot load a table if a partition field has the name of a column other than its source,
// even in an old spec.
void CheckPartitionNames(const PartitionSpec& spec, const Schema& schema);

}  // namespace sandur::iceberg
