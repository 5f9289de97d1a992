#pragma once

#include <cstdint>
#include <format>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace sandur {

std::string FormatErased(std::string_view format, std::format_args args);

// std::format, compiled once instead of in every file that builds a message.
template <typename... Args>
std::string Format(std::format_string<const Args&...> format, const Args&... args) {
  return FormatErased(format.get(), std::make_format_args(args...));
}

// ASCII only: for keywords and settings.
std::string ToLower(std::string_view text);
std::string ToUpper(std::string_view text);
// Unicode lower case: the key under which names compare.
std::string FoldCase(std::string_view name);
bool EqualsIgnoreCase(std::string_view a, std::string_view b);

std::string_view Trim(std::string_view text);
std::vector<std::string> Split(std::string_view text, char separator);
std::string Join(const std::vector<std::string>& parts, std::string_view separator);
// The whole text must be a decimal integer.
std::optional<int64_t> ParseInteger(std::string_view text);

bool IsValidUtf8(std::string_view text);
size_t CountCodePoints(std::string_view text);
std::string_view FirstCodePoints(std::string_view text, size_t count);
// The shortest text of at most `count` code points that is at least `text`, if there is one.
std::optional<std::string> TruncateUpperBound(std::string_view text, size_t count);
// Terminal cells, with wide characters as two.
size_t DisplayWidth(std::string_view text);
// Shows control characters and invalid UTF-8 as backslash escapes, so data cannot steer a terminal.
std::string EscapeControl(std::string_view text);

// A name as Spark SQL spells it: back-quoted only when it has to be.
std::string QuoteName(std::string_view name);
std::string QuotePath(const std::vector<std::string>& parts);
// A Spark SQL string literal.
std::string QuoteString(std::string_view text);

// Up to three candidates that `name` could be a misspelling of, closest first.
std::vector<std::string> ClosestNames(std::string_view name,
                                      const std::vector<std::string>& candidates);

}  // namespace sandur
