#include "io/avro_encoding.h"

#include <bit>
#include <cstring>
#include <utility>

#include "sandur/error.h"

namespace sandur::avro {
namespace {

static_assert(std::endian::native == std::endian::little);

using Kind = Schema::Kind;

Error CutShort() { return {errc::kCorruptFile, "Avro data is damaged or cut short"}; }
Error WrongType() { return {errc::kCorruptFile, "an Avro field has an unexpected type"}; }

template <typename Number>
Number Load(std::string_view bytes) {
  Number number{};
  bytes.copy(reinterpret_cast<char*>(&number), sizeof number);
  return number;
}

}  // namespace

int64_t Decoder::Long() {
  uint64_t zigzag = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    zigzag |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  throw CutShort();
}

std::string_view Decoder::Fixed(int64_t size) {
  if (size < 0 || std::cmp_greater(size, rest_.size())) throw CutShort();
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

const Schema& Decoder::Branch(const Schema& schema) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a schema outlives its decoder.
  if (schema.kind != Kind::kUnion) return schema;
  const int64_t index = Long();
  if (index < 0 || std::cmp_greater_equal(index, schema.members.size())) throw CutShort();
  return Branch(*schema.members[index].schema);
}

const Schema* Decoder::Expect(const Schema& schema, Kind kind) {
  const Schema& actual = Branch(schema);
  if (actual.kind == Kind::kNull) return nullptr;
  if (actual.kind != kind) throw WrongType();
  return &actual;
}

int64_t Decoder::BlockCount() {
  int64_t count = Long();
  if (count == INT64_MIN) throw CutShort();
  if (count < 0) {
    count = -count;
    Long();  // The block's size in bytes.
  }
  if (std::cmp_greater(count, rest_.size())) throw CutShort();
  return count;
}

std::optional<bool> Decoder::Boolean(const Schema& schema) {
  if (Expect(schema, Kind::kBoolean) == nullptr) return std::nullopt;
  return Fixed(1).front() != 0;
}

std::optional<int64_t> Decoder::Long(const Schema& schema) {
  if (Expect(schema, Kind::kLong) == nullptr) return std::nullopt;
  return Long();
}

std::optional<std::string_view> Decoder::Bytes(const Schema& schema) {
  if (Expect(schema, Kind::kBytes) == nullptr) return std::nullopt;
  return Bytes();
}

const Schema& Decoder::Record(const Schema& schema) {
  const Schema* record = Expect(schema, Kind::kRecord);
  if (record == nullptr) throw WrongType();
  return *record;
}

Value Decoder::Scalar(const Schema& schema) {
  const Schema& actual = Branch(schema);
  switch (actual.kind) {
    case Kind::kNull:
      return {};
    case Kind::kBoolean:
      return Fixed(1).front() != 0;
    case Kind::kLong:
      return Long();
    case Kind::kFloat:
      return double{Load<float>(Fixed(sizeof(float)))};
    case Kind::kDouble:
      return Load<double>(Fixed(sizeof(double)));
    case Kind::kBytes:
      return std::string(Bytes());
    case Kind::kFixed:
      return std::string(Fixed(actual.fixed_size));
    default:
      throw WrongType();
  }
}

void Decoder::Skip(const Schema& schema) {
  const Schema& actual = Branch(schema);
  switch (actual.kind) {
    case Kind::kLong:
      Long();
      break;
    case Kind::kBytes:
      Bytes();
      break;
    case Kind::kRecord:
      for (const Schema::Member& member : actual.members) Skip(*member.schema);
      break;
    case Kind::kArray:
    case Kind::kMap:
      Blocks([&] {
        const size_t before = rest_.size();
        if (actual.kind == Kind::kMap) Bytes();
        Skip(*actual.members.front().schema);
        // Items of no size would let a few bytes take any amount of time.
        if (rest_.size() == before) throw WrongType();
      });
      break;
    default:
      Scalar(actual);
  }
}

void Encoder::Long(int64_t value) {
  uint64_t zigzag = (static_cast<uint64_t>(value) << 1) ^ static_cast<uint64_t>(value >> 63);
  for (; zigzag >= 0x80; zigzag >>= 7) bytes_.push_back(static_cast<char>(zigzag | 0x80));
  bytes_.push_back(static_cast<char>(zigzag));
}

void Encoder::Float(float value) { Fixed({reinterpret_cast<const char*>(&value), sizeof value}); }

void Encoder::Double(double value) { Fixed({reinterpret_cast<const char*>(&value), sizeof value}); }

void Encoder::Bytes(std::string_view value) {
  Long(static_cast<int64_t>(value.size()));
  Fixed(value);
}

bool Encoder::Present(bool present) {
  Long(present ? 1 : 0);
  return present;
}

void Encoder::OptionalLong(const std::optional<int64_t>& value) {
  Present(value.has_value());
  if (value) Long(*value);
}

void Encoder::OptionalBytes(const std::optional<std::string>& value) {
  Present(value.has_value());
  if (value) Bytes(*value);
}

}  // namespace sandur::avro
