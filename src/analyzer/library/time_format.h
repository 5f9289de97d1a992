#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.h"
#include "core/type.h"

// Spark's datetime patterns. Both functions take a date or either timestamp, and throw
// kUnsupportedFeature for a pattern that they cannot follow.
namespace sandur::analyzer {

std::string FormatTime(int64_t value, const Type& type, std::string_view pattern,
                       const TimeZone& zone);
// Empty if the text does not fit, or names no such time.
std::optional<int64_t> ParseTime(std::string_view text, const Type& type, std::string_view pattern,
                                 const TimeZone& zone);

}  // namespace sandur::analyzer
