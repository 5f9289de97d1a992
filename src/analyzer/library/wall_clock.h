#pragma once

#include <cstdint>

#include "analyzer/datum.h"
#include "analyzer/time_arithmetic.h"
#include "core/calendar.h"
#include "core/text.h"
#include "sandur/error.h"

namespace sandur::analyzer {

// A date or timestamp as a calendar and a clock in the session's zone show it.
struct WallClock {
  int64_t days = 0;
  // Since midnight.
  int64_t micros = 0;

  static WallClock Of(int64_t value, const Type& type, const TimeZone& zone) {
    if (type.kind == TypeKind::kDate) return {value};
    const int64_t local = ToWallClock(value, type, zone);
    return {FloorDiv(local, kMicrosPerDay), FloorMod(local, kMicrosPerDay)};
  }
  static WallClock Of(const Arguments& args, size_t index) {
    return Of(args[index].integer(), args.type(index), args.zone);
  }

  CivilDate date() const { return DateFromDays(days); }
  int64_t year() const { return date().year; }
  int64_t quarter() const { return (date().month + 2) / 3; }
  int64_t month() const { return date().month; }
  int64_t day() const { return date().day; }
  int64_t day_of_year() const { return days - DaysFromDate({year()}) + 1; }
  // Monday is 0.
  int64_t weekday() const { return FloorMod(days + 3, 7); }
  // Sunday is 1.
  int64_t day_of_week() const { return FloorMod(days + 4, 7) + 1; }
  // An ISO week belongs to the year of its Thursday.
  int64_t week() const { return (WallClock{days - weekday() + 3}.day_of_year() + 6) / 7; }
  int64_t week_year() const { return WallClock{days - weekday() + 3}.year(); }
  int64_t hour() const { return micros / kMicrosPerHour; }
  int64_t minute() const { return micros / kMicrosPerSecond / 60 % 60; }
  int64_t second() const { return micros / kMicrosPerSecond % 60; }
  Int128 local() const { return Int128{days} * kMicrosPerDay + micros; }
};

// Finding a zone costs more than using it, and most calls name one for every row.
inline const TimeZone& ZoneNamed(const Datum& name) {
  thread_local TimeZone last;
  if (name.text() == last.name()) return last;
  if (auto zone = TimeZone::Find(name.text())) return last = *zone;
  throw Error(errc::kInvalidParameterValue,
              Format("no time zone named {}", QuoteString(name.text())));
}

}  // namespace sandur::analyzer
