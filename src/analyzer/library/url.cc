#include "analyzer/library/url.h"

#include <arpa/inet.h>
#include <utf8proc.h>

#include <algorithm>
#include <cctype>
#include <map>

#include "analyzer/library/unicode.h"
#include "core/text.h"
#include "sandur/error.h"

namespace sandur::analyzer {
namespace {

using Parts = std::map<std::string_view, std::string_view>;

constexpr std::string_view kAnywhere = ";/?:@&=+$,[]";

bool IsLetter(uint8_t c) { return std::isalpha(c) != 0; }
bool IsDigit(uint8_t c) { return std::isdigit(c) != 0; }
bool IsHex(uint8_t c) { return std::isxdigit(c) != 0; }

// Whether it holds only `marks` and what every part may: letters, digits, escapes and a few signs.
bool Holds(std::string_view text, std::string_view marks) {
  for (; !text.empty(); text.remove_prefix(CharacterBytes(text))) {
    const char c = text[0];
    if (static_cast<uint8_t>(c) >= 0x80) {
      const utf8proc_category_t category = utf8proc_category(CodePoint(text));
      if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) return false;
    } else if (c == '%') {
      if (text.size() < 3 || !IsHex(text[1]) || !IsHex(text[2])) return false;
    } else if (!IsLetter(c) && !IsDigit(c) && !marks.contains(c) &&
               !std::string_view("_-!.~'()*").contains(c)) {
      return false;
    }
  }
  return true;
}

bool IsHost(std::string_view host) {
  if (host.starts_with('[') && host.ends_with(']')) {
    in6_addr address{};
    const std::string plain(host.substr(1, std::min(host.find('%'), host.size() - 1) - 1));
    return inet_pton(AF_INET6, plain.c_str(), &address) == 1;
  }
  std::vector<std::string> labels = Split(host, '.');
  const auto is_byte = [](const std::string& label) {
    return std::ranges::all_of(label, IsDigit) && ParseInteger(label).value_or(256) < 256;
  };
  if (labels.size() == 4 && std::ranges::all_of(labels, is_byte)) return true;
  if (labels.size() > 1 && labels.back().empty()) labels.pop_back();
  const auto is_label = [](const std::string& label) {
    return !label.empty() && !label.starts_with('-') && !label.ends_with('-') &&
           std::ranges::all_of(label, [](char c) { return IsLetter(c) || IsDigit(c) || c == '-'; });
  };
  return !labels.empty() && std::ranges::all_of(labels, is_label) &&
         (labels.size() == 1 || IsLetter(labels.back()[0]));
}

// One that names no server, such as `a_b:80`, is valid but has neither host nor user.
bool ReadAuthority(std::string_view authority, Parts& parts) {
  parts["AUTHORITY"] = authority;
  const size_t at = authority.find('@');
  const std::string_view user = authority.substr(0, at == std::string_view::npos ? 0 : at);
  const std::string_view server = authority.substr(at + 1);
  const size_t colon = std::min(server.find(':', server.find(']') + 1), server.size());
  const std::string_view port = server.substr(std::min(colon + 1, server.size()));
  const bool valid_port = port.empty() || (std::ranges::all_of(port, IsDigit) &&
                                           ParseInteger(port).value_or(INT64_MAX) <= INT32_MAX);
  if (!Holds(user, ";:&=+$,") || !IsHost(server.substr(0, colon)) || !valid_port)
    return Holds(authority, "$,;:@&=+");
  if (at != std::string_view::npos) parts["USERINFO"] = user;
  parts["HOST"] = server.substr(0, colon);
  return true;
}

std::optional<Parts> ReadUrl(std::string_view rest) {
  Parts parts;
  bool valid = true;
  const auto cut_last = [&](char mark, std::string_view name) {
    const size_t at = rest.find(mark);
    if (at == std::string_view::npos) return;
    valid = Holds(parts[name] = rest.substr(at + 1), kAnywhere) && valid;
    rest = rest.substr(0, at);
  };
  cut_last('#', "REF");
  if (const size_t end = rest.find_first_of(":/?"); end < rest.size() && rest[end] == ':') {
    const std::string_view scheme = parts["PROTOCOL"] = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    valid = valid && !scheme.empty() && IsLetter(scheme[0]) && !rest.empty() &&
            std::ranges::all_of(scheme, [](char c) {
              return IsLetter(c) || IsDigit(c) || std::string_view("+-.").contains(c);
            });
    if (!rest.starts_with('/'))
      return valid && Holds(rest, kAnywhere) ? std::optional(parts) : std::nullopt;
  }
  if (rest == "//" && !parts.contains("REF")) return std::nullopt;
  parts["FILE"] = rest;
  cut_last('?', "QUERY");
  if (rest.starts_with("//")) {
    const size_t end = std::min(rest.find('/', 2), rest.size());
    valid = (end == 2 || ReadAuthority(rest.substr(2, end - 2), parts)) && valid;
    rest.remove_prefix(end);
    parts["FILE"].remove_prefix(end);
  }
  parts["PATH"] = rest;
  return valid && Holds(rest, ":@&=+$,;/") ? std::optional(parts) : std::nullopt;
}

}  // namespace

bool IsUrl(std::string_view text) { return ReadUrl(text).has_value(); }

std::optional<std::string> UrlPart(std::string_view text, std::string_view part) {
  const std::optional<Parts> parts = ReadUrl(text);
  if (!parts) {
    throw Error(errc::kInvalidParameterValue,
                Format("{} is not a URL", QuoteString(FirstCodePoints(text, 100))))
        .Hint("Use try_parse_url to get NULL instead.");
  }
  const auto found = parts->find(part);
  return found == parts->end() ? std::nullopt : std::optional<std::string>(found->second);
}

}  // namespace sandur::analyzer
