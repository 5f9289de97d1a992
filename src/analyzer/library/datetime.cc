#include <cmath>
#include <map>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/wall_clock.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;

ExprPtr Now(const Call& call) {
  return Literal({call.environment.now_micros}, Type::Of(kTimestamp));
}

// A unit is so many months or else so many microseconds.
struct Unit {
  int64_t months = 0;
  int64_t micros = 0;
};

std::optional<Unit> FindUnit(const std::string& name) {
  static const std::map<std::string, Unit> kUnits = {{"year", {12}},
                                                     {"yyyy", {12}},
                                                     {"yy", {12}},
                                                     {"quarter", {3}},
                                                     {"month", {1}},
                                                     {"mon", {1}},
                                                     {"mm", {1}},
                                                     {"week", {0, 7 * kMicrosPerDay}},
                                                     {"day", {0, kMicrosPerDay}},
                                                     {"dd", {0, kMicrosPerDay}},
                                                     {"hour", {0, kMicrosPerHour}},
                                                     {"minute", {0, kMicrosPerMinute}},
                                                     {"second", {0, kMicrosPerSecond}},
                                                     {"millisecond", {0, 1000}},
                                                     {"microsecond", {0, 1}}};
  const auto found = kUnits.find(ToLower(name));
  return found == kUnits.end() ? std::nullopt : std::optional(found->second);
}

Unit UnitOf(const Datum& name) {
  if (EqualsIgnoreCase(name.text(), "dayofyear")) return {0, kMicrosPerDay};
  if (const auto unit = FindUnit(name.text())) return *unit;
  throw Unsupported("the unit " + QuoteString(name.text()));
}

int64_t FirstDay(WallClock time, Unit unit) {
  if (unit.months == 0) return unit.micros > kMicrosPerDay ? time.days - time.weekday() : time.days;
  return DaysFromDate(
      {time.year(), static_cast<int>((time.month() - 1) / unit.months * unit.months) + 1});
}

Datum TruncateDate(const Arguments& args) {
  const auto unit = FindUnit(args[1].text());
  if (!unit || (unit->months == 0 && unit->micros <= kMicrosPerDay)) return {};
  return {FitInteger(FirstDay(WallClock::Of(args, 0), *unit), args.result_type())};
}

Datum TruncateTimestamp(const Arguments& args) {
  const auto unit = FindUnit(args[0].text());
  if (!unit) return {};
  const WallClock time = WallClock::Of(args, 1);
  // Within a day the offset is kept, so a repeated hour stays itself.
  if (unit->months == 0 && unit->micros < kMicrosPerDay)
    return {FitInteger(Int128{args[1].integer()} - time.micros % unit->micros, args.result_type())};
  return {FromWallClock(WallClock{FirstDay(time, *unit)}.local(), args.result_type(), args.zone)};
}

Datum AddUnits(const Arguments& args) {
  const Unit unit = UnitOf(args[0]);
  const int64_t count = args[1].integer();
  const int64_t days = unit.micros / kMicrosPerDay;
  const Type number = Type::Of(kInt);
  return {AddToTimestamp(
      args[2].integer(), args.type(2), args.zone, FitInteger(Int128{count} * unit.months, number),
      FitInteger(Int128{count} * days, number), days > 0 ? 0 : Int128{count} * unit.micros)};
}

Datum CountUnits(const Arguments& args) {
  const Unit unit = UnitOf(args[0]);
  const WallClock start = WallClock::Of(args, 1);
  WallClock end = WallClock::Of(args, 2);
  if (unit.months == 0)
    return {FitInteger((end.local() - start.local()) / unit.micros, args.result_type())};
  if (end.days > start.days && end.micros < start.micros) --end.days;
  if (end.days < start.days && end.micros > start.micros) ++end.days;
  const auto packed = [](WallClock time) {
    return (time.year() * 12 + time.month()) * 32 + time.day();
  };
  return {(packed(end) - packed(start)) / 32 / unit.months};
}

int64_t LastDay(WallClock time) {
  return time.days - time.day() + DaysInMonth(time.year(), static_cast<int>(time.month()));
}

