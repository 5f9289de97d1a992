#include "analyzer/cast.h"

#include <algorithm>
#include <cmath>

#include "analyzer/calendar_interval.h"
#include "analyzer/library/variant_values.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr int kMicrosScale = 6;
constexpr size_t kShownCharacters = 100;

bool CanCastNumber(const Type& number, const Type& other) {
  return other.IsNumeric() || other.kind == kBoolean || other.kind == kTimestamp ||
         (IsInterval(other) && !number.IsFloating());
}

// Bare, as '1 02:30', or as a literal whose units are those of the type.
std::optional<Value> ParseInterval(std::string_view text, const Type& type) {
  const std::string units = ToUpper(TypeName(type)).substr(sizeof "interval");
  std::vector<std::string> words = Split(ToUpper(Trim(text)), ' ');
  if (!words.empty() && words[0] == "INTERVAL") std::erase(words, "");
  std::string literal = Join(words, " ");
  if (literal.find_first_not_of("0123456789+-:. ") == std::string::npos)
    literal = Format("INTERVAL '{}' {}", literal, units);
  if (!literal.starts_with("INTERVAL ") || !literal.ends_with("' " + units) ||
      std::ranges::count(literal, '\'') != 2) {
    return std::nullopt;
  }
  if (const size_t point = literal.find('.'); point != std::string::npos) {
    const size_t places = literal.find_first_not_of("0123456789", point + 1) - point - 1;
    if (places < 1 || places > 9 || literal[point - 1] < '0' || literal[point - 1] > '9')
      return std::nullopt;
  }
  try {
    const sql::ExprPtr parsed = sql::ParseExpression(literal);
    if (const auto* found = std::get_if<sql::Literal>(&parsed->node)) return found->value;
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

std::optional<Value> ParseText(std::string_view text, const Type& type, const TimeZone& zone) {
  if (IsInterval(type)) return ParseInterval(text, type);
  if (auto value = ParseValue(text, type, zone)) return value;
  if (type.kind != kTimestamp) return std::nullopt;
  const std::string_view time = Trim(text);
  if ((time.starts_with('T') || time.contains(':')) &&
      ParseValue(Format("1970-01-01T{}", time.substr(time.starts_with('T') ? 1 : 0)), type)) {
    throw Unsupported("casting a time without a date, which Spark takes as today's,")
        .Hint("Put a date before it.");
  }
  return std::nullopt;
}

std::string ToText(const Datum& value, const Type& type, const TimeZone& zone) {
  if (value.null()) return "null";
  if (IsInterval(type)) return FormatInterval(value.integer(), type);
  if (IsCalendarInterval(type)) return CalendarInterval::Of(value).ToText();
  if (type.kind == kVariant) return Variant::Unpack(value).ToJson({});
  if (!type.IsNested()) return FormatValue(value.value, type, zone);
  std::string text;
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Datum& item = value.items[i];
    if (i > 0) text += ", ";
    if (type.kind == kMap) {
      text += ToText(item.items[0], type.children[0].type, zone) + " -> " +
              ToText(item.items[1], type.children[1].type, zone);
    } else {
      text += ToText(item, type.children[type.kind == kStruct ? i : 0].type, zone);
    }
  }
  return type.kind == kArray ? "[" + text + "]" : "{" + text + "}";
}

// One cast of one value that is neither NULL nor nested.
class ScalarCast {
 public:
  ScalarCast(const Datum& value, const Type& from, const Type& to, const TimeZone& zone)
      : value_(value), from_(from), to_(to), zone_(zone) {}

  Value Run() const {
    if (from_.kind == kString) return FromText();
    if (from_.kind == kBoolean) return FromExact(value_.flag() ? 1 : 0, 0);
    if (from_.IsIntegral()) return FromExact(value_.integer(), 0);
    if (from_.kind == kDecimal) return FromExact(value_.unscaled(), from_.scale);
    if (from_.IsFloating()) return FromReal(value_.real());
    if (IsInterval(from_)) return FromInterval(value_.integer());
    if (to_.IsIntegral()) return Fit(FloorDiv(value_.integer(), kMicrosPerSecond));
    if (to_.IsFloating()) return Real(static_cast<double>(value_.integer()) / kMicrosPerSecond);
    if (to_.kind == kDecimal)
      return FromReal(static_cast<double>(value_.integer()) / kMicrosPerSecond);
    return BetweenDatetimes();
  }

 private:
  Error Failure(ErrorCode code, std::string_view reason) const {
    std::string shown(FirstCodePoints(ToText(value_, from_, zone_), kShownCharacters));
    if (from_.kind == kString) shown = QuoteString(shown);
    return Error(code, Format("the {} value {} cannot be cast to {}: {}", TypeName(from_), shown,
                              TypeName(to_), reason))
        .Hint("Correct the value, or use try_cast to get NULL instead.");
  }

  Value Fit(Wide number) const {
    if (number < INT64_MIN || number > INT64_MAX ||
        !FitsInteger(static_cast<Int128>(number), to_)) {
      throw Failure(errc::kCastOverflow, "it is out of range");
    }
    return static_cast<int64_t>(number);
  }

  Value Real(double number) const {
    return to_.kind == kFloat ? static_cast<float>(number) : number;
  }

  Value FromText() const {
    if (to_.kind == kBinary) return value_.value;
    if (auto parsed = ParseText(value_.text(), to_, zone_)) return *parsed;
    if (to_.kind == kDecimal && ParseValue(value_.text(), Type::Decimal(kMaxDecimalPrecision, 0))) {
      throw Failure(errc::kNumericValueOutOfRange, "it is out of range");
    }
    throw Failure(errc::kCastInvalidInput, "it is malformed or out of range");
  }

  Value FromExact(Int128 unscaled, int scale) const {
    switch (to_.kind) {
      case kBoolean:
        return unscaled != 0;
      case kDecimal:
        return FitDecimal(unscaled, scale, to_);
      case kDouble:
        return DecimalToDouble(unscaled, scale);
      case kFloat:
        if (scale == 0) return double{static_cast<float>(unscaled)};
        return ParseValue(FormatDecimal(unscaled, scale), to_).value_or(Value{});
      case kTimestamp:
        return FromSeconds(Rescale(unscaled, scale, kMicrosScale, Rounding::kDown));
      case kYearMonthInterval:
      case kDayTimeInterval:
        return Fit(Rescale(Wide{unscaled} * UnitLength(to_.kind, UnitsOf(to_).last), scale, 0));
      default:
        return Fit(Rescale(unscaled, scale, 0, Rounding::kDown));
    }
  }

  // Spark stops an integer at the ends of the range, and lets a decimal wrap around.
  Value FromSeconds(Wide micros) const {
    const Wide nearest = std::clamp<Wide>(micros, INT64_MIN, INT64_MAX);
    if (nearest != micros && from_.kind == kDecimal)
      throw Unsupported("casting a decimal that is beyond every timestamp");
    return static_cast<int64_t>(nearest);
  }

  Value FromReal(double number) const {
    if (to_.kind == kBoolean) return number != 0;
    if (to_.IsFloating()) return Real(number);
    if (to_.kind == kDecimal) {
      if (!std::isfinite(number)) return {};
      // Java goes through the shortest digits, so 0.15 rounds up though it is a little less.
      if (auto parsed = ParseValue(FormatValue(number, Type::Of(kDouble)), to_)) return *parsed;
      throw Failure(errc::kNumericValueOutOfRange, "it is out of range");
    }
    if (to_.kind == kTimestamp) number *= kMicrosPerSecond;
    // Java compares with the largest long as a double, which is one more.
    if (number == 0x1p63) return Fit(INT64_MAX);
    if (!(std::abs(number) <= 0x1p63)) throw Failure(errc::kCastOverflow, "it is out of range");
    return Fit(static_cast<int64_t>(number));
  }

  Value FromInterval(int64_t count) const {
    if (IsInterval(to_)) {
      const int last = UnitsOf(to_).last;
      return last == 4 ? count : count - count % UnitLength(to_.kind, last);
    }
    const int last = UnitsOf(from_).last;
    if (last == 4) return FromExact(count, kMicrosScale);
    return FromExact(count / UnitLength(from_.kind, last), 0);
  }

  Value BetweenDatetimes() const {
    int64_t micros = value_.integer();
    if (IsNanos(from_)) micros = FloorDiv(micros, 1000);
    if (from_.kind == kDate) micros = std::get<int64_t>(Fit(Wide{micros} * kMicrosPerDay));
    if (IsInstant(from_) && !IsInstant(to_)) micros = zone_.ToLocal(micros);
    if (!IsInstant(from_) && IsInstant(to_)) micros = zone_.ToInstant(micros);
    if (to_.kind == kDate) return FloorDiv(micros, kMicrosPerDay);
    if (!IsNanos(to_)) return micros;
    return Fit(Wide{micros} * 1000 + (IsNanos(from_) ? FloorMod(value_.integer(), 1000) : 0));
  }

  const Datum& value_;
  const Type& from_;
  const Type& to_;
  const TimeZone& zone_;
};

using ValueCast = Datum (*)(const Datum&, const Type&, const Type&, const TimeZone&);

Datum CastItems(const Datum& value, const Type& from, const Type& to, const TimeZone& zone,
                ValueCast cast) {
  const auto cast_child = [&](const Datum& item, size_t child) {
    return cast(item, from.children[child].type, to.children[child].type, zone);
  };
  Datum result = Datum::Nested({});
  for (size_t i = 0; i < value.items.size(); ++i) {
    const Datum& item = value.items[i];
    if (from.kind != kMap) {
      result.items.push_back(cast_child(item, from.kind == kStruct ? i : 0));
      continue;
    }
    result.items.push_back(
        Datum::Nested({cast_child(item.items[0], 0), cast_child(item.items[1], 1)}));
    if (result.items.back().items[0].null())
      throw Error(errc::kNullMapKey, "a map key cannot be NULL");
  }
  return result;
}

template <ValueCast cast>
Datum CastKernel(const Arguments& args) {
  return cast(args[0], args.type(0), args.result_type(), args.zone);
}

void RefuseNamedTime(std::string_view text) {
  for (const char* word : {"epoch", "now", "today", "yesterday", "tomorrow"}) {
    if (EqualsIgnoreCase(Trim(text), word))
      throw Unsupported(Format("'{}' as a time", word)).Hint("Use current_date() or now().");
  }
}

ExprPtr MakeCast(ExprPtr expr, const Type& type, Kernel kernel) {
  const Type& from = expr->type;
  if (SameStorage(from, type)) return Relabel(std::move(expr), type);
  if (!CanCast(from, type)) {
    throw Error(errc::kDatatypeMismatch,
                Format("cannot cast {} to {}", TypeName(from), TypeName(type)));
  }
  if (from.kind == kNull && IsLiteral(expr)) return NullLiteral(type);
  if (from.kind == kString && IsDatetime(type) && IsLiteral(expr) && !expr->literal.null())
    RefuseNamedTime(expr->literal.text());
  const bool engine_agrees = IsWidening(from, type) ||
                             (from.IsIntegral() && (type.kind == kString || type.kind == kDouble));
  return Share({.op = Op::kCast,
                .type = type,
                .args = {std::move(expr)},
                .sql = engine_agrees ? "$0" : "",
                .kernel = kernel});
}

}  // namespace

