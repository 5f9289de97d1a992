#include "datafile/value_encodings.h"

#include <parquet/encoding.h>
#include <parquet/schema.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <type_traits>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

constexpr int kStep = 1024;
constexpr size_t kLengthBytes = sizeof(uint32_t);

Error TooFewValues() { return {errc::kCorruptFile, "a page has fewer values than it claims"}; }

bool IsStoredAsHeld(int encoded_as, const LeafType& type) {
  return encoded_as == encoding::kPlain && type.physical != Physical::kBoolean;
}

// Calls `action` with Arrow's tag for the type, its description of a column, and the encoding.
template <typename Action>
void WithArrowCodec(int encoded_as, const LeafType& type, Action action) {
  constexpr std::array kKnown = {encoding::kPlain,
                                 encoding::kRle,
                                 encoding::kDeltaBinaryPacked,
                                 encoding::kDeltaLengthByteArray,
                                 encoding::kDeltaByteArray,
                                 encoding::kByteStreamSplit};
  if (!std::ranges::contains(kKnown, encoded_as))
    throw Error(errc::kCorruptFile, "a page has an unknown encoding");
  const parquet::ColumnDescriptor column(
      parquet::schema::PrimitiveNode::Make(
          "", parquet::Repetition::REQUIRED, static_cast<parquet::Type::type>(type.physical),
          parquet::ConvertedType::NONE, type.physical == Physical::kFixed ? type.length : -1),
      0, 0);
  const auto as = static_cast<parquet::Encoding::type>(encoded_as);
  switch (type.physical) {
    case Physical::kBoolean:
      return action(parquet::BooleanType(), column, as);
    case Physical::kInt32:
      return action(parquet::Int32Type(), column, as);
    case Physical::kInt64:
      return action(parquet::Int64Type(), column, as);
    case Physical::kFloat:
      return action(parquet::FloatType(), column, as);
    case Physical::kDouble:
      return action(parquet::DoubleType(), column, as);
    case Physical::kByteArray:
      return action(parquet::ByteArrayType(), column, as);
    case Physical::kFixed:
      return action(parquet::FLBAType(), column, as);
    case Physical::kInt96:
      throw Error(errc::kInternalError, "INT96 is never written");
  }
}

template <typename T>
std::string_view BytesOf(const T& value, int width) {
  if constexpr (std::is_same_v<T, parquet::ByteArray>) {
    return std::string_view(value);
  } else if constexpr (std::is_same_v<T, parquet::FLBA>) {
    return {reinterpret_cast<const char*>(value.ptr), static_cast<size_t>(width)};
  } else {
    return {reinterpret_cast<const char*>(&value), sizeof value};
  }
}

template <typename T>
T FromBytes(std::string_view bytes) {
  if constexpr (std::is_same_v<T, parquet::ByteArray>) {
    return T(bytes);
  } else if constexpr (std::is_same_v<T, parquet::FLBA>) {
    return T(reinterpret_cast<const uint8_t*>(bytes.data()));
  } else {
    T value{};
    std::memcpy(&value, bytes.begin(), sizeof value);
    return value;
  }
}

}  // namespace

PlainValues DecodeValues(std::string_view bytes, int64_t count, int encoded_as,
                         const LeafType& type) {
  PlainValues values;
  const int width = type.Width();
  if (count == 0) return values;
  if (IsStoredAsHeld(encoded_as, type)) {
    AppendPlain(bytes.substr(0, PlainSize(bytes, count, width)), count, values);
    return values;
  }
  WithArrowCodec(encoded_as, type, [&]<typename Tag>(Tag, const auto& column, auto as) {
    const auto decoder = parquet::MakeTypedDecoder<Tag>(as, &column);
    if (decoder == nullptr) throw TooFewValues();
    decoder->SetData(static_cast<int>(count), reinterpret_cast<const uint8_t*>(bytes.data()),
                     static_cast<int>(bytes.size()));
    std::array<typename Tag::c_type, kStep> step{};
    while (values.count < count) {
      const int wanted = static_cast<int>(std::min<int64_t>(kStep, count - values.count));
      if (decoder->Decode(step.data(), wanted) != wanted) throw TooFewValues();
      for (int i = 0; i < wanted; ++i) AppendValue(BytesOf(step[i], width), width, values);
    }
  });
  return values;
}

void EncodeValues(const PlainValues& values, int encoded_as, const LeafType& type,
                  arrow::BufferBuilder& out) {
  if (IsStoredAsHeld(encoded_as, type)) {
    if (values.count > 0) Check(out.Append(values.view()));
    return;
  }
  WithArrowCodec(encoded_as, type, [&]<typename Tag>(Tag, const auto& column, auto as) {
    const auto encoder = parquet::MakeTypedEncoder<Tag>(as, false, &column);
    std::array<typename Tag::c_type, kStep> step{};
    int held = 0;
    values.ForEach(type.Width(), [&](std::string_view value) {
      step[held++] = FromBytes<typename Tag::c_type>(value);
      if (held == kStep) encoder->Put(step.data(), std::exchange(held, 0));
    });
    if (held > 0) encoder->Put(step.data(), held);
    const std::shared_ptr<arrow::Buffer> encoded = encoder->FlushValues();
    if (encoded->size() > 0) Check(out.Append(std::string_view(*encoded)));
  });
}

int64_t PlainSize(std::string_view plain, int64_t count, int width) {
  size_t size = count * width;
  for (; width == 0 && count > 0; --count) {
    if (size + kLengthBytes > plain.size()) throw TooFewValues();
    size += kLengthBytes + FromBytes<uint32_t>(plain.substr(size));
  }
  if (size > plain.size()) throw TooFewValues();
  return static_cast<int64_t>(size);
}

void AppendValue(std::string_view value, int width, PlainValues& out) {
  const size_t prefix = width == 0 ? kLengthBytes : 0;
  char* const at = out.Extend(1, static_cast<int64_t>(prefix + value.size()));
  const auto length = static_cast<uint32_t>(value.size());
  std::memcpy(at, &length, kLengthBytes);  // The slack has room for it even where it is not kept.
  std::ranges::copy(value, at + prefix);
}

void AppendPlain(std::string_view plain, int64_t count, PlainValues& out) {
  std::ranges::copy(plain, out.Extend(count, std::ssize(plain)));
}

}  // namespace sandur::datafile
