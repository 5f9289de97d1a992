#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "core/type.h"
#include "core/value.h"

// Parquet's binary encoding of variants. What is parsed throws kCorruptFile if it is malformed.
namespace sandur::datafile::variant {

// The dictionary of field names, in the order of their ids.
std::vector<std::string_view> ParseNames(std::string_view metadata);
std::string EncodeNames(const std::vector<std::string_view>& names);

struct Member {
  uint32_t name_id = 0;
  // Where its value starts in the object's `values`.
  size_t offset = 0;
};

struct Object {
  std::vector<Member> members;
  std::string values;
};

bool IsObject(std::string_view value);
bool IsArray(std::string_view value);

// An encoded value tells its own length, so other bytes may follow it.
Object ParseObject(std::string_view value);
std::vector<std::string_view> ParseArray(std::string_view value);
std::pair<Value, Type> ParsePrimitive(std::string_view value);

// These append one encoded value to `out`. A NULL `value` gives the variant null.
void AppendPrimitive(const Value& value, const Type& type, std::string& out);
void AppendArray(const std::vector<size_t>& offsets, std::string_view values, std::string& out);
// The members must be in the order of their names.
void AppendObject(const Object& object, std::string& out);

}  // namespace sandur::datafile::variant
