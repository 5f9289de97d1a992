#include "datafile/stored_keys.h"

#include <algorithm>

#include "core/uuid.h"
#include "datafile/leaf_conversion.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

// Whether different stored values read as different values, 0.0 and -0.0 and NaNs apart.
bool ReadsOneToOne(const LeafType& stored, const Type& type) {
  if (stored.calendar != Calendar::kProleptic) return false;
  switch (stored.annotation) {
    case Annotation::kTime:
    case Annotation::kTimestamp:
      return stored.physical == Physical::kInt64 && stored.unit == LeafType::ForWriting(type).unit;
    case Annotation::kDecimal:
      return stored.physical != Physical::kByteArray;
    case Annotation::kFloat16:
    case Annotation::kNull:
      return false;
    default:
      return stored.physical != Physical::kBoolean;
  }
}

// What the key would be stored as, if it can be stored at all.
std::string Encode(const Value& key, const Type& type, const LeafType& stored) {
  const auto width = static_cast<size_t>(stored.Width());
  if (const auto* integer = std::get_if<int64_t>(&key)) return BytesOf(*integer).substr(0, width);
  if (const auto* number = std::get_if<double>(&key))
    return width == sizeof(float) ? BytesOf(static_cast<float>(*number)) : BytesOf(*number);
  if (const auto* decimal = std::get_if<Int128>(&key)) {
    const Int128 unscaled = *decimal / PowerOfTen(std::max(type.scale - stored.scale, 0));
    if (stored.physical != Physical::kFixed) return BytesOf(unscaled).substr(0, width);
    const std::string shortest = DecimalToBytes(unscaled);
    // A longer value than this is no decimal, but a way to exhaust memory.
    constexpr size_t kLongestDecimal = 64;
    const size_t length = std::clamp(width, shortest.size(), kLongestDecimal);
    return std::string(length - shortest.size(), unscaled < 0 ? '\xFF' : '\0') + shortest;
  }
  const auto* bytes = std::get_if<std::string>(&key);
  if (bytes == nullptr) return {};
  const bool as_uuid = type.kind == TypeKind::kUuid ||
                       (type.kind == TypeKind::kString && stored.annotation == Annotation::kUuid);
  try {
    return as_uuid ? UuidToBytes(*bytes) : *bytes;
  } catch (const Error&) {
    return {};
  }
}

}  // namespace

std::optional<std::vector<std::string>> StoredKeys(const std::vector<Value>& keys, const Type& type,
                                                   const LeafType& stored) {
  if (!FindConversion(stored, type) || !ReadsOneToOne(stored, type)) return std::nullopt;
  std::vector<std::string> encoded;
  for (const Value& key : keys) {
    encoded.push_back(Encode(key, type, stored));
    // The reader has the last word on what the bytes mean.
    const std::optional<Value> read = DecodeBound(encoded.back(), stored, type);
    if (!read || std::is_neq(Compare(*read, key))) return std::nullopt;
    if (const auto* number = std::get_if<double>(&key); number != nullptr && *number == 0) {
      if (stored.IsFloating()) encoded.push_back(Encode(-*number, type, stored));
    }
  }
  std::ranges::sort(encoded);
  return encoded;
}

}  // namespace sandur::datafile
