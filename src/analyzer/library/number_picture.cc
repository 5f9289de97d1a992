#include "analyzer/library/number_picture.h"

#include <algorithm>
#include <cctype>

#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

bool Take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

std::string_view TakeAll(std::string_view& text, std::string_view characters) {
  const std::string_view taken = text.substr(0, text.find_first_not_of(characters));
  text.remove_prefix(taken.size());
  return taken;
}

char TakeSign(std::string_view& format) {
  if (Take(format, "S")) return 'S';
  return Take(format, "MI") ? 'M' : '\0';
}

// A sign stays next to the digits, so padding goes on its other side.
void AppendSign(char sign, std::string& text) {
  text.insert(text.find_last_not_of(' ') + 1, 1, sign);
}
void AppendPadding(std::string& text) { text.insert(text.find_last_not_of("+-<") + 1, 1, ' '); }

void BlankLonePoint(std::string& text) {
  const size_t point = text.find('.');
  if (point != std::string::npos && (point + 1 == text.size() || text[point + 1] == ' '))
    text[point] = ' ';
}

void PrintSign(char kind, bool negative, std::string& text) {
  if (kind == 0) return;
  if (kind != 'M' || negative) BlankLonePoint(text);
  if (negative) {
    AppendSign(kind == 'P' ? '>' : '-', text);
  } else if (kind == 'S') {
    AppendSign('+', text);
  } else {
    text += kind == 'P' ? "  " : " ";
  }
}

}  // namespace

NumberPicture::NumberPicture(std::string_view format) {
  std::string plain = ToUpper(format);
  std::ranges::replace(plain, 'G', ',');
  std::ranges::replace(plain, 'D', '.');
  std::string_view rest = plain;
  leading_sign_ = TakeSign(rest);
  dollar_ = Take(rest, "$");
  if (const std::string_view whole = TakeAll(rest, "09,"); !whole.empty())
    whole_ = Split(whole, ',');
  for (const std::string& group : whole_) whole_digits_ += group.size();
  point_ = Take(rest, ".");
  places_ = TakeAll(rest, "09").size();
  trailing_sign_ = Take(rest, "PR") ? 'P' : TakeSign(rest);
  if (!rest.empty() || whole_digits_ + places_ == 0 || std::ranges::contains(whole_, "") ||
      (leading_sign_ != 0 && leading_sign_ == trailing_sign_)) {
    throw Error(errc::kInvalidParameterValue, QuoteString(format) + " is not a number format")
        .Hint(
            "Write, in this order: S or MI, $, digits 0 and 9 with commas, a point, more digits, "
            "and S, MI or PR.");
  }
}

Type NumberPicture::type() const {
  if (whole_digits_ + places_ > kMaxDecimalPrecision)
    throw Error(errc::kInvalidParameterValue, "a number format has at most 38 digits");
  return Type::Decimal(static_cast<int>(whole_digits_ + places_), static_cast<int>(places_));
}

// Groups are matched from the right, and spaces among them are passed over.
bool NumberPicture::TakeDigits(const Groups& groups, bool whole, std::string_view& text,
                               std::string& digits) {
  if (groups.empty()) return true;
  std::string taken(TakeAll(text, "0123456789, \t\n\v\f\r"));
  std::erase_if(taken, [](uint8_t c) { return std::isspace(c) != 0; });
  Groups found = Split(taken, ',');
  if (found.size() > groups.size()) return false;
  found.insert(found.begin(), groups.size() - found.size(), "");
  for (size_t i = 0; i < groups.size(); ++i) {
    const bool exact = whole && groups[i].starts_with('0');
    if (exact ? found[i].size() != groups[i].size() : found[i].size() > groups[i].size())
      return false;
    digits += found[i];
  }
  return true;
}

std::optional<Int128> NumberPicture::Read(std::string_view text) const {
  bool negative = false;
  const auto take_sign = [&](char kind) {
    if (kind == 'S' && Take(text, "+")) return;
    if ((kind == 'S' || kind == 'M') && Take(text, "-")) negative = !negative;
  };
  const bool opened = trailing_sign_ == 'P' && Take(text, "<");
  take_sign(leading_sign_);
  std::string whole;
  std::string fraction;
  if ((dollar_ && !Take(text, "$")) || !TakeDigits(whole_, true, text, whole)) return std::nullopt;
  // Without a point to part them, Spark reads the places as more of the whole number.
  const bool parted = point_ && Take(text, ".");
  if (places_ > 0 &&
      !TakeDigits({std::string(places_, '9')}, false, text, parted ? fraction : whole)) {
    return std::nullopt;
  }
  take_sign(trailing_sign_);
  if ((opened && !Take(text, ">")) || !text.empty() || (whole.empty() && fraction.empty()))
    return std::nullopt;
  const auto value =
      ParseValue(Format("{}{}.{}", negative != opened ? "-" : "", whole, fraction), type());
  if (value) return std::get<Int128>(*value);
  throw Error(errc::kNumericValueOutOfRange, Format("{} does not fit {}", whole, ToString(type())));
}

void NumberPicture::PrintWhole(std::string_view digits, std::string& text) const {
  for (const std::string& group : whole_) {
    if (&group != whole_.data() && !text.empty() && std::isdigit(text.back()) != 0) {
      text += ',';
    } else if (&group != whole_.data()) {
      AppendPadding(text);
    }
    for (const char digit : digits.substr(0, group.size())) {
      if (digit == ' ' && !group.starts_with('0')) {
        AppendPadding(text);
      } else {
        text += digit == ' ' ? '0' : digit;
      }
    }
    digits.remove_prefix(group.size());
  }
}

std::string NumberPicture::Print(Int128 unscaled, int scale) const {
  const bool negative = unscaled < 0;
  const std::string plain = FormatDecimal(negative ? -unscaled : unscaled, scale);
  std::string whole = plain.substr(0, plain.find('.'));
  std::string fraction = plain.substr(plain.size() - scale);
  whole.erase(0, whole.find_first_not_of('0'));
  fraction.erase(fraction.find_last_not_of('0') + 1);
  if (whole.size() > whole_digits_ || fraction.size() > places_) {
    whole.assign(whole_digits_, '#');
    fraction.assign(places_, '#');
  }
  whole.insert(0, whole_digits_ - whole.size(), ' ');
  fraction.resize(places_, '0');

  std::string text = trailing_sign_ == 'P' && negative ? "<" : "";
  PrintSign(leading_sign_, negative, text);
  if (dollar_) text += '$';
  PrintWhole(whole, text);
  if (point_ && text.ends_with(' ')) text.back() = '0';
  if (point_) text += '.' + fraction;
  PrintSign(trailing_sign_, negative, text);
  BlankLonePoint(text);
  return text;
}

}  // namespace sandur::analyzer
