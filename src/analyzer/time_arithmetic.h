#pragma once

#include <cstdint>

#include "analyzer/datum.h"

namespace sandur::analyzer {

// Between a timestamp of either kind and its wall-clock time in microseconds.
int64_t ToWallClock(int64_t micros, const Type& timestamp, const TimeZone& zone);
int64_t FromWallClock(Int128 micros, const Type& timestamp, const TimeZone& zone);

// A day that the new month lacks becomes its last.
int64_t AddMonthsToDate(int64_t days, int64_t months);
// Months and days move the wall clock; microseconds are time that passes.
int64_t AddToTimestamp(int64_t timestamp, const Type& type, const TimeZone& zone, int64_t months,
                       int64_t days, Int128 micros);

}  // namespace sandur::analyzer
