#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "analyzer/datum.h"
#include "table/files/json_records.h"

// Between JSON and values, as Spark's JSON functions convert them.
namespace sandur::analyzer {

using files::JsonValue;
struct RecordOptions;

// Empty if it is not JSON. Throws if it is not, but Spark's more lenient parser might take it.
std::optional<JsonValue> ReadJson(std::string_view text);
// A string's own text, NULL for null, and JSON for anything else.
Datum TextOf(const JsonValue& value);
// Without spaces. `escapes`: whether characters beyond U+FFFF are written as \u escapes.
std::string CopyOf(const JsonValue& value, bool escapes);
void AppendJsonString(std::string_view text, std::string& json);

// These two throw for a value that Spark might convert differently.
Datum FromJson(const JsonValue& value, const Type& type, const RecordOptions& options,
               const TimeZone& zone);
std::string ToJson(const Datum& value, const Type& type, const RecordOptions& options,
                   const TimeZone& zone);

}  // namespace sandur::analyzer
