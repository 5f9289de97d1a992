#include <algorithm>

#include "analyzer/calendar_interval.h"
#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/or_null.h"
#include "analyzer/library/wall_clock.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr int64_t kMicrosPerMinute = 60 * kMicrosPerSecond;

template <int64_t (WallClock::*part)() const, int plus = 0>
Datum Part(const Arguments& args) {
  return {(WallClock::Of(args, 0).*part)() + plus};
}

Datum Seconds(const Arguments& args) {
  return {Int128{WallClock::Of(args, 0).micros % kMicrosPerMinute}};
}

// What `extract` can take out.
struct TimeField {
  std::string_view names;
  Kernel of_time;
  // The kind of interval that has it, and its place among that kind's units.
  TypeKind interval = kNull;
  int unit = 0;
};

constexpr TimeField kFields[] = {
    {"year y years yr yrs", Part<&WallClock::year>, kYearMonthInterval, 1},
    {"month mon mons months", Part<&WallClock::month>, kYearMonthInterval, 2},
    {"day d days", Part<&WallClock::day>, kDayTimeInterval, 1},
    {"hour h hours hr hrs", Part<&WallClock::hour>, kDayTimeInterval, 2},
    {"minute m min mins minutes", Part<&WallClock::minute>, kDayTimeInterval, 3},
    {"second s sec seconds secs", Seconds, kDayTimeInterval, 4},
    {"yearofweek", Part<&WallClock::week_year>},
    {"quarter qtr", Part<&WallClock::quarter>},
    {"week w weeks", Part<&WallClock::week>},
    {"dayofweek dow", Part<&WallClock::day_of_week>},
    {"dayofweek_iso dow_iso", Part<&WallClock::weekday, 1>},
    {"doy", Part<&WallClock::day_of_year>},
};

Datum IntervalPart(const Arguments& args) {
  const TypeKind kind = args.type(0).kind;
  const auto unit = static_cast<int>(args[1].integer());
  const int64_t count = args[0].integer();
  const int64_t rest = unit == 1 ? count : count % UnitLength(kind, unit - 1);
  return unit == 4 ? Datum{Int128{rest}} : Datum{rest / UnitLength(kind, unit)};
}

ExprPtr Extract(const Call& call) {
  const Datum name = call.Constant(0);
  if (name.null()) return NullLiteral(Type::Of(kDouble));
  const ExprPtr& source = call.args[1];
  const Type& type = source->type;
  const auto* field = std::ranges::find_if(kFields, [&](const TimeField& each) {
    return std::ranges::contains(Split(each.names, ' '), ToLower(name.text()));
  });
  if (field == std::end(kFields) ||
      (IsInterval(type) && (field->interval != type.kind || field->unit < UnitsOf(type).first ||
                            field->unit > UnitsOf(type).last))) {
    throw Error(errc::kInvalidParameterValue,
                Format("{} has no field {}", TypeName(type), QuoteString(name.text())));
  }
  const bool small = IsInterval(type) && field->unit > 1;
  const Type result = field->unit == 4 ? Type::Decimal(8, 6) : Type::Of(small ? kByte : kInt);
  if (IsInterval(type)) return KernelCall(IntervalPart, {source, IntLiteral(field->unit)}, result);
  // A date's day has parts even where it has no timestamp.
  const bool of_clock = field->interval == kDayTimeInterval && field->unit > 1;
  const bool was_date = source->op == Op::kCast && source->args[0]->type.kind == kDate;
  return KernelCall(field->of_time, {was_date && !of_clock ? source->args[0] : source}, result);
}

int64_t DayOf(const Arguments& args) {
  const int64_t year = args[0].integer();
  const auto month = static_cast<int>(args[1].integer());
  const auto day = static_cast<int>(args[2].integer());
  if (month < 1 || month > 12 || day < 1 || day > DaysInMonth(year, month)) {
    throw Error(errc::kInvalidParameterValue,
                Format("there is no date {}-{}-{}", year, month, day));
  }
  return FitInteger(DaysFromDate({year, month, day}), Type::Of(kDate));
}

