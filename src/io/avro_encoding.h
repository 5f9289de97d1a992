#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "core/value.h"
#include "io/avro_schema.h"

namespace sandur::avro {

// A cursor over Avro's binary encoding. Throws kCorruptFile if the bytes end early or the schema is
// not of the kind asked for. Methods that take a schema look through unions, and treat null as an
// absent value or an empty container.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}

  size_t remaining() const { return rest_.size(); }
  int64_t Long();
  std::string_view Fixed(int64_t size);
  std::string_view Bytes() { return Fixed(Long()); }

  std::optional<bool> Boolean(const Schema& schema);
  std::optional<int64_t> Long(const Schema& schema);
  std::optional<std::string_view> Bytes(const Schema& schema);
  // Any primitive; strings, bytes and fixed values all come as std::string.
  Value Scalar(const Schema& schema);
  void Skip(const Schema& schema);

  // The record's schema, whose members the caller then reads or skips in order. Null is refused.
  const Schema& Record(const Schema& schema);

  // `read(item_schema)` must consume one item.
  template <typename Read>
  void Array(const Schema& schema, const Read& read) {
    if (const Schema* array = Expect(schema, Schema::Kind::kArray)) {
      Blocks([&] { read(*array->members.front().schema); });
    }
  }

  // The framing that arrays and maps share.
  template <typename Read>
  void Blocks(const Read& read_item) {
    for (int64_t count = BlockCount(); count > 0; count = BlockCount()) {
      for (int64_t i = 0; i < count; ++i) read_item();
    }
  }

 private:
  [[noreturn]] static void ThrowCutShort();
  [[noreturn]] static void ThrowWrongType();
  const Schema& Branch(const Schema& schema);
  const Schema& UnionBranch(const Schema& schema);
  void SkipOther(const Schema& actual);
  // Null for a null value.
  const Schema* Expect(const Schema& schema, Schema::Kind kind);
  int64_t BlockCount();

  std::string_view rest_;
};

// A manifest has millions of small values, so the calls for those are inline.

inline int64_t Decoder::Long() {
  uint64_t zigzag = 0;
  for (int shift = 0; shift < 64 && !rest_.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(rest_.front());
    rest_.remove_prefix(1);
    zigzag |= uint64_t{byte & 0x7fU} << shift;
    if (byte < 0x80) return static_cast<int64_t>((zigzag >> 1) ^ (0 - (zigzag & 1)));
  }
  ThrowCutShort();
}

inline std::string_view Decoder::Fixed(int64_t size) {
  if (size < 0 || std::cmp_greater(size, rest_.size())) ThrowCutShort();
  const std::string_view value = rest_.substr(0, size);
  rest_.remove_prefix(size);
  return value;
}

inline const Schema& Decoder::Branch(const Schema& schema) {
  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): a schema outlives its decoder.
  return schema.kind == Schema::Kind::kUnion ? UnionBranch(schema) : schema;
}

inline const Schema* Decoder::Expect(const Schema& schema, Schema::Kind kind) {
  const Schema& actual = Branch(schema);
  if (actual.kind == kind) return &actual;
  if (actual.kind != Schema::Kind::kNull) ThrowWrongType();
  return nullptr;
}

inline std::optional<int64_t> Decoder::Long(const Schema& schema) {
  if (Expect(schema, Schema::Kind::kLong) == nullptr) return std::nullopt;
  return Long();
}

inline std::optional<std::string_view> Decoder::Bytes(const Schema& schema) {
  if (Expect(schema, Schema::Kind::kBytes) == nullptr) return std::nullopt;
  return Bytes();
}

inline const Schema& Decoder::Record(const Schema& schema) {
  const Schema* record = Expect(schema, Schema::Kind::kRecord);
  if (record == nullptr) ThrowWrongType();
  return *record;
}

inline void Decoder::Skip(const Schema& schema) {
  const Schema& actual = Branch(schema);
  if (actual.kind == Schema::Kind::kLong) {
    Long();
  } else if (actual.kind == Schema::Kind::kBytes) {
    Bytes();
  } else {
    SkipOther(actual);
  }
}

// Appends Avro's binary encoding. The caller follows its schema; optional values are unions of null
// and one type, in that order.
class Encoder {
 public:
  const std::string& bytes() const { return bytes_; }

  void Boolean(bool value) { bytes_.push_back(value ? 1 : 0); }
  void Long(int64_t value);
  void Float(float value);
  void Double(double value);
  void Fixed(std::string_view value) { bytes_.append(value); }
  void Bytes(std::string_view value);

  // Chooses an optional's branch, and returns `present`.
  bool Present(bool present);
  void OptionalLong(const std::optional<int64_t>& value);
  void OptionalBytes(const std::optional<std::string>& value);

  // An array or map; `write(item)` encodes each item.
  template <typename Items, typename Write>
  void Blocks(const Items& items, const Write& write) {
    if (!items.empty()) Long(static_cast<int64_t>(items.size()));
    for (const auto& item : items) write(item);
    Long(0);
  }

 private:
  std::string bytes_;
};

}  // namespace sandur::avro
