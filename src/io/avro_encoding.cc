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

void Decoder::ThrowCutShort() { throw CutShort(); }

void Decoder::ThrowWrongType() { throw WrongType(); }

const Schema& Decoder::UnionBranch(const Schema& schema) {
  const int64_t index = Long();
  if (index < 0 || std::cmp_greater_equal(index, schema.members.size())) throw CutShort();
  return Branch(*schema.members[index].schema);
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

void Decoder::SkipOther(const Schema& actual) {
  switch (actual.kind) {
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
