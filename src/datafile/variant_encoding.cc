#include "datafile/variant_encoding.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "core/text.h"
#include "core/uuid.h"
#include "sandur/error.h"

namespace sandur::datafile::variant {
namespace {

// The low two bits of a value's first byte. The rest of it holds details.
enum class Basic : uint8_t { kPrimitive, kShortString, kObject, kArray };

enum class Primitive : uint8_t {
  kNull,
  kTrue,
  kFalse,
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kDouble,
  kDecimal4,
  kDecimal8,
  kDecimal16,
  kDate,
  kTimestamp,
  kTimestampNtz,
  kFloat,
  kBinary,
  kString,
  kTime,
  kTimestampNanos,
  kTimestampNtzNanos,
  kUuid
};

constexpr size_t kLongestShortString = 63;
constexpr size_t kMetadataVersion = 1;

Error Malformed() { return {errc::kCorruptFile, "a variant is malformed"}; }

size_t TakeNumber(std::string_view& bytes, size_t width) {
  if (bytes.size() < width) throw Malformed();
  uint32_t number = 0;
  std::memcpy(&number, bytes.data(), width);
  bytes.remove_prefix(width);
  return number;
}

void AppendNumber(Int128 number, size_t width, std::string& out) {
  out.append(reinterpret_cast<const char*>(&number), width);
}

size_t WidthOf(size_t highest) {
  if (highest > UINT32_MAX) throw Error(errc::kLimitExceeded, "a variant exceeds 4 GiB");
  size_t width = 1;
  while (highest >> (8 * width) != 0) ++width;
  return width;
}

void AppendHeader(Basic basic, size_t details, std::string& out) {
  out += static_cast<char>(details << 2U | std::to_underlying(basic));
}

void AppendHeader(Primitive primitive, std::string& out) {
  AppendHeader(Basic::kPrimitive, std::to_underlying(primitive), out);
}

void AppendBytes(const std::string& bytes, TypeKind kind, std::string& out) {
  if (kind == TypeKind::kUuid) {
    AppendHeader(Primitive::kUuid, out);
    out += UuidToBytes(bytes);
    return;
  }
  if (kind == TypeKind::kString && bytes.size() <= kLongestShortString) {
    AppendHeader(Basic::kShortString, bytes.size(), out);
  } else {
    AppendHeader(kind == TypeKind::kString ? Primitive::kString : Primitive::kBinary, out);
    AppendNumber(bytes.size(), 4, out);
  }
  out += bytes;
}

void AppendDecimal(Int128 unscaled, const Type& type, std::string& out) {
  const auto [primitive, width] = type.precision <= 9    ? std::pair(Primitive::kDecimal4, 4)
                                  : type.precision <= 18 ? std::pair(Primitive::kDecimal8, 8)
                                                         : std::pair(Primitive::kDecimal16, 16);
  AppendHeader(primitive, out);
  AppendNumber(type.scale, 1, out);
  AppendNumber(unscaled, width, out);
}

template <typename Floating>
void AppendFloating(Primitive primitive, Floating number, std::string& out) {
  AppendHeader(primitive, out);
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// For the types whose values are integers: the primitive, and its bytes.
std::pair<Primitive, size_t> IntegerLayout(const Type& type) {
  switch (type.kind) {
    case TypeKind::kByte:
      return {Primitive::kInt8, 1};
    case TypeKind::kShort:
      return {Primitive::kInt16, 2};
    case TypeKind::kInt:
      return {Primitive::kInt32, 4};
    case TypeKind::kLong:
      return {Primitive::kInt64, 8};
    case TypeKind::kDate:
      return {Primitive::kDate, 4};
    case TypeKind::kTime:
      return {Primitive::kTime, 8};
    case TypeKind::kTimestamp:
      return {Primitive::kTimestamp, 8};
    case TypeKind::kTimestampNtz:
      return {Primitive::kTimestampNtz, 8};
    case TypeKind::kTimestampNanos:
      return {Primitive::kTimestampNanos, 8};
    case TypeKind::kTimestampNtzNanos:
      return {Primitive::kTimestampNtzNanos, 8};
    default:
      throw Error(errc::kInternalError, Format("a variant cannot hold {}", ToString(type)));
  }
}

}  // namespace

std::vector<std::string_view> ParseNames(std::string_view metadata) {
  const size_t header = TakeNumber(metadata, 1);
  if ((header & 15U) != kMetadataVersion) throw Malformed();
  const size_t width = (header >> 6U) + 1;
  const size_t count = TakeNumber(metadata, width);
  if (count >= metadata.size() / width) throw Malformed();
  const std::string_view text = metadata.substr((count + 1) * width);
  std::vector<std::string_view> names;
  for (size_t start = TakeNumber(metadata, width); names.size() < count;) {
    const size_t end = TakeNumber(metadata, width);
    if (start > end || end > text.size()) throw Malformed();
    names.push_back(text.substr(start, end - start));
    start = end;
  }
  return names;
}

Object ParseObject(std::string_view value) {
  const size_t header = TakeNumber(value, 1);
  if ((header & 3U) != std::to_underlying(Basic::kObject)) throw Malformed();
  const size_t offset_width = (header >> 2U & 3U) + 1;
  const size_t id_width = (header >> 4U & 3U) + 1;
  const size_t count = TakeNumber(value, (header >> 6U & 1U) != 0 ? 4 : 1);
  if (count > value.size() / (id_width + offset_width)) throw Malformed();
  Object object{.members = std::vector<Member>(count)};
  for (Member& member : object.members) member.name_id = TakeNumber(value, id_width);
  for (Member& member : object.members) member.offset = TakeNumber(value, offset_width);
  const size_t size = TakeNumber(value, offset_width);
  if (size > value.size() ||
      std::ranges::any_of(object.members, [&](Member member) { return member.offset >= size; })) {
    throw Malformed();
  }
  object.values = value.substr(0, size);
  return object;
}

void AppendPrimitive(const Value& value, const Type& type, std::string& out) {
  if (IsNull(value)) {
    AppendHeader(Primitive::kNull, out);
  } else if (const auto* flag = std::get_if<bool>(&value)) {
    AppendHeader(*flag ? Primitive::kTrue : Primitive::kFalse, out);
  } else if (const auto* bytes = std::get_if<std::string>(&value)) {
    AppendBytes(*bytes, type.kind, out);
  } else if (type.kind == TypeKind::kDecimal) {
    AppendDecimal(std::get<Int128>(value), type, out);
  } else if (type.kind == TypeKind::kFloat) {
    AppendFloating(Primitive::kFloat, static_cast<float>(std::get<double>(value)), out);
  } else if (type.kind == TypeKind::kDouble) {
    AppendFloating(Primitive::kDouble, std::get<double>(value), out);
  } else {
    const auto [primitive, width] = IntegerLayout(type);
    AppendHeader(primitive, out);
    AppendNumber(std::get<int64_t>(value), width, out);
  }
}

void AppendArray(const std::vector<size_t>& offsets, std::string_view values, std::string& out) {
  const bool large = offsets.size() > UINT8_MAX;
  const size_t width = WidthOf(values.size());
  AppendHeader(Basic::kArray, (large ? 4U : 0U) | (width - 1), out);
  AppendNumber(offsets.size(), large ? 4 : 1, out);
  for (const size_t offset : offsets) AppendNumber(offset, width, out);
  AppendNumber(values.size(), width, out);
  out += values;
}

void AppendObject(const Object& object, std::string& out) {
  const bool large = object.members.size() > UINT8_MAX;
  const size_t offset_width = WidthOf(object.values.size());
  size_t id_width = 1;
  for (const Member& member : object.members)
    id_width = std::max(id_width, WidthOf(member.name_id));
  AppendHeader(Basic::kObject, (large ? 16U : 0U) | (id_width - 1) << 2U | (offset_width - 1), out);
  AppendNumber(object.members.size(), large ? 4 : 1, out);
  for (const Member& member : object.members) AppendNumber(member.name_id, id_width, out);
  for (const Member& member : object.members) AppendNumber(member.offset, offset_width, out);
  AppendNumber(object.values.size(), offset_width, out);
  out += object.values;
}

}  // namespace sandur::datafile::variant
