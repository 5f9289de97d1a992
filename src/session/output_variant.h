#pragma once

#include <string>

#include "session/output_cell.h"

namespace sandur {

// A variant that is not NULL, as JSON. Its scalars are printed as columns of their types are.
std::string VariantJson(const Cell& cell);

}  // namespace sandur
