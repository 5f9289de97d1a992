#include "iceberg/json.h"

#include <utility>

#include "core/text.h"

namespace sandur::iceberg {
namespace {

// A struct inside a struct takes three levels.
constexpr int kMaxJsonDepth = 4 * kMaxNestingDepth;

// Copying and printing a document recurse, though parsing does not.
void CheckDepth(std::string_view text) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') in_string = !in_string;
    if (c == '\\') ++i;
    if (in_string) continue;
    if (c == '}' || c == ']') --depth;
    if (c == '{' || c == '[') ++depth;
    if (depth > kMaxJsonDepth) throw Corrupt("its JSON is nested too deeply");
  }
}

Error Unexpected(const Json& json, std::string_view wanted) {
  return Corrupt(Format("expected {} but found {}", wanted, FirstCodePoints(DumpJson(json), 40)));
}

// Some tools draw snapshot ids from all 64 bits. An id is only compared, so it may wrap around.
int64_t LongMember(const Json& member, std::string_view key) {
  if (member.is_number_unsigned() && key.ends_with("snapshot-id")) {
    return static_cast<int64_t>(member.get<uint64_t>());
  }
  return AsLong(member);
}

}  // namespace

Error Corrupt(std::string message) { return {errc::kCorruptMetadata, std::move(message)}; }

Error InFile(const Error& error, std::string_view path) {
  if (error.code() == errc::kCancelled || error.message().contains(path)) return error;
  return Error(error.code(), Format("cannot read {}: {}", path, error.message()))
      .Hint(error.hint());
}

Json ParseJson(std::string_view text) {
  CheckDepth(text);
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Corrupt("its JSON is malformed or cut short");
  return json;
}

std::string DumpJson(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error(errc::kInvalidArgument,
                "names, comments, properties and paths of an Iceberg table must be valid UTF-8");
  }
}

const Json* FindMember(const Json& object, const char* key) {
  if (!object.is_object()) throw Unexpected(object, "an object");
  const auto found = object.find(key);
  return found == object.end() || found->is_null() ? nullptr : &*found;
}

const Json& Member(const Json& object, const char* key) {
  const Json* member = FindMember(object, key);
  if (member == nullptr) throw Corrupt(Format("`{}` is missing", key));
  return *member;
}

int64_t AsLong(const Json& json) {
  if (!json.is_number_integer() ||
      (json.is_number_unsigned() && !std::in_range<int64_t>(json.get<uint64_t>()))) {
    throw Unexpected(json, "an integer");
  }
  return json.get<int64_t>();
}

int32_t AsInt(const Json& json) {
  const int64_t value = AsLong(json);
  if (!std::in_range<int32_t>(value)) throw Unexpected(json, "a 32-bit integer");
  return static_cast<int32_t>(value);
}

const std::string& AsText(const Json& json) {
  if (!json.is_string()) throw Unexpected(json, "a string");
  return json.get_ref<const std::string&>();
}

bool FlagAt(const Json& object, const char* key) {
  const Json& member = Member(object, key);
  if (!member.is_boolean()) throw Unexpected(member, "a boolean");
  return member.get<bool>();
}

int64_t LongAt(const Json& object, const char* key) { return LongMember(Member(object, key), key); }

int32_t IntAt(const Json& object, const char* key) { return AsInt(Member(object, key)); }

const std::string& TextAt(const Json& object, const char* key) {
  return AsText(Member(object, key));
}

std::optional<int64_t> OptionalLongAt(const Json& object, const char* key) {
  const Json* member = FindMember(object, key);
  return member != nullptr ? std::optional(LongMember(*member, key)) : std::nullopt;
}

std::optional<int32_t> OptionalIntAt(const Json& object, const char* key) {
  const Json* member = FindMember(object, key);
  return member != nullptr ? std::optional(AsInt(*member)) : std::nullopt;
}

std::optional<std::string> OptionalTextAt(const Json& object, const char* key) {
  const Json* member = FindMember(object, key);
  return member != nullptr ? std::optional(AsText(*member)) : std::nullopt;
}

const Json::array_t& ListAt(const Json& object, const char* key) {
  static const Json::array_t empty;
  const Json* member = FindMember(object, key);
  if (member == nullptr) return empty;
  if (!member->is_array()) throw Unexpected(*member, "a list");
  return member->get_ref<const Json::array_t&>();
}

Properties PropertiesAt(const Json& object, const char* key) {
  Properties properties;
  const Json* member = FindMember(object, key);
  if (member == nullptr) return properties;
  if (!member->is_object()) throw Unexpected(*member, "an object");
  for (const auto& [name, value] : member->get_ref<const Json::object_t&>()) {
    properties[name] = value.is_string() ? AsText(value) : DumpJson(value);
  }
  return properties;
}

}  // namespace sandur::iceberg
