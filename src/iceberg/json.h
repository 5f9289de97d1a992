#pragma once

#include <cstdint>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "core/type.h"
#include "sandur/error.h"

namespace sandur::iceberg {

using Json = nlohmann::json;

Error Corrupt(std::string message);
// The same error, saying which file it concerns.
Error InFile(const Error& error, std::string_view path);

Json ParseJson(std::string_view text);
std::string DumpJson(const Json& json);

// Checked reads that throw kCorruptMetadata. A null member counts as absent.
const Json* FindMember(const Json& object, const char* key);
const Json& Member(const Json& object, const char* key);
int64_t AsLong(const Json& json);
int32_t AsInt(const Json& json);
const std::string& AsText(const Json& json);
bool FlagAt(const Json& object, const char* key);
int64_t LongAt(const Json& object, const char* key);
int32_t IntAt(const Json& object, const char* key);
const std::string& TextAt(const Json& object, const char* key);
std::optional<int64_t> OptionalLongAt(const Json& object, const char* key);
std::optional<int32_t> OptionalIntAt(const Json& object, const char* key);
std::optional<std::string> OptionalTextAt(const Json& object, const char* key);
// Both are empty if absent.
const Json::array_t& ListAt(const Json& object, const char* key);
Properties PropertiesAt(const Json& object, const char* key);

}  // namespace sandur::iceberg
