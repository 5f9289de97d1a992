#include "table/files/time_pattern.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::files {
namespace {

constexpr std::string_view kLetters = "yMdHhamsSXZ";
constexpr std::array<std::string_view, 12> kMonths = {
    "january", "february", "march",     "april",   "may",      "june",
    "july",    "august",   "september", "october", "november", "december"};

bool IsLetter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }

std::string_view TakeWhile(std::string_view& text, bool (*wanted)(char), size_t most = SIZE_MAX) {
  const size_t length = std::ranges::find_if_not(text, wanted) - text.begin();
  const std::string_view taken = text.substr(0, std::min(length, most));
  text.remove_prefix(taken.size());
  return taken;
}

// A run of one letter, or else text that stands for itself.
struct Token {
  std::string_view text;
  bool is_field = false;
};

Token TakeToken(std::string_view& pattern) {
  if (pattern.starts_with('\'')) {
    const std::string_view quoted = pattern.substr(1, pattern.find('\'', 1) - 1);
    pattern.remove_prefix(std::min(pattern.size(), quoted.size() + 2));
    return {.text = quoted};
  }
  const bool is_field = IsLetter(pattern[0]);
  const std::string_view text =
      pattern.substr(0, is_field ? pattern.find_first_not_of(pattern[0]) : 1);
  pattern.remove_prefix(text.size());
  return {.text = text, .is_field = is_field};
}

struct Parts {
  // By pattern letter; `a` is 0 or 12.
  std::map<char, int64_t> numbers;
  std::string_view fraction;
  std::string_view zone;

  bool Take(std::string_view field, std::string_view& text) {
    const char letter = field[0];
    if (letter == 'S') {
      fraction = TakeWhile(text, IsDigit, field.size());
      return !fraction.empty();
    }
    if (letter == 'X' || letter == 'Z') {
      zone = TakeWhile(text, [](char c) { return std::string_view("Z+-:0123456789").contains(c); });
      return !zone.empty() && !IsDigit(zone[0]);
    }
    if (letter == 'a' || (letter == 'M' && field.size() > 2)) {
      return TakeWord(letter, ToLower(TakeWhile(text, IsLetter)));
    }
    const std::string_view digits = TakeWhile(text, IsDigit, std::max<size_t>(field.size(), 2));
    numbers[letter] = ParseInteger(digits).value_or(0) + (field == "yy" ? 2000 : 0);
    return digits.size() >= field.size();
  }

  bool TakeWord(char letter, const std::string& word) {
    if (letter == 'a') {
      numbers['a'] = word == "pm" ? 12 : 0;
      return word == "am" || word == "pm";
    }
    const auto* month = std::ranges::find_if(
        kMonths, [&](std::string_view name) { return word == name || word == name.substr(0, 3); });
    numbers['M'] = month - kMonths.begin() + 1;
    return month != kMonths.end();
  }
};

}  // namespace

void CheckTimePattern(std::string_view pattern) {
  std::string seen;
  bool valid = true;
  for (std::string_view rest = pattern; !rest.empty();) {
    const auto [text, is_field] = TakeToken(rest);
    if (!is_field) {
      valid = valid && text != "[";
      continue;
    }
    valid = valid && kLetters.contains(text[0]) && !seen.contains(text[0]) &&
            (text[0] != 'y' || text == "yy" || text == "yyyy");
    seen += text[0];
  }
  const bool whole_date = seen.contains('y') && seen.contains('M') && seen.contains('d');
  if (valid && whole_date && seen.contains('h') == seen.contains('a')) return;
  throw Error(errc::kInvalidProperty, Format("cannot read by the pattern {}", QuoteString(pattern)))
      .Hint(
          "It needs yyyy or yy, M (the month; m is the minute) and d, and may have H, h with a, "
          "m, s, S, X and 'quoted text'.");
}

std::optional<std::string> ToIsoTime(std::string_view text, std::string_view pattern) {
  Parts parts;
  while (!pattern.empty()) {
    const Token token = TakeToken(pattern);
    if (token.is_field ? !parts.Take(token.text, text) : !text.starts_with(token.text)) return {};
    if (!token.is_field) text.remove_prefix(token.text.size());
  }
  std::map<char, int64_t>& n = parts.numbers;
  if (!text.empty() || (n.contains('h') && (n['h'] < 1 || n['h'] > 12))) return {};
  if (n.contains('h')) n['H'] = n['h'] % 12 + n['a'];
  std::string date = Format("{:04}-{:02}-{:02}", n['y'], n['M'], n['d']);
  if (!n.contains('H') && parts.zone.empty()) return date;
  return Format("{} {:02}:{:02}:{:02}.{}0{}", date, n['H'], n['m'], n['s'], parts.fraction,
                parts.zone);
}

}  // namespace sandur::files
