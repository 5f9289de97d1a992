#include "delta/json.h"

#include "core/text.h"
#include "core/type.h"

namespace sandur::delta {
namespace {

// A struct takes three levels of a schema's JSON.
constexpr int kMaxJsonDepth = 4 * kMaxNestingDepth;

// Copying, comparing and printing JSON all recurse.
void CheckDepth(std::string_view text) {
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '"') {
      quoted = !quoted;
    } else if (quoted) {
      if (c == '\\') ++i;
    } else if (c == '[' || c == '{') {
      if (++depth > kMaxJsonDepth) throw Corrupt("JSON is nested too deeply");
    } else if (c == ']' || c == '}') {
      --depth;
    }
  }
}

const Json* Typed(const Json& object, std::string_view key, bool (Json::*is)() const noexcept,
                  std::string_view expected) {
  const Json& value = Member(object, key);
  if (value.is_null()) return nullptr;
  if (!(value.*is)()) throw Corrupt(Format("`{}` is not {}", key, expected));
  return &value;
}

template <typename T>
T Required(std::optional<T> value, std::string_view key) {
  if (!value) throw Corrupt(Format("`{}` is missing", key));
  return *std::move(value);
}

}  // namespace

Error Corrupt(std::string message) { return {errc::kCorruptMetadata, std::move(message)}; }

Json ParseJson(std::string_view text) {
  CheckDepth(text);
  Json json = Json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (json.is_discarded()) throw Corrupt("JSON is malformed or cut short");
  return json;
}

std::string Dump(const Json& json) {
  try {
    return json.dump();
  } catch (const Json::type_error&) {
    throw Error(errc::kInvalidArgument, "a Delta log cannot hold text that is not valid UTF-8");
  }
}

const Json& Member(const Json& object, std::string_view key) {
  static const Json kAbsent;
  const auto found = object.find(key);
  return found == object.end() ? kAbsent : *found;
}

std::optional<std::string> OptionalText(const Json& object, std::string_view key) {
  const Json* value = Typed(object, key, &Json::is_string, "a string");
  return value ? std::optional(value->get<std::string>()) : std::nullopt;
}

std::optional<int64_t> OptionalInteger(const Json& object, std::string_view key) {
  const Json* value = Typed(object, key, &Json::is_number_integer, "an integer");
  return value ? std::optional(value->get<int64_t>()) : std::nullopt;
}

std::optional<int64_t> OptionalCount(const Json& object, std::string_view key) {
  const std::optional<int64_t> count = OptionalInteger(object, key);
  if (count && (*count < -1 || *count > kMaxCount))
    throw Corrupt(Format("`{}` is out of range", key));
  return count;
}

std::optional<bool> OptionalFlag(const Json& object, std::string_view key) {
  const Json* value = Typed(object, key, &Json::is_boolean, "true or false");
  return value ? std::optional(value->get<bool>()) : std::nullopt;
}

std::string RequiredText(const Json& object, std::string_view key) {
  return Required(OptionalText(object, key), key);
}

int64_t RequiredCount(const Json& object, std::string_view key) {
  return Required(OptionalCount(object, key), key);
}

int64_t RequiredInteger(const Json& object, std::string_view key) {
  return Required(OptionalInteger(object, key), key);
}

std::vector<std::string> TextList(const Json& list) {
  std::vector<std::string> texts;
  if (!list.is_null() && !list.is_array()) throw Corrupt("a list of names is not a list");
  for (const Json& item : list) {
    if (!item.is_string()) throw Corrupt("a list of names holds something else");
    texts.push_back(item.get<std::string>());
  }
  return texts;
}

}  // namespace sandur::delta
