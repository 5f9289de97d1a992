#include "core/text.h"

#include <utf8proc.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <numeric>

namespace sandur {
namespace {

constexpr int32_t kInvalid = -1;

// Takes the first code point off `text`, or one byte if it is not valid UTF-8.
int32_t TakeCodePoint(std::string_view& text) {
  int32_t code_point = kInvalid;
  const auto length = utf8proc_iterate(reinterpret_cast<const uint8_t*>(text.data()),
                                       static_cast<utf8proc_ssize_t>(text.size()), &code_point);
  text.remove_prefix(length > 0 ? length : 1);
  return length > 0 ? code_point : kInvalid;
}

std::string Encode(int32_t code_point) {
  std::array<uint8_t, 4> bytes{};
  const auto length = utf8proc_encode_char(code_point, bytes.data());
  return {bytes.begin(), bytes.begin() + length};
}

bool IsAscii(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return static_cast<unsigned char>(c) < 0x80; });
}
char LowerAscii(char c) { return c >= 'A' && c <= 'Z' ? static_cast<char>(c + 32) : c; }
char UpperAscii(char c) { return c >= 'a' && c <= 'z' ? static_cast<char>(c - 32) : c; }
bool IsDigit(char c) { return c >= '0' && c <= '9'; }
bool IsWordByte(char c) {
  return IsDigit(c) || c == '_' || (LowerAscii(c) >= 'a' && LowerAscii(c) <= 'z');
}
bool StartsCodePoint(char c) { return (static_cast<unsigned char>(c) & 0xC0) != 0x80; }

// Insertions, deletions, substitutions and swaps of neighbours.
size_t EditDistance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    std::swap(before, above);
    std::swap(above, row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      row[j] =
          std::min({above[j] + 1, row[j - 1] + 1, above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row.back();
}

}  // namespace

std::string FormatErased(std::string_view format, std::format_args args) {
  return std::vformat(format, args);
}

std::string ToLower(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), LowerAscii);
  return result;
}

std::string ToUpper(std::string_view text) {
  std::string result(text);
  std::ranges::transform(result, result.begin(), UpperAscii);
  return result;
}

std::string FoldCase(std::string_view name) {
  if (IsAscii(name)) return ToLower(name);
  std::string folded;
  while (!name.empty()) {
    const char first = name.front();
    const int32_t code_point = TakeCodePoint(name);
    folded += code_point == kInvalid ? std::string(1, first) : Encode(utf8proc_tolower(code_point));
  }
  return folded;
}

bool EqualsIgnoreCase(std::string_view a, std::string_view b) {
  // The names of a wide table mostly differ at their ends.
  if (!a.empty() && !b.empty() && ((a.back() | b.back()) & 0x80) == 0 &&
      LowerAscii(a.back()) != LowerAscii(b.back())) {
    return false;
  }
  if (std::ranges::equal(a, b, {}, LowerAscii, LowerAscii)) return true;
  return !(IsAscii(a) && IsAscii(b)) && FoldCase(a) == FoldCase(b);
}

std::string_view Trim(std::string_view text) {
  constexpr std::string_view kSpace = " \t\r\n\f\v";
  const size_t begin = text.find_first_not_of(kSpace);
  if (begin == std::string_view::npos) return {};
  return text.substr(begin, text.find_last_not_of(kSpace) - begin + 1);
}

std::vector<std::string> Split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t end = text.find(separator); end != std::string_view::npos;
       end = text.find(separator)) {
    parts.emplace_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.emplace_back(text);
  return parts;
}

std::string Join(const std::vector<std::string>& parts, std::string_view separator) {
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) text += separator;
    text += parts[i];
  }
  return text;
}

std::optional<int64_t> ParseInteger(std::string_view text) {
  if (text.size() > 1 && text[0] == '+' && IsDigit(text[1])) text.remove_prefix(1);
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  if (error != std::errc() || end != text.end()) return std::nullopt;
  return value;
}

bool IsValidUtf8(std::string_view text) {
  if (IsAscii(text)) return true;
  while (!text.empty()) {
    if (TakeCodePoint(text) == kInvalid) return false;
  }
  return true;
}

size_t CountCodePoints(std::string_view text) {
  return std::ranges::count_if(text, StartsCodePoint);
}

