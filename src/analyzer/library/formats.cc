#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/java_regex.h"
#include "analyzer/library/number_picture.h"
#include "analyzer/library/unicode.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "analyzer/value_limits.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr int kMostPlaces = 20;
constexpr int kMostWidth = 10'000;

std::string WithCommas(std::string number, size_t group = 3) {
  const size_t first = number.starts_with('-') ? 1 : 0;
  for (size_t at = std::min(number.find('.'), number.size()); at > first + group;)
    number.insert(at -= group, 1, ',');
  return number;
}

// A value that rounds to zero keeps its sign, as in Java.
std::string Fixed(Wide unscaled, int scale, int places, Rounding rounding, bool negative) {
  const Wide magnitude = Rescale(unscaled < 0 ? -unscaled : unscaled, scale, places, rounding);
  const Type widest = Type::Decimal(kMaxDecimalPrecision, places);
  return (negative ? "-" : "") + FormatDecimal(FitDecimal(magnitude, places, widest), places);
}

std::string Rounded(const Datum& value, const Type& type, int64_t places) {
  constexpr size_t kExactDigits = 15;
  if (places > kMostPlaces) throw Unsupported(Format("more than {} places", kMostPlaces));
  if (!type.IsFloating()) {
    const Int128 unscaled = type.kind == kDecimal ? value.unscaled() : value.integer();
    return Fixed(unscaled, type.scale, static_cast<int>(places), Rounding::kHalfEven, unscaled < 0);
  }
  std::string text = Format("{:.{}f}", value.real(), places);
  if (std::isfinite(value.real()) && text.size() <= kExactDigits + 1) return text;
  throw Unsupported(Format("formatting {} to this many digits", value.real()))
      .Hint("Cast it to DECIMAL.");
}

Datum FormatNumber(const Arguments& args) {
  if (args[1].integer() < 0) return {};
  return {WithCommas(Rounded(args[0], args.type(0), args[1].integer()))};
}

// By a pattern of Java's DecimalFormat: 0 is a digit, and # one that is left out if it is zero.
Datum FormatNumberLike(const Arguments& args) {
  const std::string pattern = args[1].text().empty() ? "#,##0" : args[1].text();
  bool known = false;
  ForEachMatch(pattern, R"(\A(?:(?:#+,)*#*(?:#|(?:0+,)*0+))(?:\.(?:0+#*|#+))?\z)",
               [&](Groups /*groups*/) { return !(known = true); });
  if (!known) {
    throw Unsupported("the number pattern " + QuoteString(pattern))
        .Hint("Use #, 0, commas and a point, as in '#,##0.0#'.");
  }
  const std::string whole = pattern.substr(0, pattern.find('.'));
  const std::string fraction = pattern.substr(std::min(whole.size() + 1, pattern.size()));
  std::string text = Rounded(args[0], args.type(0), std::ssize(fraction));
  for (auto optional = std::ranges::count(fraction, '#'); optional > 0 && text.ends_with('0');
       --optional)
    text.pop_back();
  if (text.ends_with('.')) text.pop_back();
  const size_t first = text.starts_with('-') ? 1 : 0;
  const size_t digits = std::min(text.find('.'), text.size()) - first;
  const size_t least = std::ranges::count(whole, '0');
  if (least > digits) text.insert(first, least - digits, '0');
  if (least == 0 && fraction.contains('0') && text[first] == '0') text.erase(first, 1);
  const size_t comma = whole.rfind(',');
  return {comma == std::string::npos ? text : WithCommas(text, whole.size() - comma - 1)};
}

// What follows a `%`: flags, a width, a precision and a letter.
struct Conversion {
  std::string_view flags;
  int width = 0;
  std::optional<int> precision{};
  char letter = 0;

  static Conversion Take(std::string_view& rest) {
    Conversion taken{rest.substr(0, rest.find_first_not_of("-0,"))};
    const char* at =
        std::from_chars(rest.begin() + taken.flags.size(), rest.end(), taken.width).ptr;
    if (at != rest.end() && *at == '.')
      at = std::from_chars(at + 1, rest.end(), taken.precision.emplace(-1)).ptr;
    if (at != rest.end()) taken.letter = *at++;
    rest = {at, rest.end()};
    return taken;
  }

  bool IsValid() const {
    const bool pads = flags.contains('-') || flags.contains('0');
    return width <= kMostWidth && precision.value_or(0) >= 0 && precision <= kMostPlaces &&
           (!pads || width > 0) && !(flags.contains('-') && flags.contains('0')) &&
           (!precision || letter == 'f');
  }

  std::optional<std::string> Digits(const Datum& value, const Type& type) const {
    if (letter == 's') {
      if (flags.contains('0') || flags.contains(',')) return std::nullopt;
      if (value.null()) return "null";
      if (type.kind == kDecimal) return JavaDecimalText(value.unscaled(), type.scale);
      const bool plain = type.kind == kString || type.kind == kBoolean || type.IsNumeric();
      return plain ? std::optional(FormatValue(value.value, type)) : std::nullopt;
    }
    if (value.null()) return std::nullopt;
    if (letter == 'd' && type.IsIntegral()) return std::to_string(value.integer());
    if ((letter == 'x' || letter == 'X') && type.IsIntegral() && !flags.contains(',')) {
      const int unused = 64 - IntegerBits(type);
      const std::string hex =
          Format("{:x}", static_cast<uint64_t>(value.integer()) << unused >> unused);
      return letter == 'X' ? ToUpper(hex) : hex;
    }
    if (letter != 'f' || !type.IsFloating() || !std::isfinite(value.real())) return std::nullopt;
    const int places = precision.value_or(6);
    const Datum rounded = CastValue(value, type, Type::Decimal(kMaxDecimalPrecision, places), {});
    return Fixed(rounded.unscaled(), places, places, Rounding::kHalfUp, std::signbit(value.real()));
  }

