#pragma once

#include <optional>
#include <string>
#include <string_view>

// URLs as java.net.URI reads them, by RFC 2396. That is stricter than browsers and libcurl are.
namespace sandur::analyzer {

bool IsUrl(std::string_view text);
// `part` is PROTOCOL, AUTHORITY, USERINFO, HOST, PATH, QUERY, FILE or REF. Nothing is decoded.
// Throws kInvalidParameterValue if the text is no URL.
std::optional<std::string> UrlPart(std::string_view text, std::string_view part);

}  // namespace sandur::analyzer
