#include "core/value.h"

#include <cmath>

#include "sandur/error.h"

namespace sandur {
namespace {

__extension__ using UInt128 = unsigned __int128;

}  // namespace

bool IsNaN(const Value& value) {
  const double* number = std::get_if<double>(&value);
  return number != nullptr && std::isnan(*number);
}

std::weak_ordering Compare(const Value& a, const Value& b) {
  if (IsNull(a) || IsNull(b)) return IsNull(b) <=> IsNull(a);
  // An order between different types would silently prune the wrong files.
  if (a.index() != b.index()) throw Error(errc::kInternalError, "compared values of two types");
  if (IsNaN(a) || IsNaN(b)) return IsNaN(a) <=> IsNaN(b);
  const std::partial_ordering order = a <=> b;
  if (order == 0) return std::weak_ordering::equivalent;
  return order < 0 ? std::weak_ordering::less : std::weak_ordering::greater;
}

Int128 PowerOfTen(int exponent) {
  Int128 power = 1;
  for (int i = 0; i < exponent; ++i) power *= 10;
  return power;
}

std::string DecimalToBytes(Int128 unscaled) {
  int length = 1;
  while (length < 16 && (unscaled >> (8 * length - 1)) != (unscaled < 0 ? -1 : 0)) ++length;
  std::string bytes;
  for (int i = length - 1; i >= 0; --i) bytes += static_cast<char>(unscaled >> (8 * i));
  return bytes;
}

Int128 DecimalFromBytes(std::string_view bytes) {
  UInt128 bits = !bytes.empty() && static_cast<signed char>(bytes.front()) < 0 ? ~UInt128{0} : 0;
  for (const char byte : bytes) bits = bits << 8 | static_cast<unsigned char>(byte);
  return static_cast<Int128>(bits);
}

}  // namespace sandur
