#include "core/calendar.h"

#include <array>

namespace sandur {
namespace {

constexpr int64_t kDaysPer400Years = 146'097;

int64_t LeapYearsBefore(int64_t year) {
  return FloorDiv(year - 1, 4) - FloorDiv(year - 1, 100) + FloorDiv(year - 1, 400);
}

int64_t FirstDayOf(int64_t year) {
  return (year - 1970) * 365 + LeapYearsBefore(year) - LeapYearsBefore(1970);
}

}  // namespace

int DaysInMonth(int64_t year, int month) {
  static constexpr std::array kDays = {31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
  const bool leap_day = month == 2 && year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
  return kDays.at(month - 1) + (leap_day ? 1 : 0);
}

int64_t DaysFromDate(CivilDate date) {
  int64_t days = FirstDayOf(date.year) + date.day - 1;
  for (int month = 1; month < date.month; ++month) days += DaysInMonth(date.year, month);
  return days;
}

CivilDate DateFromDays(int64_t days) {
  // The mean year's length gives a year that is off by at most one.
  CivilDate date{.year = 1971 + FloorDiv(days * 400, kDaysPer400Years)};
  while (FirstDayOf(date.year) > days) --date.year;
  date.day += static_cast<int>(days - FirstDayOf(date.year));
  while (date.day > DaysInMonth(date.year, date.month)) {
    date.day -= DaysInMonth(date.year, date.month++);
  }
  return date;
}

}  // namespace sandur
