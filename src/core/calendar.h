#pragma once

#include <cstdint>

namespace sandur {

inline constexpr int64_t kMicrosPerSecond = 1'000'000;
inline constexpr int64_t kMicrosPerHour = 3'600 * kMicrosPerSecond;
inline constexpr int64_t kMicrosPerDay = 24 * kMicrosPerHour;

// Round toward minus infinity, for a positive divisor.
constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t FloorMod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }

// A proleptic Gregorian date. std::chrono stops at year 32767, short of Spark's range.
struct CivilDate {
  int64_t year = 1970;
  int month = 1;
  int day = 1;
};

// Days count from 1970-01-01.
CivilDate DateFromDays(int64_t days);
int64_t DaysFromDate(CivilDate date);
int DaysInMonth(int64_t year, int month);

}  // namespace sandur
