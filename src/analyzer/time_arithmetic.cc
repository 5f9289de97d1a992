#include "analyzer/time_arithmetic.h"

#include <algorithm>
#include <cmath>

#include "analyzer/calendar_interval.h"
#include "analyzer/cast.h"
#include "analyzer/numbers.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/calendar.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;
using enum Arithmetic;

Datum AddCounts(const Arguments& args) {
  return {FitInteger(Int128{args[0].integer()} + args[1].integer(), args.result_type())};
}

Datum AddInterval(const Arguments& args) {
  const int64_t start = args[0].integer();
  const int64_t count = args[1].integer();
  const Type& type = args.result_type();
  const bool months = args.type(1).kind == kYearMonthInterval;
  if (type.kind == kDate) {
    return {months ? AddMonthsToDate(start, count)
                   : FitInteger(start + count / kMicrosPerDay, type)};
  }
  if (months) return {AddToTimestamp(start, type, args.zone, count, 0, 0)};
  return {AddToTimestamp(start, type, args.zone, 0, count / kMicrosPerDay, count % kMicrosPerDay)};
}

Datum Difference(const Arguments& args) {
  const auto wall_clock = [&](size_t i) -> Int128 {
    if (args.type(i).kind == kDate) return Int128{args[i].integer()} * kMicrosPerDay;
    return ToWallClock(args[i].integer(), args.type(i), args.zone);
  };
  return {FitInteger(wall_clock(0) - wall_clock(1), args.result_type())};
}

template <bool divide>
Datum ScaleInterval(const Arguments& args) {
  const Type& type = args.result_type();
  if (args.type(1).IsFloating()) {
    const auto count = static_cast<double>(args[0].integer());
    if (divide && args[1].real() == 0) throw DivideByZero();
    const double scaled = std::round(divide ? count / args[1].real() : count * args[1].real());
    return {FitInteger(std::abs(scaled) < 0x1p64 ? static_cast<Int128>(scaled) : Int128{1} << 64,
                       type)};
  }
  const Wide count = args[0].integer();
  const Wide factor = args[1].unscaled();
  const Wide one = PowerOfTen(args.type(1).scale);
  if (divide && factor == 0) throw DivideByZero();
  const Wide scaled = divide ? Divide(count * one, factor, Rounding::kHalfUp)
                             : Divide(count * factor, one, Rounding::kHalfUp);
  return {FitInteger(FitDecimal(scaled, 0, Type::Decimal(kMaxDecimalPrecision, 0)), type)};
}

Datum AddCalendarInterval(const Arguments& args) {
  const Type& type = args.result_type();
  const auto [months, days, micros] = CalendarInterval::Of(args[1]);
  if (IsTimestamp(type))
    return {AddToTimestamp(args[0].integer(), type, args.zone, months, days, micros)};
  if (IsCalendarInterval(type)) {
    const CalendarInterval start = CalendarInterval::Of(args[0]);
    return CalendarInterval::Checked(Int128{start.months} + months, Int128{start.days} + days,
                                     Int128{start.micros} + micros)
        .ToDatum();
  }
  if (micros != 0) {
    throw Error(errc::kInvalidParameterValue, "hours, minutes or seconds cannot be added to a date")
        .Hint("Cast the date to timestamp.");
  }
  return {FitInteger(AddMonthsToDate(args[0].integer(), months) + days, type)};
}

Datum DivideIntervals(const Arguments& args) {
  if (args[1].integer() == 0) throw DivideByZero();
  return {FitInteger(Int128{args[0].integer()} / args[1].integer(), args.type(0))};
}

bool IsDuration(const Type& type) { return IsInterval(type) || IsCalendarInterval(type); }

ExprPtr Add(ExprPtr left, ExprPtr right) {
  if (IsDatetime(right->type) || (IsDuration(left->type) && right->type.kind == kString))
    std::swap(left, right);
  if (left->type.kind == kNull && IsInterval(right->type)) return NullLiteral(right->type);
  if (right->type.kind == kNull) {
    right = NullLiteral(IsInterval(left->type) ? left->type : Type::Of(kDayTimeInterval));
  }
  const Type& a = left->type;
  const Type& b = right->type;
  if (a.kind == kDate && b.IsIntegral() && b.kind != kLong)
    return KernelCall(AddCounts, {left, right}, a);
  if (a.kind == kString && (b.kind == kDayTimeInterval || IsCalendarInterval(b)))
    return Cast(Add(Cast(left, Type::Of(kTimestamp)), right), a);
  if (IsCalendarInterval(b) && (IsDatetime(a) || IsCalendarInterval(a)))
    return KernelCall(AddCalendarInterval, {left, right}, a);
  if (!IsInterval(b)) return nullptr;
  if (a.kind == b.kind)
    return KernelCall(AddCounts, {left, right}, CommonType({left, right}, "intervals"));
  if (a.kind == kString)
    throw Unsupported("adding years or months to a string")
        .Hint("Cast the string to a date or timestamp.");
  if (!IsDatetime(a)) return nullptr;
  if (a.kind == kDate && b.kind == kDayTimeInterval && UnitsOf(b).last > 1) {
    left = Cast(left, Type::Of(kTimestamp));
  }
  return KernelCall(AddInterval, {left, right}, left->type);
}

