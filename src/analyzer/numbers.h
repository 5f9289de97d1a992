#pragma once

#include <cstdint>

#include "core/type.h"
#include "sandur/error.h"

// Exact arithmetic for kernels.
namespace sandur::analyzer {

// Holds a decimal scaled up by twice the largest precision.
__extension__ using Wide = _BitInt(384);

enum class Rounding : uint8_t { kHalfUp, kHalfEven, kDown, kFloor, kCeiling };

Wide Divide(Wide dividend, Wide divisor, Rounding rounding);
// The unscaled value at another scale, which may be negative.
Wide Rescale(Wide unscaled, int from_scale, int to_scale, Rounding rounding = Rounding::kHalfUp);
// Rounds half up to the scale of `decimal`. Throws kNumericValueOutOfRange if it does not fit.
Int128 FitDecimal(Wide unscaled, int scale, const Type& decimal);
// The nearest double.
double DecimalToDouble(Int128 unscaled, int scale);
// Spark rounds what it negates to this many digits.
inline constexpr int kNegatedDigits = 34;
// Throws rather than lose digits as Spark does.
Int128 NegateDecimal(Int128 unscaled);
// As Java's BigDecimal prints it: unlike CAST, with an exponent below 1e-6.
std::string JavaDecimalText(Int128 unscaled, int scale);
// The decimal that a function which takes only decimals casts its argument to.
Type DecimalFor(const Type& argument);

// For an integral, date, timestamp or interval type.
bool FitsInteger(Int128 value, const Type& type);
// Throws kArithmeticOverflow unless it fits.
int64_t FitInteger(Int128 value, const Type& type);

Error DivideByZero();

}  // namespace sandur::analyzer
