#include "table/files/text_values.h"

#include <algorithm>
#include <vector>

#include "core/settings.h"
#include "core/text.h"
#include "core/value_text.h"
#include "table/files/text_input.h"
#include "table/files/time_pattern.h"

namespace sandur::files {
namespace {

// Spellings that can mean only one thing.
const std::vector<std::string>& PlainPatterns() {
  static const std::vector<std::string> kPatterns = [] {
    std::vector<std::string> patterns = {"yyyyMMdd"};
    for (const std::string date : {"yyyy/M/d", "d MMM yyyy", "d-MMM-yyyy", "MMM d, yyyy"}) {
      for (const char* time : {"", " H:mm", " H:mm:ss"}) patterns.push_back(date + time);
    }
    return patterns;
  }();
  return kPatterns;
}

bool StartsWithIsoDate(std::string_view text) {
  return text.find('-') == 4 && std::min(text.find('-', 5), text.size()) <= 7 && text.size() >= 8;
}

// A date may carry a time only if that is midnight.
bool HasTimeOfDay(std::string_view iso) {
  return iso.find_first_not_of(" T0:.Z", iso.find_first_of(" T")) != std::string_view::npos;
}

}  // namespace

TextValues::TextValues(const Properties& options, TimeZone zone)
    : decimal_separator_(GetText(options, "decimalseparator")),
      date_format_(GetText(options, "dateformat")),
      timestamp_format_(GetText(options, "timestampformat")),
      zone_(std::move(zone)) {
  if (decimal_separator_ && decimal_separator_ != "." && decimal_separator_ != ",") {
    throw Error(errc::kInvalidProperty, "the option decimalSeparator must be '.' or ','");
  }
  if (date_format_) CheckTimePattern(*date_format_);
  if (timestamp_format_) CheckTimePattern(*timestamp_format_);
}

// Once the decimal separator is known, the other mark may group thousands, and nothing else.
std::optional<std::string> TextValues::Number(std::string_view text) const {
  const char point = decimal_separator_->front();
  const char group = point == '.' ? ',' : '.';
  const size_t sign = text.starts_with('-') ? 1 : 0;
  const size_t end = std::min(text.find(point), text.size());
  const bool grouped = text.contains(group);
  std::string number;
  for (size_t i = 0; i < text.size(); ++i) {
    const bool starts_group = grouped && i > sign && i < end && (end - i) % 4 == 0;
    if (starts_group != (text[i] == group)) return {};
    if (!starts_group) number += text[i] == point ? '.' : text[i];
  }
  return grouped && text[sign] == '0' ? std::nullopt : std::optional(number);
}

std::optional<Value> TextValues::ParseTime(std::string_view text, const Type& type) const {
  const bool is_date = type.kind == TypeKind::kDate;
  const auto& own_format = is_date ? date_format_ : timestamp_format_;
  const auto& other_format = is_date ? timestamp_format_ : date_format_;
  std::optional<std::string> iso;
  if (own_format) iso = ToIsoTime(text, *own_format);
  if (!iso && other_format) iso = ToIsoTime(text, *other_format);
  if (!iso && StartsWithIsoDate(text)) iso = text;
  for (const std::string_view pattern : PlainPatterns()) {
    if (!iso) iso = ToIsoTime(text, pattern);
  }
  if (!iso || (is_date && HasTimeOfDay(*iso))) return {};
  return ParseValue(*iso, type, zone_);
}

std::optional<Value> TextValues::Parse(std::string_view text, const Type& type) const {
  if (type.kind == TypeKind::kDate || type.kind == TypeKind::kTimestamp ||
      type.kind == TypeKind::kTimestampNtz) {
    return ParseTime(Trim(text), type);
  }
  if (!type.IsNumeric()) return ParseValue(text, type, zone_);
  std::optional<std::string> number(Trim(text));
  if (decimal_separator_) number = Number(*number);
  if (!number) return {};
  // Spreadsheets and data frames write whole numbers as 7.0.
  const size_t last = number->find_last_not_of('0');
  if (type.IsIntegral() && last != std::string::npos && (*number)[last] == '.')
    number->resize(last);
  return ParseValue(*number, type);
}

std::string TextValues::Cure(std::string_view text, const Type& type) {
  const std::string otherwise = " Otherwise read the column as STRING and convert it in SQL.";
  if (text.find_first_of("0123456789") == std::string_view::npos)
    return "If the text means NULL, in CSV set the option 'nullValue' to it." + otherwise;
  if (type.IsNumeric() && text.find_first_of(".,") != std::string_view::npos &&
      Trim(text).find_first_not_of("0123456789.,-") == std::string_view::npos) {
    return OptionHint("For 1.234,5", "decimalSeparator", ",") + " For 1,234.5 use '.'." + otherwise;
  }
  if (type.kind == TypeKind::kDate) {
    return OptionHint("If the day comes first", "dateFormat", "d/M/yyyy") +
           " If the month does, use 'M/d/yyyy'." + otherwise;
  }
  if (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampNtz) {
    return OptionHint("If the day comes first", "timestampFormat", "d/M/yyyy H:mm:ss") +
           " If the month does, use 'M/d/yyyy H:mm:ss'." + otherwise;
  }
  return "Correct the value." + otherwise;
}

std::string_view TextValues::Standardize(std::string_view text) {
  text = Trim(text);
  std::optional<std::string> standard;
  if (date_format_) standard = ToIsoTime(text, *date_format_);
  if (!standard && timestamp_format_) standard = ToIsoTime(text, *timestamp_format_);
  const bool could_be_date = text.size() >= 8 && !StartsWithIsoDate(text) &&
                             text.find_first_of("/- ", 1) != std::string_view::npos;
  for (size_t i = 0; could_be_date && !standard && i < PlainPatterns().size(); ++i)
    standard = ToIsoTime(text, PlainPatterns()[i]);
  if (!standard && decimal_separator_ &&
      text.find_first_not_of("0123456789.,-+eE") == std::string_view::npos) {
    standard = Number(text).value_or("not a number");
  }
  if (!standard) return text;
  standard_ = std::move(*standard);
  return standard_;
}

}  // namespace sandur::files
