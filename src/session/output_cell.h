#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <string>

#include "core/time_zone.h"
#include "core/type.h"

namespace sandur {

// One value of a result.
struct Cell {
  const arrow::Array& array;
  int64_t row;
  const Type& type;
  const TimeZone& zone;
};

// As Spark's CAST AS STRING, except that binary is in hexadecimal, as in show(): [53 51 4C].
void AppendText(const Cell& cell, std::string& out, std::string_view nested_null = "null");
// Structs and maps are objects. Binary is Base64, and NaN and the infinities are strings.
void AppendJson(const Cell& cell, std::string& out);
void AppendJsonString(std::string_view text, std::string& out);
// NULL is nothing and the empty string is "". Binary is Base64, and nested values are JSON.
void AppendCsv(const Cell& cell, std::string& out);
void AppendCsvString(std::string_view text, std::string& out);

}  // namespace sandur