std::string_view FirstCodePoints(std::string_view text, size_t count) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (StartsCodePoint(text[i]) && count-- == 0) return text.substr(0, i);
  }
  return text;
}

std::optional<std::string> TruncateUpperBound(std::string_view text, size_t count) {
  std::string_view prefix = FirstCodePoints(text, count);
  if (prefix.size() == text.size()) return std::string(text);
  if (!IsValidUtf8(prefix)) return std::nullopt;
  while (!prefix.empty()) {
    size_t start = prefix.size() - 1;
    while (!StartsCodePoint(prefix[start])) --start;
    std::string_view last = prefix.substr(start);
    prefix = prefix.substr(0, start);
    int32_t next = TakeCodePoint(last) + 1;
    if (next == 0xD800) next = 0xE000;  // Surrogates are not characters.
    if (next <= 0x10FFFF) return std::string(prefix) + Encode(next);
  }
  return std::nullopt;
}

size_t DisplayWidth(std::string_view text) {
  if (IsAscii(text)) return text.size();
  size_t width = 0;
  while (!text.empty()) {
    const int32_t code_point = TakeCodePoint(text);
    width += code_point == kInvalid ? 1 : utf8proc_charwidth(code_point);
  }
  return width;
}

std::string EscapeControl(std::string_view text) {
  std::string escaped;
  while (!text.empty()) {
    const std::string_view before = text;
    const int32_t c = TakeCodePoint(text);
    const bool reorders_text = (c >= 0x202A && c <= 0x202E) || (c >= 0x2066 && c <= 0x2069);
    if (c == '\n' || c == '\r' || c == '\t') {
      escaped += c == '\n' ? "\\n" : c == '\r' ? "\\r" : "\\t";
    } else if (c < 0x20 || c == 0x7F) {
      escaped += Format("\\x{:02x}", static_cast<unsigned char>(before.front()));
    } else if ((c >= 0x80 && c < 0xA0) || reorders_text) {
      escaped += Format("\\u{:04x}", c);
    } else {
      escaped += before.substr(0, before.size() - text.size());
    }
  }
  return escaped;
}

std::string QuoteName(std::string_view name) {
  if (!name.empty() && !IsDigit(name.front()) && std::ranges::all_of(name, IsWordByte)) {
    return std::string(name);
  }
  return "`" + Join(Split(name, '`'), "``") + "`";
}

std::string QuotePath(const std::vector<std::string>& parts) {
  std::vector<std::string> quoted(parts.size());
  std::ranges::transform(parts, quoted.begin(), QuoteName);
  return Join(quoted, ".");
}

std::string QuoteString(std::string_view text) {
  std::string quoted = "'";
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\'' || c == '\\') {
      quoted += {'\\', c};
    } else if (c == '\n') {
      quoted += "\\n";
    } else if (static_cast<unsigned char>(c) < 0x20 || text.substr(i).starts_with("${")) {
      // A bare ${ would be taken for a variable when the text is run.
      quoted += Format("\\u{:04X}", static_cast<int>(c));
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

std::vector<std::string> ClosestNames(std::string_view name,
                                      const std::vector<std::string>& candidates) {
  constexpr size_t kLongestCompared = 128;
  constexpr size_t kMostSuggestions = 3;
  const std::string wanted = FoldCase(name.substr(0, kLongestCompared));
  const size_t tolerance = std::max<size_t>(1, (wanted.size() + 1) / 3);
  std::vector<std::pair<size_t, std::string>> ranked;
  for (const std::string& candidate : candidates) {
    const std::string folded = FoldCase(std::string_view(candidate).substr(0, kLongestCompared));
    const size_t distance = EditDistance(wanted, folded);
    if (distance <= tolerance || (wanted.size() >= 3 && folded.contains(wanted))) {
      ranked.emplace_back(distance, candidate);
    }
  }
  std::ranges::sort(ranked);
  std::vector<std::string> closest;
  for (const auto& [distance, candidate] : ranked) {
    if (closest.size() == kMostSuggestions || distance > ranked.front().first + 1) break;
    if (closest.empty() || closest.back() != candidate) closest.push_back(candidate);
  }
  return closest;
}

}  // namespace sandur
