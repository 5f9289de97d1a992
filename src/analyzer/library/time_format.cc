#include "analyzer/library/time_format.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <span>

#include "analyzer/library/wall_clock.h"
#include "analyzer/numbers.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

using enum TypeKind;

constexpr auto kMonthNames =
    std::to_array<std::string_view>({"January", "February", "March", "April", "May", "June", "July",
                                     "August", "September", "October", "November", "December"});
constexpr auto kDayNames = std::to_array<std::string_view>(
    {"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"});
constexpr auto kHalves = std::to_array<std::string_view>({"AM", "PM"});

// A run of one letter, a bracket, or else text that stands for itself.
struct Token {
  char letter = 0;
  size_t count = 0;
  std::string text{};

  bool Is(std::string_view letters, size_t most) const {
    return letter != 0 && letters.contains(letter) && count <= most;
  }
  Error Refusal(std::string_view use, std::string_view known) const {
    return Unsupported(Format("`{}` in a pattern that {} a time", std::string(count, letter), use))
        .Hint(Format("Use {}, [optional parts] and 'quoted text'.", known));
  }
};

std::string TakeQuoted(std::string_view& rest) {
  if (rest.starts_with("''") && !rest.starts_with("'''")) {
    rest.remove_prefix(2);
    return "'";
  }
  std::string text;
  for (size_t at = 1; at < rest.size(); ++at) {
    const bool is_quote = rest[at] == '\'';
    if (is_quote) ++at;
    if (is_quote && !rest.substr(at).starts_with('\'')) {
      rest.remove_prefix(at);
      return text;
    }
    text += rest[at];
  }
  throw Unsupported("a datetime pattern with a quote that is not closed");
}

std::vector<Token> ReadPattern(std::string_view rest) {
  std::vector<Token> tokens;
  for (int depth = 0; !rest.empty();) {
    const char next = rest[0];
    size_t taken = 1;
    if (next == '\'') {
      tokens.push_back({.text = TakeQuoted(rest)});
      continue;
    }
    if (next == '[' || next == ']') {
      depth += next == '[' ? 1 : -1;
      if (depth < 0 || depth > kMaxNestingDepth)
        throw Unsupported("a datetime pattern whose brackets do not pair");
      tokens.push_back({next, 1});
    } else if (std::isalpha(static_cast<uint8_t>(next)) != 0 ||
               std::string_view("{}#").contains(next)) {
      taken = std::min(rest.find_first_not_of(next), rest.size());
      tokens.push_back({next, taken});
    } else {
      tokens.push_back({.text = {next}});
    }
    rest.remove_prefix(taken);
  }
  return tokens;
}

// Most calls give one pattern for every row.
const std::vector<Token>& TokensOf(std::string_view pattern) {
  thread_local std::string last;
  thread_local std::vector<Token> tokens;
  if (pattern != last) {
    tokens = ReadPattern(pattern);
    last = pattern;
  }
  return tokens;
}

std::string OffsetText(const Token& field, int64_t micros) {
  const int64_t seconds = std::abs(micros) / kMicrosPerSecond;
  const bool plain = field.letter == 'Z' && field.count < 5;
  const bool with_seconds = field.count > 3 && seconds % 60 != 0;
  if (micros == 0 && field.letter != 'x' && !plain) return "Z";
  std::string text = Format("{}{:02}", micros < 0 ? '-' : '+', seconds / 3600);
  const char* colon = !plain && (field.count == 3 || field.count == 5) ? ":" : "";
  if (plain || field.count > 1 || seconds / 60 % 60 != 0)
    text += Format("{}{:02}", colon, seconds / 60 % 60);
  return with_seconds ? Format("{}{}{:02}", text, colon, seconds % 60) : text;
}

std::string YearText(int64_t year, size_t count) {
  if (count == 2) return Format("{:02}", std::abs(year) % 100);
  const std::string digits = Format("{:0{}}", std::abs(year), count);
  return (year < 0 ? "-" : (count > 3 && digits.size() > count ? "+" : "")) + digits;
}

