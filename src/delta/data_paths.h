#pragma once

#include <string>

#include "table/snapshot.h"

// Fresh locations for a table's files, named as Spark names them.
namespace sandur::delta {

std::string NewDataPath(const TableState& table, const Partition& partition);
std::string NewChangePath(const TableState& table, const Partition& partition);

}  // namespace sandur::delta
