#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/time_format.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/calendar.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

Datum PrintTime(const Arguments& args) {
  return {FormatTime(args[0].integer(), args.type(0), args[1].text(), args.zone)};
}

template <bool lenient>
Datum ReadTime(const Arguments& args) {
  if (const auto time = ParseTime(args[0].text(), args.result_type(), args[1].text(), args.zone))
    return {*time};
  if (lenient) return {};
  throw Error(errc::kCastInvalidInput, Format("{} is not a time of the form {}",
                                              QuoteString(FirstCodePoints(args[0].text(), 100)),
                                              QuoteString(args[1].text())))
      .Hint("Use try_to_timestamp or try_to_date to get NULL instead.");
}

template <TypeKind kind, bool lenient = false>
ExprPtr ToTime(const Call& call) {
  const Type type = Type::Of(kind);
  const ExprPtr& value = call.args[0];
  if (call.args.size() == 1) {
    // A number counts as seconds only on its way to an instant.
    const bool as_text = value->type.IsNumeric() && kind != kTimestamp;
    return (lenient ? TryCast : Cast)(as_text ? Cast(value, Type::Of(kString)) : value, type);
  }
  const Type time = Type::Of(kind == kDate ? kTimestamp : kind);
  if (!IsDatetime(value->type))
    return Cast(KernelCall(ReadTime<lenient>, {Cast(value, Type::Of(kString)), call.args[1]}, time),
                type);
  // Given a pattern that it does not need, Spark keeps the microseconds and changes only the type.
  const ExprPtr given = IsTimestamp(value->type) ? value : Cast(value, Type::Of(kTimestamp));
  return Cast(KernelCall([](const Arguments& args) { return args[0]; }, {given}, time), type);
}

ExprPtr UnixTimestamp(const Call& call) {
  ExprPtr time = call.args.empty() ? call.Bind("now", {}) : call.args[0];
  // A wall clock counts as if it were in UTC.
  if (!IsTimestamp(time->type)) time = ToTime<kTimestamp>(call);
  return KernelCall(
      [](const Arguments& args) { return Datum{args[0].integer() / kMicrosPerSecond}; }, {time},
      Type::Of(kLong));
}

ExprPtr FromUnixTime(const Call& call) {
  return KernelCall(PrintTime, {call.Bind("timestamp_seconds", {call.args[0]}), call.args[1]},
                    Type::Of(kString));
}

Datum NextDay(const Arguments& args) {
  const std::string wanted = ToLower(args[1].text());
  for (int64_t ahead = 1; ahead <= 7; ++ahead) {
    const std::string name =
        ToLower(FormatTime(args[0].integer() + ahead, args.type(0), "EEEE", args.zone));
    if (wanted == name || wanted == name.substr(0, 2) || wanted == name.substr(0, 3))
      return {FitInteger(args[0].integer() + ahead, args.result_type())};
  }
  throw Error(errc::kInvalidParameterValue,
              Format("{} is not a day of the week", QuoteString(args[1].text())));
}

constexpr Function kFunctions[] = {
    {"next_day", "date, string -> date", NextDay},
    {"dayname", "date -> string",
     [](const Arguments& args) {
       return Datum{FormatTime(args[0].integer(), args.type(0), "E", args.zone)};
     }},
    {"monthname", "date -> string",
     [](const Arguments& args) {
       return Datum{FormatTime(args[0].integer(), args.type(0), "MMM", args.zone)};
     }},
    {"date_format", "timestamp, string -> string", PrintTime},
    {"from_unixtime", "bigint, string='yyyy-MM-dd HH:mm:ss'", FromUnixTime},
    {"to_date", "any, string?", ToTime<kDate>},
    {"try_to_date", "any, string?", ToTime<kDate, true>},
    {"to_timestamp to_timestamp_ltz", "any, string?", ToTime<kTimestamp>},
    {"try_to_timestamp", "any, string?", ToTime<kTimestamp, true>},
    {"to_timestamp_ntz", "any, string?", ToTime<kTimestampNtz>},
    {"unix_timestamp to_unix_timestamp", "any, string='yyyy-MM-dd HH:mm:ss'", UnixTimestamp},
    {"unix_timestamp", "", UnixTimestamp},
};

}  // namespace

std::span<const Function> DatetimeTextFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
