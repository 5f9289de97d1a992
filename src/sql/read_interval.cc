#include <algorithm>
#include <array>

#include "core/calendar.h"
#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

struct Unit {
  std::string_view name;
  TypeKind kind;
  // In months or microseconds.
  int64_t size;
  // Which of its type's fields it counts towards: YEAR and MONTH, or DAY to SECOND, from 1.
  int field;
  // What precedes it in a literal such as '1 02:03:04' DAY TO SECOND, if it may follow a field.
  char separator = '\0';
};

constexpr auto kUnits = std::to_array<Unit>({
    {"YEAR", TypeKind::kYearMonthInterval, 12, 1},
    {"MONTH", TypeKind::kYearMonthInterval, 1, 2, '-'},
    {"WEEK", TypeKind::kDayTimeInterval, 7 * kMicrosPerDay, 1},
    {"DAY", TypeKind::kDayTimeInterval, kMicrosPerDay, 1},
    {"HOUR", TypeKind::kDayTimeInterval, kMicrosPerHour, 2, ' '},
    {"MINUTE", TypeKind::kDayTimeInterval, 60 * kMicrosPerSecond, 3, ':'},
    {"SECOND", TypeKind::kDayTimeInterval, kMicrosPerSecond, 4, ':'},
    {"MILLISECOND", TypeKind::kDayTimeInterval, 1'000, 4},
    {"MICROSECOND", TypeKind::kDayTimeInterval, 1, 4},
});

const Unit* FindUnit(std::string_view word) {
  std::string name = ToUpper(word);
  if (name.ends_with('S')) name.pop_back();
  const auto* unit = std::ranges::find(kUnits, name, &Unit::name);
  return unit == kUnits.end() ? nullptr : unit;
}

// Removes a leading sign, and returns it as 1 or -1.
int TakeSign(std::string_view& text) {
  const int sign = text.starts_with('-') ? -1 : 1;
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  return sign;
}

// Sums the fields of one literal.
class IntervalSum {
 public:
  explicit IntervalSum(Span span) : span_(span) {}

  // '1 day -2 hours'.
  void AddWords(std::string_view text) {
    std::vector<std::string> words = Split(text, ' ');
    std::erase(words, "");
    if (!words.empty() && ToUpper(words[0]) == "INTERVAL") words.erase(words.begin());
    if (words.empty() || words.size() % 2 == 1) throw Invalid("each number needs a unit");
    for (size_t i = 0; i < words.size(); i += 2) {
      const Unit* unit = FindUnit(words[i + 1]);
      if (unit == nullptr) throw Invalid(Format("{} is not a unit", QuoteString(words[i + 1])));
      AddNumber(1, words[i], *unit);
    }
  }

  void AddNumber(int sign, std::string_view text, const Unit& unit) {
    sign *= TakeSign(text);
    total_ += sign * Amount(text, unit);
  }

  // '1-2' YEAR TO MONTH, '1 02:03' DAY TO MINUTE.
  void AddFields(int sign, std::string_view text, const Unit* from, const Unit* to) {
    if (from >= to || from->kind != to->kind) throw Invalid("its units are not a range");
    sign *= TakeSign(text);
    for (const Unit* unit = from; unit <= to; ++unit) {
      const size_t end = unit == to ? text.size() : text.find(unit[1].separator);
      if (end == std::string_view::npos) throw Invalid("it does not match its units");
      const Int128 amount = Amount(text.substr(0, end), *unit);
      if (unit != from && amount >= unit[-1].size) {
        throw Invalid(Format("its {} field is too large", unit->name));
      }
      total_ += sign * amount;
      text.remove_prefix(std::min(end + 1, text.size()));
    }
  }

  Literal Finish() const {
    const Int128 most = kind_ == TypeKind::kYearMonthInterval ? INT32_MAX : INT64_MAX;
    if (total_ > most || total_ < -most - 1) throw Invalid("it is out of range");
    return {{.kind = kind_, .precision = first_field_, .scale = last_field_},
            static_cast<int64_t>(total_)};
  }

 private:
  Int128 Amount(std::string_view text, const Unit& unit) {
    if (kind_ != TypeKind::kNull && kind_ != unit.kind) {
      throw Invalid("it mixes years or months with shorter units")
          .Hint("Add two intervals: d + INTERVAL 1 MONTH + INTERVAL 2 DAYS.");
    }
    kind_ = unit.kind;
    first_field_ = std::min(first_field_, unit.field);
    last_field_ = std::max(last_field_, unit.field);
    const size_t point = unit.size == kMicrosPerSecond ? text.find('.') : std::string_view::npos;
    if (point == std::string_view::npos) return Int128{Digits(text)} * unit.size;
    const std::string micros = (std::string(text.substr(point + 1)) + "000000").substr(0, 6);
    return Int128{point == 0 ? 0 : Digits(text.substr(0, point))} * unit.size + Digits(micros);
  }

  int64_t Digits(std::string_view text) const {
    const std::optional<int64_t> value = ParseInteger(text);
    if (!value || !IsDigit(text[0])) {
      throw Invalid(Format("{} is not a whole number in range", QuoteString(text)));
    }
    return *value;
  }

  Error Invalid(std::string_view why) const {
    return Error(errc::kInvalidTypedLiteral, Format("invalid interval: {}", why)).At(span_);
  }

  Span span_;
  TypeKind kind_ = TypeKind::kNull;
  int first_field_ = INT32_MAX;
  int last_field_ = 0;
  Int128 total_ = 0;
};

// [+ | -] (number | string) unit.
bool AtAmount(const TokenStream& in, size_t ahead) {
  if (in.AtAny({"+", "-"}, ahead)) ++ahead;
  return (in.At(TokenKind::kNumber, ahead) || in.At(TokenKind::kString, ahead)) &&
         FindUnit(in.Peek(ahead + 1).text) != nullptr;
}

}  // namespace

std::optional<Literal> TryReadInterval(TokenStream& in) {
  if (!in.At("INTERVAL") || !(AtAmount(in, 1) || in.At(TokenKind::kString, 1))) return std::nullopt;
  IntervalSum sum({in.Offset(), in.Peek(1).span().end});
  in.Take();
  if (!AtAmount(in, 0)) {
    sum.AddWords(in.ReadString("an interval"));
    return sum.Finish();
  }
  while (AtAmount(in, 0)) {
    const int sign = in.At("-") ? -1 : 1;
    in.AcceptAny({"+", "-"});
    const Token& amount = in.Take();
    const std::string text =
        amount.kind == TokenKind::kString ? Unquote(amount) : std::string(amount.text);
    const Unit* unit = FindUnit(in.Take().text);
    if (in.Accept("TO")) {
      const Unit* last = FindUnit(in.Peek().text);
      if (last == nullptr) throw in.Expected("a unit such as MONTH or SECOND");
      in.Take();
      sum.AddFields(sign, Trim(text), unit, last);
      break;
    }
    sum.AddNumber(sign, Trim(text), *unit);
  }
  return sum.Finish();
}

}  // namespace sandur::sql
