#include "io/json_scanner.h"

#include <nlohmann/json.hpp>

#include "core/text.h"

namespace sandur {
namespace {

// Each gives the length of the value that `text` starts with, or zero if it has no end.

size_t StringLength(std::string_view text) {
  for (size_t i = 1; i < text.size(); ++i) {
    if (text[i] == '"') return i + 1;
    if (text[i] == '\\') ++i;
  }
  return 0;
}

size_t ContainerLength(std::string_view text) {
  size_t depth = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      const size_t length = StringLength(text.substr(i));
      if (length == 0) break;
      i += length - 1;
    } else if (c == '{' || c == '[') {
      ++depth;
    } else if ((c == '}' || c == ']') && --depth == 0) {
      return i + 1;
    }
  }
  return 0;
}

size_t WordLength(std::string_view text) {
  for (size_t i = 0; i < text.size(); ++i) {
    if (text[i] == ',' || text[i] == '}' || text[i] == ']' || text[i] <= ' ') return i;
  }
  return 0;
}

size_t ValueLength(std::string_view text) {
  if (text.starts_with('"')) return StringLength(text);
  return text.starts_with('{') || text.starts_with('[') ? ContainerLength(text) : WordLength(text);
}

}  // namespace

std::string_view JsonScanner::Value() {
  const size_t length = ValueLength(Rest());
  const std::string_view value = rest_.substr(0, length);
  length > 0 ? rest_.remove_prefix(length) : Fail();
  return value;
}

std::optional<std::string> UnquoteJson(std::string_view quoted) {
  if (quoted.size() >= 2 && !quoted.contains('\\') && IsValidUtf8(quoted))
    return std::string(quoted.substr(1, quoted.size() - 2));
  const auto json = nlohmann::json::parse(quoted, nullptr, /*allow_exceptions=*/false);
  return json.is_string() ? std::optional(json.get<std::string>()) : std::nullopt;
}

}  // namespace sandur
