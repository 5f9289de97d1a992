#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sandur/error.h"

namespace sandur::delta {

using Json = nlohmann::json;

Error Corrupt(std::string message);

// Everything that reads JSON throws kCorruptMetadata if it has the wrong form.
Json ParseJson(std::string_view text);
// One line. Throws kInvalidArgument if a string is not UTF-8.
std::string Dump(const Json& json);

// Null if `object` has no such member. An explicit null counts as absent throughout.
const Json& Member(const Json& object, std::string_view key);
std::optional<std::string> OptionalText(const Json& object, std::string_view key);
std::optional<int64_t> OptionalInteger(const Json& object, std::string_view key);
std::optional<bool> OptionalFlag(const Json& object, std::string_view key);
std::string RequiredText(const Json& object, std::string_view key);
int64_t RequiredInteger(const Json& object, std::string_view key);
// For sizes, times and row ids, which are added to: from -1 to kMaxCount.
inline constexpr int64_t kMaxCount = int64_t{1} << 50;
std::optional<int64_t> OptionalCount(const Json& object, std::string_view key);
int64_t RequiredCount(const Json& object, std::string_view key);
// Null gives an empty list.
std::vector<std::string> TextList(const Json& list);

}  // namespace sandur::delta
