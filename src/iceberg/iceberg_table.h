#pragma once

#include <memory>

#include "iceberg/operations.h"

namespace sandur::iceberg {

// The table whose metadata `operations` keeps. Reads nothing.
std::shared_ptr<Table> OpenTable(const Context& context,
                                 std::shared_ptr<TableOperations> operations);

}  // namespace sandur::iceberg