std::string FieldText(const Token& field, WallClock time) {
  const size_t count = field.count;
  const auto number = [&](int64_t value) { return Format("{:0{}}", value, count); };
  const auto name = [&](std::string_view text) {
    return std::string(count == 4 ? text : text.substr(0, 3));
  };
  if (field.Is("y", 6)) return YearText(time.year(), count);
  if (field.Is("ML", 2)) return number(time.month());
  if (field.Is("ML", 4)) return name(kMonthNames[time.month() - 1]);
  if (field.Is("d", 2)) return number(time.day());
  if (field.Is("D", 3)) return number(time.day_of_year());
  if (field.Is("Qq", 2)) return number(time.quarter());
  if (field.Is("Q", 3)) return Format("Q{}", time.quarter());
  if (field.Is("E", 4)) return name(kDayNames[time.weekday()]);
  if (field.Is("a", 1)) return std::string(kHalves[time.hour() / 12]);
  if (field.Is("H", 2)) return number(time.hour());
  if (field.Is("k", 2)) return number((time.hour() + 23) % 24 + 1);
  if (field.Is("h", 2)) return number((time.hour() + 11) % 12 + 1);
  if (field.Is("K", 2)) return number(time.hour() % 12);
  if (field.Is("m", 2)) return number(time.minute());
  if (field.Is("s", 2)) return number(time.second());
  if (field.Is("S", 9)) return Format("{:06}000", time.micros % kMicrosPerSecond).substr(0, count);
  throw field.Refusal("prints", "y, Q, M, d, D, E, a, H, k, h, K, m, s, S, X, x, Z, VV");
}

void CheckReadable(std::span<const Token> tokens) {
  std::string seen;
  for (const Token& field : tokens) {
    if (field.letter == 0 || field.Is("[]", 1)) continue;
    const bool known = field.Is("y", 6) || field.Is("ML", 4) || field.Is("dHkhKms", 2) ||
                       field.Is("DXxZ", 3) || field.Is("a", 1) || field.Is("S", 9);
    if (!known) throw field.Refusal("reads", "y, M, d, D, a, H, k, h, K, m, s, S, X, x, Z");
    seen += field.letter;
  }
  const auto count = [&](std::string_view letters) {
    return std::ranges::count_if(seen, [&](char letter) { return letters.contains(letter); });
  };
  const auto groups = {"y", "MLD", "dD", "HkhK", "Hka", "m", "s", "S", "XxZ"};
  if (std::ranges::any_of(groups, [&](const char* group) { return count(group) > 1; }))
    throw Unsupported("a pattern that reads a part of a time twice");
  if (count("a") > count("hK")) throw Unsupported("`a` without `h` in a pattern that reads a time");
}

// What has been read so far, and what remains. Copied to try an optional part.
class Reading {
 public:
  explicit Reading(std::string_view text) : rest_(text) {}

  // Takes tokens up to the bracket that closes them.
  bool Take(std::span<const Token>& tokens) {
    bool fits = true;
    while (!tokens.empty()) {
      const Token& token = tokens.front();
      tokens = tokens.subspan(1);
      if (token.letter == ']') break;
      if (token.letter == '[') {
        Reading attempt = *this;
        if (attempt.Take(tokens)) *this = attempt;
      } else {
        fits = fits && TakeField(token, tokens);
      }
    }
    return fits;
  }

  std::optional<WallClock> Finish() const {
    const int64_t year = Part('y', 1970);
    const auto within = [&](char letter, int64_t least, int64_t most) {
      return Part(letter, least) >= least && Part(letter, least) <= most;
    };
    if (!rest_.empty() || !within('y', -999'999'999, 999'999'999) || !within('M', 1, 12))
      return std::nullopt;
    const auto month = static_cast<int>(Part('M', 1));
    if (!within('d', 1, DaysInMonth(year, month)) || !within('D', 1, 337 + DaysInMonth(year, 2)) ||
        !within('H', 0, 23) || !within('k', 1, 24) || !within('h', 1, 12) || !within('K', 0, 11) ||
        !within('m', 0, 59) || !within('s', 0, 59)) {
      return std::nullopt;
    }
    const int64_t hour = Part('H') + Part('k') % 24 + Part('h') % 12 + Part('K') + 12 * Part('a');
    return WallClock{DaysFromDate({year, month, static_cast<int>(Part('d', 1))}) + Part('D', 1) - 1,
                     (hour * 3600 + Part('m') * 60 + Part('s')) * kMicrosPerSecond + Part('S')};
  }

  std::optional<int64_t> offset() const { return offset_; }

 private:
  static constexpr std::string_view kLetters = "yMdDaHkhKmsS";

  int64_t Part(char letter, int64_t otherwise = 0) const {
    return parts_[kLetters.find(letter)].value_or(otherwise);
  }
  void Set(char letter, int64_t value) {
    parts_[kLetters.find(letter == 'L' ? 'M' : letter)] = value;
  }

  size_t Digits() const { return std::min(rest_.find_first_not_of("0123456789"), rest_.size()); }

  std::string_view TakeBytes(size_t count) {
    const std::string_view taken = rest_.substr(0, count);
    rest_.remove_prefix(taken.size());
    return taken;
  }

  bool TakeText(std::string_view text) {
    if (!EqualsIgnoreCase(rest_.substr(0, text.size()), text)) return false;
    rest_.remove_prefix(text.size());
    return true;
  }