Datum MonthsBetween(const Arguments& args) {
  const WallClock a = WallClock::Of(args, 0);
  const WallClock b = WallClock::Of(args, 1);
  const auto months = static_cast<double>((a.year() - b.year()) * 12 + a.month() - b.month());
  if (a.day() == b.day() || (a.days == LastDay(a) && b.days == LastDay(b))) return {months};
  const auto seconds = [&](WallClock time, size_t index) {
    const int64_t midnight =
        FromWallClock(WallClock{time.days}.local(), args.type(index), args.zone);
    return time.day() * 86'400 + (args[index].integer() - midnight) / kMicrosPerSecond;
  };
  const double exact = months + static_cast<double>(seconds(a, 0) - seconds(b, 1)) / (31 * 86'400);
  return {args[2].flag() ? std::floor(exact * 1e8 + 0.5) / 1e8 : exact};
}

template <int sign>
Datum AddDays(const Arguments& args) {
  return {FitInteger(args[0].integer() + sign * args[1].integer(), args.result_type())};
}

template <int64_t micros>
Datum FromEpoch(const Arguments& args) {
  return {FitInteger(Int128{args[0].integer()} * micros, args.result_type())};
}

template <int64_t micros>
Datum SinceEpoch(const Arguments& args) {
  return {FloorDiv(args[0].integer(), micros)};
}

Datum FromSeconds(const Arguments& args) {
  const Type& type = args.type(0);
  if (type.IsIntegral()) return FromEpoch<kMicrosPerSecond>(args);
  if (type.kind == kDecimal) {
    const Wide micros = Rescale(args[0].unscaled(), type.scale, 6, Rounding::kDown);
    if (Rescale(micros, 6, type.scale) != args[0].unscaled())
      throw Error(errc::kInvalidParameterValue, "a timestamp holds only whole microseconds");
    return {FitInteger(FitDecimal(micros, 0, Type::Decimal(kMaxDecimalPrecision, 0)),
                       args.result_type())};
  }
  if (!std::isfinite(args[0].real())) return {};
  const double micros = args[0].real() * kMicrosPerSecond;
  return {micros >= 0x1p63 ? INT64_MAX : static_cast<int64_t>(std::max(micros, -0x1p63))};
}

Datum ConvertZone(const Arguments& args) {
  const TimeZone source = args.size() == 3 ? ZoneNamed(args[0]) : args.zone;
  const size_t time = args.size() - 1;
  return {ZoneNamed(args[time - 1]).ToLocal(source.ToInstant(args[time].integer()))};
}

constexpr Function kFunctions[] = {
    {"current_timestamp now", "", Now},
    {"current_date curdate", "", [](const Call& call) { return Cast(Now(call), Type::Of(kDate)); }},
    {"localtimestamp", "",
     [](const Call& call) { return Cast(Now(call), Type::Of(kTimestampNtz)); }},
    {"current_timezone", "", [](const Call& call) { return StringLiteral(call.zone.name()); }},
    {"date_add dateadd", "date, int -> date", AddDays<1>},
    {"date_sub", "date, int -> date", AddDays<-1>},
    {"datediff date_diff", "date, date -> int", AddDays<-1>},
    {"add_months", "date, int -> date",
     [](const Arguments& args) {
       return Datum{AddMonthsToDate(args[0].integer(), args[1].integer())};
     }},
    {"months_between", "timestamp, timestamp, boolean=true -> double", MonthsBetween},
    {"last_day", "date -> date",
     [](const Arguments& args) {
       return Datum{FitInteger(LastDay(WallClock::Of(args, 0)), args.result_type())};
     }},
    {"trunc", "date, string -> date", TruncateDate},
    {"date_trunc", "string, timestamp -> timestamp", TruncateTimestamp},
    {"timestampadd", "string, bigint, datetime",
     [](const Call& call) { return KernelCall(AddUnits, call.args, call.args[2]->type); }},
    {"timestampdiff", "string, timestamp, timestamp -> bigint", CountUnits},
    {"unix_date", "date -> int", SinceEpoch<1>},
    {"date_from_unix_date", "int -> date", FromEpoch<1>},
    {"unix_seconds", "timestamp -> bigint", SinceEpoch<kMicrosPerSecond>},
    {"unix_millis", "timestamp -> bigint", SinceEpoch<1000>},
    {"unix_micros", "timestamp -> bigint", SinceEpoch<1>},
    {"timestamp_seconds", "numeric -> timestamp", FromSeconds},
    {"timestamp_millis", "integral -> timestamp", FromEpoch<1000>},
    {"timestamp_micros", "integral -> timestamp", FromEpoch<1>},
    {"from_utc_timestamp", "timestamp, string -> timestamp",
     [](const Arguments& args) { return Datum{ZoneNamed(args[1]).ToLocal(args[0].integer())}; }},
    {"to_utc_timestamp", "timestamp, string -> timestamp",
     [](const Arguments& args) { return Datum{ZoneNamed(args[1]).ToInstant(args[0].integer())}; }},
    {"convert_timezone", "string, string, timestamp_ntz -> timestamp_ntz", ConvertZone},
    {"convert_timezone", "string, timestamp_ntz -> timestamp_ntz", ConvertZone},
};

}  // namespace

std::span<const Function> DatetimeFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
