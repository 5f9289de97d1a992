#include "analyzer/calendar_interval.h"

#include <cstring>

#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {

CalendarInterval CalendarInterval::Checked(Int128 months, Int128 days, Int128 micros) {
  const auto narrow = [](Int128 count) {
    return static_cast<int32_t>(FitInteger(count, Type::Of(TypeKind::kInt)));
  };
  return {narrow(months), narrow(days), FitInteger(micros, Type::Of(TypeKind::kLong))};
}

CalendarInterval CalendarInterval::Of(const Datum& value) {
  CalendarInterval interval;
  std::memcpy(&interval, value.text().data(), sizeof interval);
  return interval;
}

Datum CalendarInterval::ToDatum() const {
  return {std::string(reinterpret_cast<const char*>(this), sizeof *this)};
}

std::string CalendarInterval::ToText() const {
  constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;
  std::vector<std::string> parts;
  const auto add = [&](int64_t count, const char* unit) {
    if (count != 0) parts.push_back(Format("{} {}", count, unit));
  };
  add(months / 12, "years");
  add(months % 12, "months");
  add(days, "days");
  add(micros / kMicrosPerHour, "hours");
  add(micros % kMicrosPerHour / kMicrosPerMinute, "minutes");
  if (micros % kMicrosPerMinute != 0 || parts.empty()) {
    std::string seconds = FormatDecimal(micros % kMicrosPerMinute, 6);
    seconds.erase(seconds.find_last_not_of('0') + 1);
    if (seconds.ends_with('.')) seconds.pop_back();
    parts.push_back(seconds + " seconds");
  }
  return Join(parts, " ");
}

void CheckNoCalendarInterval(const Type& type) {
  if (IsCalendarInterval(type)) {
    throw Unsupported("a column of the type `interval`")
        .Hint("Add it to a time, cast it to string, or use make_dt_interval or make_ym_interval.");
  }
  for (const Field& child : type.children) CheckNoCalendarInterval(child.type);
}

}  // namespace sandur::analyzer
