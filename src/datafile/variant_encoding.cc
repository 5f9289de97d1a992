#include "datafile/variant_encoding.h"

#include <algorithm>
#include <array>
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

// How a type whose values are integers is encoded.
struct IntegerLayout {
  TypeKind kind;
  Primitive primitive;
  size_t width;
};

constexpr auto kIntegerLayouts = std::to_array<IntegerLayout>({
    {TypeKind::kByte, Primitive::kInt8, 1},
    {TypeKind::kShort, Primitive::kInt16, 2},
    {TypeKind::kInt, Primitive::kInt32, 4},
    {TypeKind::kLong, Primitive::kInt64, 8},
    {TypeKind::kDate, Primitive::kDate, 4},
    {TypeKind::kTime, Primitive::kTime, 8},
    {TypeKind::kTimestamp, Primitive::kTimestamp, 8},
    {TypeKind::kTimestampNtz, Primitive::kTimestampNtz, 8},
    {TypeKind::kTimestampNanos, Primitive::kTimestampNanos, 8},
    {TypeKind::kTimestampNtzNanos, Primitive::kTimestampNtzNanos, 8},
});

std::string FirstBytes(std::string_view bytes, size_t count) {
  if (bytes.size() < count) throw Malformed();
  return std::string(bytes.substr(0, count));
}

// An integer that is narrower than `Number` keeps its sign.
template <typename Number>
Number FirstNumber(std::string_view bytes, size_t width = sizeof(Number)) {
  std::string wide = FirstBytes(bytes, width);
  wide.resize(sizeof(Number), static_cast<int8_t>(wide.back()) < 0 ? '\xff' : '\0');
  Number number = 0;
  std::memcpy(&number, wide.data(), sizeof number);
  return number;
}

std::pair<Value, Type> ParseDecimal(std::string_view bytes, size_t width) {
  const auto scale = static_cast<int>(TakeNumber(bytes, 1));
  const auto unscaled = FirstNumber<Int128>(bytes, width);
  const Int128 limit = PowerOfTen(kMaxDecimalPrecision);
  if (scale > kMaxDecimalPrecision || unscaled >= limit || unscaled <= -limit) throw Malformed();
  return {unscaled, Type::Decimal(kMaxDecimalPrecision, scale)};
}

bool Is(Basic basic, std::string_view value) {
  return (TakeNumber(value, 1) & 3U) == std::to_underlying(basic);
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

std::string EncodeNames(const std::vector<std::string_view>& names) {
  std::string text;
  for (const std::string_view name : names) text += name;
  const size_t width = WidthOf(std::max(text.size(), names.size()));
  std::string metadata(1, static_cast<char>((width - 1) << 6U | kMetadataVersion));
  AppendNumber(names.size(), width, metadata);
  size_t offset = 0;
  AppendNumber(offset, width, metadata);
  for (const std::string_view name : names) AppendNumber(offset += name.size(), width, metadata);
  return metadata + text;
}

bool IsObject(std::string_view value) { return Is(Basic::kObject, value); }
bool IsArray(std::string_view value) { return Is(Basic::kArray, value); }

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

std::vector<std::string_view> ParseArray(std::string_view value) {
  const size_t header = TakeNumber(value, 1);
  const size_t width = (header >> 2U & 3U) + 1;
  const size_t count = TakeNumber(value, (header >> 4U & 1U) != 0 ? 4 : 1);
  if (count >= value.size() / width) throw Malformed();
  const std::string_view values = value.substr((count + 1) * width);
  std::vector<std::string_view> elements;
  while (elements.size() < count) {
    const size_t offset = TakeNumber(value, width);
    if (offset >= values.size()) throw Malformed();
    elements.push_back(values.substr(offset));
  }
  return elements;
}

std::pair<Value, Type> ParsePrimitive(std::string_view value) {
  const bool is_short_string = Is(Basic::kShortString, value);
  const size_t details = TakeNumber(value, 1) >> 2U;
  if (is_short_string) return {FirstBytes(value, details), Type::Of(TypeKind::kString)};
  const auto primitive = static_cast<Primitive>(details);
  switch (primitive) {
    case Primitive::kNull:
      return {};
    case Primitive::kTrue:
    case Primitive::kFalse:
      return {primitive == Primitive::kTrue, Type::Of(TypeKind::kBoolean)};
    case Primitive::kFloat:
      return {double{FirstNumber<float>(value)}, Type::Of(TypeKind::kFloat)};
    case Primitive::kDouble:
      return {FirstNumber<double>(value), Type::Of(TypeKind::kDouble)};
    case Primitive::kDecimal4:
      return ParseDecimal(value, 4);
    case Primitive::kDecimal8:
      return ParseDecimal(value, 8);
    case Primitive::kDecimal16:
      return ParseDecimal(value, 16);
    case Primitive::kBinary:
    case Primitive::kString: {
      const size_t size = TakeNumber(value, 4);
      return {FirstBytes(value, size),
              Type::Of(primitive == Primitive::kString ? TypeKind::kString : TypeKind::kBinary)};
    }
    case Primitive::kUuid:
      return {UuidFromBytes(FirstBytes(value, 16)), Type::Of(TypeKind::kUuid)};
    default: {
      const auto* layout = std::ranges::find(kIntegerLayouts, primitive, &IntegerLayout::primitive);
      if (layout == kIntegerLayouts.end()) throw Malformed();
      return {FirstNumber<int64_t>(value, layout->width), Type::Of(layout->kind)};
    }
  }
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
    const auto* layout = std::ranges::find(kIntegerLayouts, type.kind, &IntegerLayout::kind);
    if (layout == kIntegerLayouts.end()) {
      throw Error(errc::kInternalError, Format("a variant cannot hold {}", ToString(type)));
    }
    AppendHeader(layout->primitive, out);
    AppendNumber(std::get<int64_t>(value), layout->width, out);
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