  std::string Padded(std::string text) const {
    if (flags.contains(',')) text = WithCommas(std::move(text));
    const size_t count = std::max<int64_t>(width - static_cast<int64_t>(JavaLength(text)), 0);
    if (flags.contains('0')) return text.insert(text.starts_with('-') ? 1 : 0, count, '0');
    return text.insert(flags.contains('-') ? text.size() : 0, count, ' ');
  }
};

Datum FormatString(const Arguments& args) {
  if (args[0].null()) return {};
  std::string text;
  size_t next = 1;
  for (std::string_view rest = args[0].text(); !rest.empty();) {
    const std::string_view start = rest;
    if (!rest.starts_with('%') || rest.starts_with("%%")) {
      text += rest[0];
      rest.remove_prefix(rest[0] == '%' ? 2 : 1);
      continue;
    }
    rest.remove_prefix(1);
    // `%2$s` names its value.
    size_t index = 0;
    const char* after = std::from_chars(rest.begin(), rest.end(), index).ptr;
    if (index > 0 && after != rest.end() && *after == '$') {
      rest = {after + 1, rest.end()};
    } else {
      index = next++;
    }
    const Conversion conversion = Conversion::Take(rest);
    if (index >= args.size())
      throw Error(errc::kInvalidParameterValue, "the format needs more values than it is given");
    const auto digits =
        conversion.IsValid() ? conversion.Digits(args[index], args.type(index)) : std::nullopt;
    if (!digits) {
      throw Unsupported(Format("{} with this {}",
                               QuoteString(start.substr(0, start.size() - rest.size())),
                               TypeName(args.type(index))))
          .Hint(
              "Use %s, %d or %x for an integer, or %.2f for a double, with a width and the flags "
              "-0,");
    }
    text += conversion.Padded(*digits);
    CheckTextSize(text.size());
  }
  return {std::move(text)};
}

std::string InBase(uint64_t value, int64_t base) {
  std::array<char, 64> digits{};
  return ToUpper({digits.data(),
                  std::to_chars(digits.begin(), digits.end(), value, static_cast<int>(base)).ptr});
}

// Reads as many digits as there are. The result is unsigned unless its base is negative.
Datum ConvertBase(const Arguments& args) {
  std::string_view text = args[0].text();
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  const int64_t from = args[1].integer();
  const int64_t to = args[2].integer();
  if (text.empty() || from < 2 || from > 36 || std::abs(to) < 2 || std::abs(to) > 36) return {};
  const bool negative = text.starts_with('-');
  uint64_t value = 0;
  if (std::from_chars(text.begin() + (negative ? 1 : 0), text.end(), value, static_cast<int>(from))
          .ec == std::errc::result_out_of_range) {
    throw Error(errc::kArithmeticOverflow, "`conv` takes numbers of up to 64 bits");
  }
  const bool top_bit = value > INT64_MAX;
  if (to < 0) return {(negative || top_bit ? "-" : "") + InBase(top_bit ? -value : value, -to)};
  return {InBase(negative ? (top_bit ? UINT64_MAX : -value) : value, to)};
}

Datum PrintPicture(const Arguments& args) {
  return {NumberPicture(args[1].text()).Print(args[0].unscaled(), args.type(0).scale)};
}

ExprPtr ToChar(const Call& call) {
  const ExprPtr& value = call.args[0];
  if (IsDatetime(value->type)) return call.Bind("date_format", call.args);
  const Datum format = call.Constant(1);
  if (format.null()) return NullLiteral(Type::Of(kString));
  if (value->type.kind == kBinary) {
    const std::string name = ToLower(Trim(format.text()));
    if (name == "utf-8") return call.Bind("decode", {value, StringLiteral(name)});
    if (name == "hex" || name == "base64") return call.Bind(name, {value});
    throw Error(errc::kInvalidParameterValue, "bytes are printed as 'base64', 'hex' or 'utf-8'");
  }
  NumberPicture(format.text()).type();  // Throws if the format is invalid.
  return KernelCall(PrintPicture, {Cast(value, DecimalFor(value->type)), call.args[1]},
                    Type::Of(kString));
}

template <bool lenient>
Datum ReadPicture(const Arguments& args) {
  if (const auto unscaled = NumberPicture(args[1].text()).Read(args[0].text())) return {*unscaled};
  if (lenient) return {};
  throw Error(errc::kCastInvalidInput, Format("{} is not a number of the form {}",
                                              QuoteString(FirstCodePoints(args[0].text(), 100)),
                                              QuoteString(args[1].text())))
      .Hint("Use try_to_number to get NULL instead.");
}

template <bool lenient>
ExprPtr ToNumber(const Call& call) {
  const Datum format = call.Constant(1);
  if (format.null()) return NullLiteral(Type::Decimal(10, 0));
  return KernelCall(ReadPicture<lenient>, call.args, NumberPicture(format.text()).type());
}

constexpr Function kFunctions[] = {
    {"format_number", "numeric, integral -> string", FormatNumber},
    {"format_number", "numeric, string -> string", FormatNumberLike},
    {"to_char to_varchar", "any, string", ToChar},
    {"to_number", "string, string", ToNumber<false>},
    {"try_to_number", "string, string", ToNumber<true>},
    {"format_string printf", "string, any... -> string", FormatString, Trait::kTakesNulls},
    {"conv", "string, int, int -> string", ConvertBase},
    {"bin", "bigint -> string",
     [](const Arguments& args) { return Datum{InBase(args[0].integer(), 2)}; }},
};

}  // namespace

std::span<const Function> FormatFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
