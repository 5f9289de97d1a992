#include <bit>
#include <functional>
#include <limits>

#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

template <typename Operation>
Datum Bitwise(const Arguments& args) {
  return {Operation()(args[0].integer(), args[1].integer())};
}

template <typename Operation>
ExprPtr BindBitwise(const Call& call) {
  const Exprs args = Unify(call.args, "the operands");
  return KernelCall(Bitwise<Operation>, args, args[0]->type);
}

enum class Shift : uint8_t { kLeft, kRight, kRightUnsigned };

template <Shift shift, typename Signed>
Datum Shifted(const Arguments& args) {
  const auto value = static_cast<Signed>(args[0].integer());
  const auto bits = static_cast<std::make_unsigned_t<Signed>>(value);
  const auto count = args[1].integer() & std::numeric_limits<Signed>::digits;
  if (shift == Shift::kRight) return {int64_t{value >> count}};
  return {int64_t{static_cast<Signed>(shift == Shift::kLeft ? bits << count : bits >> count)}};
}

Datum CountBits(const Arguments& args) {
  if (args.type(0).kind == TypeKind::kBoolean) return {int64_t{args[0].flag() ? 1 : 0}};
  return {int64_t{std::popcount(static_cast<uint64_t>(args[0].integer()))}};
}

Datum BitAt(const Arguments& args) {
  const int64_t position = args[1].integer();
  if (position < 0 || position >= IntegerBits(args.type(0))) {
    throw Error(errc::kInvalidParameterValue,
                Format("{} has no bit {}", TypeName(args.type(0)), position));
  }
  return {args[0].integer() >> position & 1};
}

constexpr int64_t kBitmapBits = 32'768;

Datum BitmapBucket(const Arguments& args) {
  const int64_t value = args[0].integer();
  return {value > 0 ? 1 + (value - 1) / kBitmapBits : value / kBitmapBits};
}

Datum BitmapPosition(const Arguments& args) {
  const int64_t value = args[0].integer();
  return {value > 0 ? (value - 1) % kBitmapBits : -(value % kBitmapBits)};
}

Datum BitmapCount(const Arguments& args) {
  int64_t count = 0;
  for (const char byte : args[0].text()) count += std::popcount(static_cast<uint8_t>(byte));
  return {count};
}

constexpr Function kFunctions[] = {
    {"&", "integral, integral", BindBitwise<std::bit_and<>>},
    {"|", "integral, integral", BindBitwise<std::bit_or<>>},
    {"^", "integral, integral", BindBitwise<std::bit_xor<>>},
    {"~", "integral -> first", [](const Arguments& args) { return Datum{~args[0].integer()}; }},
    {"shiftleft", "int, int -> int", Shifted<Shift::kLeft, int32_t>},
    {"shiftleft", "bigint, int -> bigint", Shifted<Shift::kLeft, int64_t>},
    {"shiftright", "int, int -> int", Shifted<Shift::kRight, int32_t>},
    {"shiftright", "bigint, int -> bigint", Shifted<Shift::kRight, int64_t>},
    {"shiftrightunsigned", "int, int -> int", Shifted<Shift::kRightUnsigned, int32_t>},
    {"shiftrightunsigned", "bigint, int -> bigint", Shifted<Shift::kRightUnsigned, int64_t>},
    {"bit_count", "integral -> int", CountBits},
    {"bit_count", "boolean -> int", CountBits},
    {"bit_get getbit", "integral, int -> tinyint", BitAt},
    {"bitmap_bucket_number", "bigint -> bigint", BitmapBucket},
    {"bitmap_bit_position", "bigint -> bigint", BitmapPosition},
    {"bitmap_count", "binary -> bigint", BitmapCount},
};

}  // namespace

std::span<const Function> BitFunctions() { return kFunctions; }

}  // namespace sandur::analyzer
