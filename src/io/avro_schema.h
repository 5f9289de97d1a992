#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

namespace sandur::avro {

// The shape of encoded data. Names and logical types do not affect the encoding and are not kept.
struct Schema {
  enum class Kind {
    kNull,
    kBoolean,
    kLong,  // Also int and enum.
    kFloat,
    kDouble,
    kBytes,  // Also string.
    kFixed,
    kRecord,
    kArray,
    kMap,
    kUnion,
  };

  struct Member {
    // A record field's `field-id`.
    std::optional<int32_t> id;
    std::shared_ptr<const Schema> schema;
  };

  Kind kind = Kind::kNull;
  int64_t fixed_size = 0;
  // A record's fields, a union's branches, or the one item of an array or map.
  std::vector<Member> members{};
};

// Throws kCorruptFile, also for a recursive or absurdly large schema.
std::shared_ptr<const Schema> ParseSchema(std::string_view json);

}  // namespace sandur::avro
