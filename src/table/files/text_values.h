#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "core/time_zone.h"
#include "core/type.h"

namespace sandur::files {

// Reads values as the options `decimalSeparator`, `dateFormat` and `timestampFormat` spell them.
class TextValues {
 public:
  // Throws if one of those options is not valid.
  TextValues(const Properties& options, TimeZone zone);

  // Stricter than CAST, which reads a spreadsheet's day number 45000 as a year.
  std::optional<Value> Parse(std::string_view text, const Type& type) const;
  // What to do about text that Parse refuses.
  static std::string Cure(std::string_view text, const Type& type);
  // The number, date or timestamp as SQL spells it. Valid until the next call.
  std::string_view Standardize(std::string_view text);

 private:
  std::optional<std::string> Number(std::string_view text) const;
  std::optional<Value> ParseTime(std::string_view text, const Type& type) const;

  std::optional<std::string> decimal_separator_;
  std::optional<std::string> date_format_;
  std::optional<std::string> timestamp_format_;
  TimeZone zone_;
  std::string standard_;
};

}  // namespace sandur::files
