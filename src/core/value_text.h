#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.h"
#include "core/type.h"

namespace sandur {

// Spark's CAST(value AS STRING) for a value that is not nested; NULL gives "NULL".
std::string FormatValue(const Value& value, const Type& type, const TimeZone& zone = {});
// A Spark SQL literal of that value and type, with timestamps in UTC.
std::string FormatLiteral(const Value& value, const Type& type);

// Spark's ANSI CAST(text AS type) for a type that is not nested. Empty if the text is not such a
// value or is out of range. `zone` applies to a timestamp that names none.
std::optional<Value> ParseValue(std::string_view text, const Type& type, const TimeZone& zone = {});

// With exactly `scale` digits after the point, and no exponent.
std::string FormatDecimal(Int128 unscaled, int scale);

}  // namespace sandur
