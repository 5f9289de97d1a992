#pragma once

#include <string>
#include <vector>

#include "iceberg/updates.h"
#include "table/snapshot.h"

// From a wanted definition to the updates that give it. Both throw if Iceberg does not allow it.
namespace sandur::iceberg {

std::vector<Update> PlanCreate(const std::string& location, TableDefinition wanted);
// Replacing leaves the table without a current snapshot.
std::vector<Update> PlanChange(const TableMetadata& base, TableDefinition wanted, StageMode mode);

}  // namespace sandur::iceberg
