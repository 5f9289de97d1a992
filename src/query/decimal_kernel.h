#pragma once

#include "query/callbacks.h"

namespace sandur::query {

// Adds, subtracts or multiplies whole vectors of decimals whose digits fit in 64 bits, as nearly
// all do. False for any other call or values, and for an overflow: the row kernel then decides.
bool TryDecimalKernel(const KernelSite& site, duck::Chunk chunk, size_t rows, duck::Vector result);

}  // namespace sandur::query