  static bool HasFixedWidth(const Token& field) {
    return (field.count == 2 && field.Is("yMLdHkhKms", 2)) ||
           (field.letter == 'D' && field.count == 3) || field.Is("S", 1);
  }

  bool TakeField(const Token& field, std::span<const Token> following) {
    if (field.letter == 0) return TakeText(field.text);
    if (field.Is("XxZ", 3)) return TakeOffset(field);
    if (field.letter == 'a') return TakeName('a', kHalves, 2, 0);
    if (field.Is("ML", 4) && field.count > 2)
      return TakeName('M', kMonthNames, field.count == 3 ? 3 : SIZE_MAX, 1);
    if (field.letter != 'S') return TakeNumber(field, following);
    const std::string digits(TakeBytes(std::min(Digits(), field.count)));
    Set('S', ParseInteger((digits + "000000").substr(0, 6)).value_or(0));
    return !digits.empty();
  }

  bool TakeName(char letter, std::span<const std::string_view> names, size_t length, int first) {
    const auto found = std::ranges::find_if(
        names, [&](std::string_view name) { return TakeText(name.substr(0, length)); });
    Set(letter, first + (found - names.begin()));
    return found != names.end();
  }

  // A number of no fixed width leaves digits for those of fixed width that touch it.
  bool TakeNumber(const Token& field, std::span<const Token> following) {
    const bool fixed = HasFixedWidth(field);
    const bool padded = field.letter == 'y' && field.count > 3;
    const bool minus = !fixed && field.letter == 'y' && TakeText("-");
    const bool plus = !minus && padded && TakeText("+");
    size_t left = 0;
    for (size_t i = 0; !fixed && i < following.size() && HasFixedWidth(following[i]); ++i)
      left += following[i].count;
    const size_t most = fixed ? field.count : (field.letter == 'D' && field.count == 2 ? 3 : 19);
    if (Digits() < field.count) return false;
    const size_t width = std::clamp(Digits() - std::min(left, Digits()), field.count, most);
    const std::optional<int64_t> number = ParseInteger(TakeBytes(width));
    if (!number || (minus && *number == 0) || (padded && !minus && plus != (width > field.count)))
      return false;
    Set(field.letter, (minus ? -*number : *number) + (fixed && field.letter == 'y' ? 2000 : 0));
    return true;
  }

  bool TakeOffset(const Token& field) {
    offset_ = 0;
    if (field.letter == 'X' && TakeText("Z")) return true;
    const bool minus = TakeText("-");
    if ((!minus && !TakeText("+")) || Digits() < 2) return false;
    int64_t minutes = 60 * ParseInteger(TakeBytes(2)).value_or(0);
    if (field.letter != 'Z' && field.count == 3 && !TakeText(":")) return false;
    if (Digits() >= 2 && rest_[0] < '6') {
      minutes += ParseInteger(TakeBytes(2)).value_or(0);
    } else if (field.letter == 'Z' || field.count > 1) {
      return false;
    }
    offset_ = (minus ? -minutes : minutes) * 60 * kMicrosPerSecond;
    return minutes <= int64_t{18} * 60;
  }

  std::string_view rest_;
  std::array<std::optional<int64_t>, kLetters.size()> parts_{};
  std::optional<int64_t> offset_;
};

}  // namespace

std::string FormatTime(int64_t value, const Type& type, std::string_view pattern,
                       const TimeZone& zone) {
  const WallClock time = WallClock::Of(value, type, zone);
  std::string text;
  for (const Token& token : TokensOf(pattern)) {
    const bool zoned = type.kind == kTimestamp;
    if (token.letter == 0 || token.Is("[]", 1)) {
      text += token.text;
    } else if (zoned && token.Is("XxZ", 5) && (token.letter != 'Z' || token.count != 4)) {
      text += OffsetText(token, static_cast<int64_t>(time.local() - value));
    } else if (zoned && ((token.letter == 'V' && token.count == 2 && zone.name().contains('/')) ||
                         ((token.Is("z", 3) || token.Is("V", 2)) && zone.name() == "UTC"))) {
      text += zone.name();
    } else {
      text += FieldText(token, time);
    }
  }
  return text;
}

std::optional<int64_t> ParseTime(std::string_view text, const Type& type, std::string_view pattern,
                                 const TimeZone& zone) {
  std::span<const Token> tokens = TokensOf(pattern);
  CheckReadable(tokens);
  Reading reading(text);
  const std::optional<WallClock> time = reading.Take(tokens) ? reading.Finish() : std::nullopt;
  if (!time) return std::nullopt;
  if (type.kind == kDate) return FitInteger(time->days, type);
  if (type.kind == kTimestamp && reading.offset())
    return FitInteger(time->local() - *reading.offset(), type);
  return FromWallClock(time->local(), type, zone);
}

}  // namespace sandur::analyzer
