#pragma once

#include <cstdint>
#include <string>

#include "analyzer/datum.h"

namespace sandur::analyzer {

// What `make_interval` gives: months, days and time, none of which converts to another. No table or
// result holds one, so its type borrows the kind `fixed`, which queries otherwise see as binary.
struct CalendarInterval {
  int32_t months = 0;
  int32_t days = 0;
  int64_t micros = 0;

  // Throws kArithmeticOverflow unless each part fits.
  static CalendarInterval Checked(Int128 months, Int128 days, Int128 micros);
  static CalendarInterval Of(const Datum& value);
  static Type type() { return Type::Of(TypeKind::kFixed); }

  Datum ToDatum() const;
  // "1 years 2 days 3.5 seconds".
  std::string ToText() const;
};

inline bool IsCalendarInterval(const Type& type) {
  return type.kind == TypeKind::kFixed && type.length == 0;
}

// Throws if a column of this type would hold one.
void CheckNoCalendarInterval(const Type& type);

}  // namespace sandur::analyzer
