#pragma once

#include <cstdint>
#include <iosfwd>
#include <vector>

#include "core/time_zone.h"
#include "core/type.h"
#include "datafile/batch.h"
#include "sandur/result.h"

namespace sandur {

// Writes and flushes every row, in bounded memory, and returns how many there were. Throws kIoError
// as soon as `out` fails.
int64_t PrintRows(BatchReader& rows, const std::vector<Field>& fields, OutputFormat format,
                  const TimeZone& zone, std::ostream& out);

}  // namespace sandur