ExprPtr Subtract(const ExprPtr& left, const ExprPtr& right) {
  if (IsDuration(right->type)) return Add(left, Negate(right));
  if (left->type.kind == kDate && right->type.IsIntegral() && right->type.kind != kLong) {
    return KernelCall(AddCounts, {left, Negate(Cast(right, Type::Of(kLong)))}, left->type);
  }
  const bool mixes_clocks =
      IsTimestamp(left->type) && IsTimestamp(right->type) && left->type.kind != right->type.kind;
  const auto type = mixes_clocks ? Type::Of(kTimestampNtz) : CommonType(left->type, right->type);
  if (type && IsInterval(*type)) return NullLiteral(*type);
  if (!type || !IsDatetime(*type)) return nullptr;
  return KernelCall(Difference, {Cast(left, *type), Cast(right, *type)},
                    IntervalType(kDayTimeInterval, {1, type->kind == kDate ? 1 : 4}));
}

ExprPtr Scale(Arithmetic op, ExprPtr left, ExprPtr right) {
  if (op == kMultiply && IsInterval(right->type)) std::swap(left, right);
  if (right->type.kind == kNull || right->type.kind == kString)
    right = Cast(right, Type::Of(kDouble));
  if (!IsInterval(left->type) || !right->type.IsNumeric()) return nullptr;
  return KernelCall(op == kDivide ? ScaleInterval<true> : ScaleInterval<false>,
                    {left, Cast(right, AsDecimal(right->type))}, Type::Of(left->type.kind));
}

}  // namespace

int64_t ToWallClock(int64_t micros, const Type& timestamp, const TimeZone& zone) {
  return timestamp.kind == kTimestamp ? zone.ToLocal(micros) : micros;
}

int64_t FromWallClock(Int128 micros, const Type& timestamp, const TimeZone& zone) {
  const int64_t local = FitInteger(micros, timestamp);
  return timestamp.kind == kTimestamp ? zone.ToInstant(local) : local;
}

int64_t AddMonthsToDate(int64_t days, int64_t months) {
  CivilDate date = DateFromDays(days);
  const int64_t total = date.year * 12 + (date.month - 1) + FitInteger(months, Type::Of(kInt));
  date.year = FloorDiv(total, 12);
  date.month = static_cast<int>(FloorMod(total, 12)) + 1;
  date.day = std::min(date.day, DaysInMonth(date.year, date.month));
  return FitInteger(DaysFromDate(date), Type::Of(kDate));
}

int64_t AddToTimestamp(int64_t timestamp, const Type& type, const TimeZone& zone, int64_t months,
                       int64_t days, Int128 micros) {
  for (const auto& [more_months, more_days] : {std::pair(months, 0L), std::pair(0L, days)}) {
    if (more_months == 0 && more_days == 0) continue;
    const int64_t local = ToWallClock(timestamp, type, zone);
    const Int128 day = Int128{AddMonthsToDate(FloorDiv(local, kMicrosPerDay), more_months)};
    const Int128 moved = (day + more_days) * kMicrosPerDay + FloorMod(local, kMicrosPerDay);
    // In a repeated hour, the offset stays what it was.
    const int64_t same_offset = FitInteger(moved - (local - timestamp), type);
    timestamp = ToWallClock(same_offset, type, zone) == moved ? same_offset
                                                              : FromWallClock(moved, type, zone);
  }
  return FitInteger(timestamp + micros, type);
}

ExprPtr CalculateWithTime(Arithmetic op, ExprPtr left, ExprPtr right) {
  const auto is_time = [](const Type& type) { return IsDatetime(type) || IsDuration(type); };
  if (!is_time(left->type) && !is_time(right->type)) return nullptr;
  if (op == kAdd) return Add(std::move(left), std::move(right));
  if (op == kSubtract) return Subtract(left, right);
  if (op == kMultiply || op == kDivide) return Scale(op, std::move(left), std::move(right));
  if (op == kIntegerDivide && IsInterval(left->type) && left->type.kind == right->type.kind)
    return KernelCall(DivideIntervals, {std::move(left), std::move(right)}, Type::Of(kLong));
  return nullptr;
}

}  // namespace sandur::analyzer
