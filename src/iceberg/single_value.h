#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/partitioning.h"
#include "iceberg/json.h"

// The specification's two serializations of one non-null primitive value.
namespace sandur::iceberg {

std::string ValueToBytes(const Value& value, const Type& type);
// Takes the bytes of a type that was since promoted to `type`. Empty if they have no such form.
std::optional<Value> ValueFromBytes(std::string_view bytes, const Type& type);

// Throws kInvalidDefaultValue for what JSON cannot hold.
Json ValueToJson(const Value& value, const Type& type);
Value ValueFromJson(const Json& json, const Type& type);

// A partition value of the transform's result `type`, as Java shows it in folder names and
// summaries.
std::string PartitionText(const Value& value, const Transform& transform, const Type& type);

}  // namespace sandur::iceberg
