#include "analyzer/library/java_regex.h"

#include <re2/re2.h>

#include <algorithm>
#include <array>
#include <map>
#include <memory>
#include <vector>

#include "analyzer/library/unicode.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

constexpr size_t kMaxCachedPatterns = 64;
constexpr int kMostGroups = 1000;
constexpr std::array<std::string_view, 5> kLineEnds = {"\n", "\r", "\u0085", "\u2028", "\u2029"};

Error Refused(const std::string& pattern, std::string_view reason) {
  return Error(errc::kInvalidParameterValue,
               Format("cannot use the pattern {}: {}", QuoteString(pattern), reason))
      .Hint(
          "Lookaround, backreferences, nested classes and flags other than a leading (?i) or (?s) "
          "are not supported.");
}

struct Compiled {
  std::unique_ptr<RE2> regex;
  // Each of these means something else to RE2 on some texts, which are then refused.
  bool has_dollar = false;
  bool ignores_case = false;
  bool depends_on_letters = false;
};

std::string TranslateEscape(const std::string& pattern, char letter, bool in_class) {
  if (letter == 's') return in_class ? R"(\s\x0B)" : R"([\s\x0B])";
  if (letter == 'S' && !in_class) return R"([^\s\x0B])";
  if (std::string_view("vQC").contains(letter) || (letter >= '0' && letter <= '9')) {
    throw Refused(pattern, Format("\\{} is not supported", letter));
  }
  return {'\\', letter};
}

Compiled Compile(const std::string& pattern) {
  Compiled compiled;
  std::string_view rest = pattern;
  std::string flags;
  for (const std::string_view known : {"(?i)", "(?s)", "(?is)", "(?si)"}) {
    if (rest.starts_with(known)) flags = known;
  }
  rest.remove_prefix(flags.size());
  // On a pattern in ASCII, the two fold alike but for the Kelvin sign and the long s.
  compiled.ignores_case = flags.contains('i');
  compiled.depends_on_letters =
      compiled.ignores_case && (CountCodePoints(rest) != rest.size() || rest.contains("\\p") ||
                                rest.contains("\\P") || rest.contains("\\x"));
  if (std::ranges::count(rest, '(') > kMostGroups)
    throw Error(errc::kLimitExceeded, Format("a pattern has more than {} groups", kMostGroups));
  std::string translated = flags;
  bool in_class = false;
  for (size_t i = 0; i < rest.size(); ++i) {
    const std::string_view here = rest.substr(i);
    if (here[0] == '\\' && here.size() > 1) {
      compiled.depends_on_letters |= here[1] == 'b' || here[1] == 'B';
      translated += TranslateEscape(pattern, rest[++i], in_class);
      continue;
    }
    if (in_class && (here[0] == '[' || here.starts_with("&&")))
      throw Refused(pattern, "it nests classes");
    if (!in_class && here.starts_with("(?") && !here.starts_with("(?:") &&
        !here.starts_with("(?<")) {
      throw Refused(pattern, "it has lookaround or flags");
    }
    if (!in_class && (here.starts_with("[]") || here.starts_with("[^]")))
      throw Refused(pattern, "a class starts with ]");
    in_class = here[0] == '[' || (in_class && here[0] != ']');
    compiled.has_dollar |= !in_class && here[0] == '$';
    const bool dot = !in_class && here[0] == '.' && !flags.contains('s');
    translated += dot ? R"([^\n\r\x{85}\x{2028}\x{2029}])" : here.substr(0, 1);
  }
  compiled.regex = std::make_unique<RE2>(translated, RE2::Quiet);
  if (!compiled.regex->ok()) throw Refused(pattern, compiled.regex->error());
  return compiled;
}

const Compiled& Cached(const std::string& pattern) {
  thread_local std::map<std::string, Compiled> cache;
  if (const auto found = cache.find(pattern); found != cache.end()) return found->second;
  if (cache.size() == kMaxCachedPatterns) cache.clear();
  return cache.emplace(pattern, Compile(pattern)).first->second;
}

}  // namespace

void ForEachMatch(std::string_view text, const std::string& pattern,
                  const std::function<bool(Groups)>& visit) {
  const Compiled& compiled = Cached(pattern);
  if (compiled.has_dollar &&
      std::ranges::any_of(kLineEnds, [&](auto end) { return text.ends_with(end); })) {
    throw Unsupported("`$` on a text that ends with a line break")
        .Hint("Write \\z for the very end.");
  }
  if ((compiled.depends_on_letters && CountCodePoints(text) != text.size()) ||
      (compiled.ignores_case && (text.contains("\u212A") || text.contains("\u017F")))) {
    throw Unsupported("(?i) or \\b on a text that is not ASCII").Hint("Match lower(text) instead.");
  }
  std::vector<std::string_view> groups(compiled.regex->NumberOfCapturingGroups() + 1);
  size_t from = 0;
  while (compiled.regex->Match(text, from, text.size(), RE2::UNANCHORED, groups.data(),
                               static_cast<int>(groups.size())) &&
         visit(groups)) {
    from = groups[0].end() - text.begin();
    if (!groups[0].empty()) continue;
    if (from == text.size()) return;
    from += CharacterBytes(text.substr(from));
  }
}

}  // namespace sandur::analyzer
