#include "delta/stats_reader.h"

#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "delta/column_mapping.h"
#include "delta/type_widening.h"
#include "io/json_scanner.h"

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

}  // namespace

// Takes numbers as the text that was written, since a double would round longs and decimals.
class StatsReader::Parser {
 public:
  explicit Parser(std::string_view text) : in_(text) {}

  std::optional<int64_t> rows;
  bool tight = true;
  StatsByField stats;

  bool Parse(const std::vector<Wanted>& wanted) {
    // Nearly every writer starts with it.
    if (JsonScanner start = in_; wanted.empty() && start.Take(R"({"numRecords":)")) {
      rows = ParseInteger(start.Value());
      return true;
    }
    in_.Members([&](std::string_view key) {
      if (key == R"("minValues")") return Section(wanted, Side::kLower);
      if (key == R"("maxValues")") return Section(wanted, Side::kUpper);
      if (key == R"("nullCount")") return Section(wanted, std::nullopt);
      const std::string_view value = in_.Value();
      if (key == R"("numRecords")") rows = ParseInteger(value);
      if (key == R"("tightBounds")") tight = value != "false";
    });
    return !in_.failed() && in_.Rest().empty();
  }

 private:
  static const Wanted* Find(const std::vector<Wanted>& wanted, std::string_view key) {
    const auto named = [&](std::string_view name) {
      const auto found = std::ranges::find(wanted, name, &Wanted::stored_name);
      return found != wanted.end() ? &*found : nullptr;
    };
    if (!std::ranges::contains(key, '\\')) return named(key.substr(1, key.size() - 2));
    const std::optional<std::string> name = UnquoteJson(key);
    return name ? named(*name) : nullptr;
  }

  // Without a side, it holds counts of nulls.
  void Section(const std::vector<Wanted>& wanted, std::optional<Side> side) {
    if (wanted.empty() || !in_.Rest().starts_with('{')) {
      in_.Value();
      return;
    }
    size_t unseen = wanted.size();
    in_.Members([&](std::string_view key) {
      const Wanted* found = Find(wanted, key);
      if (found != nullptr && in_.Rest().starts_with('{')) {
        Section(found->children, side);
      } else if (const std::string_view value = in_.Value();
                 found != nullptr && found->field != nullptr && !value.empty()) {
        Take(value, *found->field, side);
      }
      if (found != nullptr && --unseen == 0) PassPlainMembers();
    });
  }

  // Goes straight to the next closing brace, if that can only be the object's own.
  void PassPlainMembers() {
    const std::string_view members = in_.Rest().substr(0, in_.Rest().find('}'));
    const bool is_plain = !members.contains('{') && !members.contains('\\');
    uint8_t quotes = 0;
    for (const char c : members) quotes += c == '"' ? 1 : 0;
    if (is_plain && quotes % 2 == 0) in_.Take(members);
  }

  void Take(std::string_view value, const Field& field, std::optional<Side> side) {
    const bool quoted = value.front() == '"';
    if (!quoted && value.front() != '-' && (value.front() < '0' || value.front() > '9')) return;
    const std::optional<std::string> text = quoted ? UnquoteJson(value) : std::string(value);
    if (!text) return;
    if (!side) {
      stats[field.id].null_count = ParseInteger(*text);
    } else if (quoted || field.type.kind != TypeKind::kString) {
      ColumnStats& column = stats[field.id];
      (side == Side::kLower ? column.lower : column.upper) = ParseBound(*text, field, *side);
    }
  }

  JsonScanner in_;
};

StatsReader::StatsReader(const Schema& schema, const std::vector<FieldId>& wanted) {
  for (const FieldId id : wanted) {
    const FieldChain chain = schema.ChainOf(id);
    if (chain.empty() || IsRepeated(chain)) continue;
    std::vector<Wanted>* level = &wanted_;
    Wanted* leaf = nullptr;
    for (const std::string& name : StoredPathOf(chain)) {
      const auto found = std::ranges::find(*level, name, &Wanted::stored_name);
      leaf = found != level->end() ? &*found : &level->emplace_back(name);
      level = &leaf->children;
    }
    if (leaf != nullptr) leaf->field = chain.back();
  }
}

void StatsReader::Read(const AddFile& add, DataFile& file) const {
  if (add.stats.empty()) return;
  Parser parser(add.stats);
  if (!parser.Parse(wanted_) || parser.rows.value_or(0) < 0 || parser.rows > kMaxCount) return;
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
