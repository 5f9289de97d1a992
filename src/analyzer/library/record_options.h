#pragma once

#include <optional>
#include <string>

#include "analyzer/functions.h"

// What the JSON and CSV functions share: their options, and schemas written as text.
namespace sandur::analyzer {

struct RecordOptions {
  std::optional<std::string> date_format{};
  std::optional<std::string> timestamp_format{};
  std::optional<std::string> timestamp_ntz_format{};
  bool fail_fast = false;
  bool omit_nulls = true;
  char separator = ',';

  // Of a map of strings. Throws for an option that is not one of these.
  static RecordOptions Of(const Datum& map);
  // Of the kernel's second argument, if there is one.
  static RecordOptions Of(const Arguments& args);

  const std::optional<std::string>& FormatOf(const Type& datetime) const;
  std::string TimeText(int64_t value, const Type& type, const TimeZone& zone) const;
  // Empty if Spark cannot read it either.
  std::optional<Value> ReadTime(const std::string& text, const Type& type,
                                const TimeZone& zone) const;
};

// The first argument, and then the constant options at `index` if the call has them.
Exprs ValueAndOptions(const Call& call, size_t index);
// A type, or the columns of a struct. Whatever it says, any part may be NULL.
Type SchemaOf(const Datum& text);

}  // namespace sandur::analyzer
