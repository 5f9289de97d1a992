#include "delta/stats_reader.h"

#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "delta/column_mapping.h"
#include "delta/type_widening.h"

namespace sandur::delta {
namespace {

enum class Side { kLower, kUpper };

// Spark's default length for string bounds.
constexpr size_t kUsualPrefixLength = 32;
constexpr std::string_view kHighestCodePoint = "\xF4\x8F\xBF\xBF";
// From 1973 on, no time zone's offset has seconds.
constexpr int64_t kWholeMinuteOffsetsSince = 1096 * kMicrosPerDay;

// Writers cut timestamps to milliseconds, and Spark cuts zone offsets to minutes.
std::optional<Value> LoosenTimestamp(int64_t micros, std::string_view text, const Type& type,
                                     Side side) {
  const bool offset_cut = type.kind == TypeKind::kTimestamp && !text.ends_with('Z') &&
                          micros < kWholeMinuteOffsetsSince;
  const int64_t slack = offset_cut ? 60 * kMicrosPerSecond : 0;
  int64_t bound = 0;
  if (__builtin_add_overflow(micros, side == Side::kUpper ? slack + 999 : -slack, &bound))
    return {};
  return bound;
}

// Some writers pass decimals through a double, which keeps 15 digits.
Value LoosenDecimal(Int128 unscaled, Side side) {
  const Int128 slack = (unscaled < 0 ? -unscaled : unscaled) / PowerOfTen(15);
  return side == Side::kUpper ? unscaled + slack : unscaled - slack;
}

std::optional<Value> LoosenDouble(double value, std::string_view text, const Field& field,
                                  Side side) {
  if (std::isnan(value)) return {};
  if (!WasWidened(field)) return value;
  // The text may stand for a float: 0.1 is then 0.10000000149.
  const auto narrow = ParseValue(text, Type::Of(TypeKind::kFloat));
  if (!narrow) return value;
  const double other = std::get<double>(*narrow);
  return side == Side::kUpper ? std::max(value, other) : std::min(value, other);
}

// Not every writer raises a maximum that it has cut. Older Spark appended U+FFFD, which sorts below
// emoji, and could cut one of those in half, leaving a question mark.
std::string LoosenMaximum(std::string_view text) {
  constexpr std::string_view kReplacement = "\xEF\xBF\xBD";
  if (text.ends_with(kReplacement)) {
    text.remove_suffix(kReplacement.size());
    if (text.ends_with('?')) text.remove_suffix(1);
  } else if (CountCodePoints(text) < kUsualPrefixLength) {
    return std::string(text);
  }
  return std::string(text).append(kHighestCodePoint);
}

std::optional<Value> ParseBound(const std::string& text, const Field& field, Side side) {
  const Type& type = field.type;
  if (type.kind == TypeKind::kString) return side == Side::kUpper ? LoosenMaximum(text) : text;
  const bool timestamp = type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampNtz;
  if (!timestamp && !type.IsNumeric() && type.kind != TypeKind::kDate) return {};
  std::optional<Value> value = ParseValue(text, type);
  if (!value) return {};
  if (timestamp) return LoosenTimestamp(std::get<int64_t>(*value), text, type, side);
  if (type.IsFloating()) return LoosenDouble(std::get<double>(*value), text, field, side);
  if (type.kind == TypeKind::kDecimal) return LoosenDecimal(std::get<Int128>(*value), side);
  return value;
}

// Takes numbers as the text that was written, since a double would round longs and decimals.
class StatsParser : public nlohmann::json_sax<Json> {
 public:
  explicit StatsParser(const std::map<ColumnPath, const Field*>& fields) : fields_(fields) {}

  std::optional<int64_t> rows;
  bool tight = true;
  bool failed = false;
  StatsByField stats;

  bool null() override { return true; }
  bool boolean(bool value) override {
    if (depth_ == 1 && section_ == "tightBounds") tight = value;
    return true;
  }
  bool number_integer(int64_t value) override { return Scalar(std::to_string(value), false); }
  bool number_unsigned(uint64_t value) override { return Scalar(std::to_string(value), false); }
  bool number_float(double /*value*/, const std::string& text) override {
    return Scalar(text, false);
  }
  bool string(std::string& text) override { return Scalar(text, true); }
  bool binary(binary_t& /*value*/) override { return true; }
  bool key(std::string& name) override {
    (depth_ == 1 ? section_ : path_.back()) = name;
    return true;
  }
  bool start_object(size_t /*size*/) override { return Enter(); }
  bool end_object() override { return Leave(); }
  bool start_array(size_t /*size*/) override { return Enter(); }
  bool end_array() override { return Leave(); }
  bool parse_error(size_t /*position*/, const std::string& /*token*/,
                   const Json::exception& /*error*/) override {
    failed = true;
    return false;
  }

 private:
  bool Enter() {
    if (++depth_ > 1) path_.emplace_back();
    return depth_ <= kMaxNestingDepth;
  }

  bool Leave() {
    if (depth_-- > 1) path_.pop_back();
    return true;
  }

  // Returns whether there is more to look for.
  bool Scalar(const std::string& text, bool quoted) {
    if (depth_ == 1 && section_ == "numRecords") {
      rows = ParseInteger(text);
      return !fields_.empty();
    }
    const auto found = fields_.find(path_);
    if (found == fields_.end()) return true;
    const Field& field = *found->second;
    if (section_ == "nullCount") {
      stats[field.id].null_count = ParseInteger(text);
    } else if (field.type.kind == TypeKind::kString && !quoted) {
      return true;
    } else if (section_ == "minValues") {
      stats[field.id].lower = ParseBound(text, field, Side::kLower);
    } else if (section_ == "maxValues") {
      stats[field.id].upper = ParseBound(text, field, Side::kUpper);
    }
    return true;
  }

  const std::map<ColumnPath, const Field*>& fields_;
  int depth_ = 0;
  std::string section_;
  ColumnPath path_;
};

}  // namespace

StatsReader::StatsReader(const Schema& schema, const std::vector<FieldId>& wanted) {
  for (const FieldId id : wanted) {
    const FieldChain chain = schema.ChainOf(id);
    if (!chain.empty() && !IsRepeated(chain)) fields_[StoredPathOf(chain)] = chain.back();
  }
}

void StatsReader::Read(const AddFile& add, DataFile& file) const {
  if (add.stats.empty()) return;
  StatsParser parser(fields_);
  Json::sax_parse(add.stats, &parser);
  if (parser.failed || parser.rows.value_or(0) < 0 || parser.rows > kMaxCount) return;
  file.row_count = parser.rows;
  // Once rows are deleted, a count of nulls says only "none" or "all".
  const bool exact_counts = parser.tight && add.deletion_vector.is_null();
  for (auto& [id, column] : parser.stats) {
    column.value_count = parser.rows;
    const int64_t nulls = column.null_count.value_or(0);
    const bool between = nulls > 0 && nulls < parser.rows.value_or(INT64_MAX);
    if (nulls != 0 && nulls != parser.rows && !(between && exact_counts)) column.null_count.reset();
  }
  file.stats = std::move(parser.stats);
}

}  // namespace sandur::delta
