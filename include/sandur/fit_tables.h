#pragma once

#include <cstddef>
#include <iosfwd>

namespace sandur {

// A setting of the stream: tables that Result::Print writes to it stay within `width` terminal
// cells. Long values wrap, and rows with too many columns are listed downwards. 0 is no limit.
void FitTables(std::ostream& out, size_t width);

}  // namespace sandur
