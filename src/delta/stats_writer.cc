#include "delta/stats_writer.h"

#include <algorithm>
#include <cmath>

#include "core/calendar.h"
#include "core/settings.h"
#include "core/text.h"
#include "core/value_text.h"
#include "delta/json.h"
#include "delta/partition_values.h"
#include "delta/properties.h"

namespace sandur::delta {
namespace {

constexpr int64_t kDefaultIndexedColumns = 32;
constexpr int64_t kDefaultPrefixLength = 32;

// An array or a map counts as one leaf.
void CollectLeaves(const Field& field, std::vector<FieldId>& leaves) {
  if (field.type.kind != TypeKind::kStruct) {
    leaves.push_back(field.id);
    return;
  }
  for (const Field& child : field.type.children) CollectLeaves(child, leaves);
}

std::vector<FieldId> IndexedLeaves(const TableDefinition& table) {
  std::vector<FieldId> leaves;
  if (const auto listed = GetText(table.properties, property::kStatsColumns)) {
    for (const ColumnPath& path : ParseColumnList(*listed)) {
      if (const Field* field = table.schema.Find(path)) CollectLeaves(*field, leaves);
    }
    return leaves;
  }
  for (const Field& field : table.schema.fields) {
    if (!std::ranges::contains(table.partitioning.fields, field.id, &PartitionField::source_id)) {
      CollectLeaves(field, leaves);
    }
  }
  const int64_t count = GetInteger(table.properties, property::kIndexedColumnCount, -1)
                            .value_or(kDefaultIndexedColumns);
  if (count >= 0 && count < std::ssize(leaves)) leaves.resize(count);
  return leaves;
}

// Readers disagree on how other years are spelled.
bool HasFourDigitYear(int64_t days) {
  const int64_t year = DateFromDays(days).year;
  return year >= 1 && year <= 9999;
}

// Cuts a bound outward, to the precision that the log keeps.
std::optional<Value> Shorten(const Value& bound, const Type& type, bool upper, size_t length) {
  if (type.kind == TypeKind::kString) {
    const auto& text = std::get<std::string>(bound);
    if (!IsValidUtf8(text)) return {};
    if (!upper) return std::string(FirstCodePoints(text, length));
    return TruncateUpperBound(text, length);
  }
  if (type.kind == TypeKind::kTimestamp || type.kind == TypeKind::kTimestampNtz) {
    const int64_t micros = std::get<int64_t>(bound);
    if (!HasFourDigitYear(FloorDiv(micros, kMicrosPerDay))) return {};
    return FloorDiv(micros + (upper ? 999 : 0), 1000) * 1000;
  }
  return bound;
}

std::optional<std::string> BoundText(const Field& field, const ColumnStats& stats, bool upper,
                                     size_t length) {
  const std::optional<Value>& bound = upper ? stats.upper : stats.lower;
  // Spark ranks NaN highest and has no NaN count, so a maximum that ignores it would hide rows.
  const bool hides_nan = field.type.IsFloating() && stats.nan_count != 0;
  if (!bound || IsNull(*bound) || hides_nan || field.type.kind == TypeKind::kBoolean) return {};
  const std::optional<Value> shortened = Shorten(*bound, field.type, upper, length);
  return shortened ? StatisticText(*shortened, field.type) : std::nullopt;
}

// The members of a JSON object as they are spelled, since parsing would round decimals.
std::vector<std::string_view> SplitMembers(std::string_view object) {
  std::vector<std::string_view> members;
  if (!object.starts_with('{') || !Json::accept(object)) return members;
  int depth = 0;
  bool quoted = false;
  for (size_t i = 0, start = 1; i < object.size(); ++i) {
    const char c = object[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    if (c == '{' || c == '[') ++depth;
    if (c == '}' || c == ']') --depth;
    if (depth == 0 || (depth == 1 && c == ',')) {
      members.push_back(Trim(object.substr(start, i - start)));
      start = i + 1;
    }
  }
  return members;
}

}  // namespace

StatsWriter::StatsWriter(const TableDefinition& table, const std::vector<FieldId>& clustering)
    : schema_(table.schema),
      indexed_(clustering.begin(), clustering.end()),
      prefix_length_(GetInteger(table.properties, property::kStringPrefixLength)
                         .value_or(kDefaultPrefixLength)) {
  for (const FieldId id : IndexedLeaves(table)) indexed_.insert(id);
  for (const PartitionField& field : table.partitioning.fields) indexed_.erase(field.source_id);
}

std::string StatsWriter::Write(const DataFile& file) const {
  if (!file.row_count) return "";
  const auto bounds = [&](bool upper) {
    return Section(schema_.fields, file.stats, [&](const Field& field, const ColumnStats& stats) {
      return BoundText(field, stats, upper, prefix_length_);
    });
  };
  const std::string nulls =
      Section(schema_.fields, file.stats, [](const Field&, const ColumnStats& stats) {
        return stats.null_count.transform([](int64_t count) { return std::to_string(count); });
      });
  return Format(R"({{"numRecords":{},"minValues":{},"maxValues":{},"nullCount":{}}})",
                *file.row_count, bounds(false), bounds(true), nulls);
}

std::string StatsWriter::Section(const std::vector<Field>& fields, const StatsByField& stats,
                                 const Statistic& statistic) const {
  std::vector<std::string> members;
  for (const Field& field : fields) {
    std::optional<std::string> text;
    if (field.type.kind == TypeKind::kStruct) {
      text = Section(field.type.children, stats, statistic);
    } else if (indexed_.contains(field.id) && stats.contains(field.id)) {
      text = statistic(field, stats.at(field.id));
    }
    if (text && text != "{}") members.push_back(Dump(field.StoredName()) + ":" + *text);
  }
  return "{" + Join(members, ",") + "}";
}

std::optional<std::string> StatisticText(const Value& value, const Type& type) {
  if (IsNull(value)) return {};
  if (type.IsIntegral() || type.kind == TypeKind::kBoolean) return FormatValue(value, type);
  switch (type.kind) {
    case TypeKind::kFloat:  // With a double's digits, which stay exact if the column is widened.
    case TypeKind::kDouble:
      if (!std::isfinite(std::get<double>(value))) return {};
      return Dump(std::get<double>(value));
    case TypeKind::kDecimal:
      return FormatDecimal(std::get<Int128>(value), type.scale);
    case TypeKind::kString:
      if (!IsValidUtf8(std::get<std::string>(value))) return {};
      return Dump(std::get<std::string>(value));
    case TypeKind::kDate:
      if (!HasFourDigitYear(std::get<int64_t>(value))) return {};
      return Dump(FormatValue(value, type));
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz: {
      const int64_t micros = std::get<int64_t>(value);
      if (!HasFourDigitYear(FloorDiv(micros, kMicrosPerDay))) return {};
      return Dump(FormatTimestamp(micros, 'T', micros % 1000 == 0 ? 3 : 6) +
                  (type.kind == TypeKind::kTimestamp ? "Z" : ""));
    }
    default:
      return {};
  }
}

std::string WidenStats(std::string_view stats, int64_t row_count) {
  std::string widened = Format(R"({{"numRecords":{},)", row_count);
  for (const std::string_view member : SplitMembers(Trim(stats))) {
    for (const char* kept : {R"("minValues")", R"("maxValues")", R"("nullCount")"}) {
      if (member.starts_with(kept)) widened.append(member).append(",");
    }
  }
  return widened + R"("tightBounds":false})";
}

}  // namespace sandur::delta