bool CanCast(const Type& from, const Type& to) {
  if (from.kind == kNull) return true;
  if (from.kind == to.kind) {
    return std::ranges::equal(from.children, to.children, CanCast, &Field::type, &Field::type);
  }
  if (from.kind == kVariant) return FitsVariant(to, /*with_objects=*/true);
  if (to.kind == kVariant) return FitsVariant(from, /*with_objects=*/false);
  if (to.kind == kString) return true;
  if (from.kind == kString) return !to.IsNested() && to.kind != kNull && !IsCalendarInterval(to);
  if (from.IsNumeric()) return CanCastNumber(from, to);
  if (to.IsNumeric()) return CanCastNumber(to, from);
  return IsPointInTime(from) && IsPointInTime(to);
}

ExprPtr Cast(ExprPtr expr, const Type& type) {
  return MakeCast(std::move(expr), type, CastKernel<CastValue>);
}

ExprPtr TryCast(ExprPtr expr, const Type& type) {
  return MakeCast(std::move(expr), type, CastKernel<TryCastValue>);
}

Exprs Unify(Exprs exprs, std::string_view what) {
  const Type common = CommonType(exprs, what);
  for (ExprPtr& expr : exprs) expr = Cast(expr, common);
  return exprs;
}

Datum CastValue(const Datum& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.null()) return {};
  if (from.kind == kVariant && to.kind != kVariant)
    return Variant::Unpack(value).As(to, zone, /*lenient=*/false);
  if (to.IsNested()) return CastItems(value, from, to, zone, CastValue);
  if (SameStorage(from, to)) return value;
  if (to.kind == kVariant) return Variant::Of(value, from).Pack();
  if (to.kind != kString) return {ScalarCast(value, from, to, zone).Run()};
  std::string text = ToText(value, from, zone);
  if ((from.kind == kBinary || from.IsNested()) && !IsValidUtf8(text)) {
    throw Error(errc::kCastInvalidInput, "bytes that are not UTF-8 cannot be cast to string")
        .Hint("Use hex or base64 to show them.");
  }
  return {std::move(text)};
}

Datum TryCastValue(const Datum& value, const Type& from, const Type& to, const TimeZone& zone) {
  if (value.null()) return {};
  if (from.kind == kVariant) return Variant::Unpack(value).As(to, zone, /*lenient=*/true);
  if (to.IsNested()) return CastItems(value, from, to, zone, TryCastValue);
  // The usual failure, without the cost of an exception.
  if (from.kind == kString && to.kind != kString && to.kind != kBinary && to.kind != kVariant) {
    return {ParseText(value.text(), to, zone).value_or(Value{})};
  }
  try {
    return CastValue(value, from, to, zone);
  } catch (const Error& error) {
    // Spark's strings can hold any bytes.
    if (to.kind == kString || error.code() == errc::kUnsupportedFeature) throw;
    return {};
  }
}

bool CastsExactly(const Datum& value, const Type& from, const Type& to, const TimeZone& zone) {
  try {
    return Compare(TryCastValue(TryCastValue(value, from, to, zone), to, from, zone), value) == 0;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace sandur::analyzer
