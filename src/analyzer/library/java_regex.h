#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

namespace sandur::analyzer {

// The whole match, then each group; a group that took no part has no data.
using Groups = std::span<const std::string_view>;

// Calls `visit` for each match of a Java regular expression, as Matcher.find gives them, until it
// returns false. Throws where RE2, which runs in linear time, cannot give Java's answer.
void ForEachMatch(std::string_view text, const std::string& pattern,
                  const std::function<bool(Groups)>& visit);

}  // namespace sandur::analyzer
