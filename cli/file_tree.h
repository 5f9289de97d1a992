#pragma once

#include <iosfwd>

#include "sandur/table_files.h"

namespace sandur::cli {

// Draws the table's folder as a tree, with each file's size, time and role.
void PrintFileTree(const TableFiles& table, std::ostream& out);

}  // namespace sandur::cli
