#pragma once

#include <memory>
#include <string>

#include "io/context.h"
#include "table/table.h"

namespace sandur::delta {

// The Delta table in the folder `location`, which need not hold one yet. Reads nothing.
std::shared_ptr<Table> OpenTable(const Context& context, const std::string& location);

}  // namespace sandur::delta