// Second 60 is the start of the next minute.
Datum MakeTimestamp(const Arguments& args) {
  const int64_t hour = args[3].integer();
  const int64_t minute = args[4].integer();
  const auto micros = static_cast<int64_t>(args[5].unscaled());
  if (hour < 0 || hour > 23 || minute < 0 || minute > 59 || micros < 0 ||
      micros > kMicrosPerMinute) {
    throw Error(errc::kInvalidParameterValue,
                Format("there is no time {}:{}:{}", hour, minute,
                       static_cast<double>(micros) / kMicrosPerSecond));
  }
  const WallClock time{DayOf(args), (hour * 60 + minute) * kMicrosPerMinute + micros};
  return {FromWallClock(time.local(), args.result_type(),
                        args.size() > 6 ? ZoneNamed(args[6]) : args.zone)};
}

// A zone that does not exist is an error even here.
Datum TryMakeTimestamp(const Arguments& args) {
  if (args.size() > 6) ZoneNamed(args[6]);
  return OrNull<MakeTimestamp>(args);
}

// Of the hours, minutes and seconds that start at argument `first`.
Int128 Micros(const Arguments& args, size_t first) {
  return (Int128{args[first].integer()} * 60 + args[first + 1].integer()) * kMicrosPerMinute +
         args[first + 2].unscaled();
}

Int128 Months(const Arguments& args) {
  return Int128{FitInteger(Int128{args[0].integer()} * 12, Type::Of(kInt))} + args[1].integer();
}

Datum MakeInterval(const Arguments& args) {
  const Int128 days =
      Int128{FitInteger(Int128{args[2].integer()} * 7, Type::Of(kInt))} + args[3].integer();
  return CalendarInterval::Checked(Months(args), days, Micros(args, 4)).ToDatum();
}

Datum MakeDayTime(const Arguments& args) {
  const Type& type = args.result_type();
  const int64_t days = FitInteger(Int128{args[0].integer()} * kMicrosPerDay, type);
  return {FitInteger(days + Micros(args, 1), type)};
}

constexpr std::string_view kInstantParts =
    "int, int, int, int, int, decimal(16,6), string? -> timestamp";
constexpr std::string_view kClockParts = "int, int, int, int, int, decimal(16,6) -> timestamp_ntz";
constexpr std::string_view kIntervalParts =
    "int=0, int=0, int=0, int=0, int=0, int=0, decimal(18,6)=0.000000 -> interval";

constexpr Function kFunctions[] = {
    {"year", "date -> int", Part<&WallClock::year>},
    {"quarter", "date -> int", Part<&WallClock::quarter>},
    {"month", "date -> int", Part<&WallClock::month>},
    {"weekofyear", "date -> int", Part<&WallClock::week>},
    {"day dayofmonth", "date -> int", Part<&WallClock::day>},
    {"dayofweek", "date -> int", Part<&WallClock::day_of_week>},
    {"weekday", "date -> int", Part<&WallClock::weekday>},
    {"dayofyear", "date -> int", Part<&WallClock::day_of_year>},
    {"hour", "datetime -> int", Part<&WallClock::hour>},
    {"minute", "datetime -> int", Part<&WallClock::minute>},
    {"second", "datetime -> int", Part<&WallClock::second>},
    {"extract date_part datepart", "string, datetime", Extract},
    {"extract date_part datepart", "string, interval", Extract},
    {"make_date", "int, int, int -> date",
     [](const Arguments& args) { return Datum{DayOf(args)}; }},
    {"make_timestamp make_timestamp_ltz", kInstantParts, MakeTimestamp},
    {"try_make_timestamp try_make_timestamp_ltz", kInstantParts, TryMakeTimestamp},
    {"make_timestamp try_make_timestamp", "date",
     [](const Call& call) { return Cast(call.args[0], Type::Of(kTimestamp)); }},
    {"make_timestamp_ntz", kClockParts, MakeTimestamp},
    {"try_make_timestamp_ntz", kClockParts, TryMakeTimestamp},
    {"make_interval", kIntervalParts, MakeInterval},
    {"try_make_interval", kIntervalParts, OrNull<MakeInterval>},
    {"make_ym_interval", "int=0, int=0 -> interval year to month",
     [](const Arguments& args) { return Datum{FitInteger(Months(args), args.result_type())}; }},
    {"make_dt_interval", "int=0, int=0, int=0, decimal(18,6)=0.000000 -> interval day to second",
     MakeDayTime},
};

}  // namespace

std::span<const Function> TimePartFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
