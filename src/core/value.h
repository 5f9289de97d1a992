#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <variant>

namespace sandur {

__extension__ using Int128 = __int128;

// One scalar, read in the light of a Type:
//   monostate  NULL
//   int64_t    integers; dates as days; times, timestamps and intervals in their type's unit
//   double     float (widened exactly) and double
//   Int128     a decimal, unscaled
//   string     string, binary and fixed as bytes; uuid as lower-case text
using Value = std::variant<std::monostate, bool, int64_t, double, Int128, std::string>;

inline bool IsNull(const Value& value) { return std::holds_alternative<std::monostate>(value); }
bool IsNaN(const Value& value);

// Spark's order for two values of one type: NULL first, bytes unsigned, -0.0 equal to 0.0, and NaN
// equal to itself and above every number.
std::weak_ordering Compare(const Value& a, const Value& b);

Int128 PowerOfTen(int exponent);
// The shortest big-endian two's complement form, and its inverse for 1 to 16 bytes.
std::string DecimalToBytes(Int128 unscaled);
Int128 DecimalFromBytes(std::string_view bytes);

}  // namespace sandur
