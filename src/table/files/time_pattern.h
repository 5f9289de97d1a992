#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sandur::files {

// Throws kInvalidProperty unless `pattern` gives a whole date, in the part of Spark's datetime
// patterns that ToIsoTime knows: yyyy, yy, M to MMMM, d, H, h, a, m, s, S, X, Z and 'quoted text'.
void CheckTimePattern(std::string_view pattern);

// Rewrites text in that pattern as "2025-01-31" or "2025-01-31 08:00:00.5+01:00", which need not
// be a date that exists. Empty if the text does not fit.
std::optional<std::string> ToIsoTime(std::string_view text, std::string_view pattern);

}  // namespace sandur::files
