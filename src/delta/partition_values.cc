#include "delta/partition_values.h"

#include <algorithm>

#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

// File systems allow names of 255 bytes.
constexpr size_t kMaxSegmentBytes = 240;

std::optional<std::string> RecordedValue(const PartitionValues& values, const std::string& name) {
  for (const auto& [key, value] : values) {
    if (key == name) return value;
  }
  for (const auto& [key, value] : values) {
    if (EqualsIgnoreCase(key, name)) return value;
  }
  return std::nullopt;
}

Value ParseOne(const std::string& text, const Field& column, const TimeZone& zone) {
  if (text.empty()) return {};
  if (column.type.kind == TypeKind::kString || column.type.kind == TypeKind::kBinary) return text;
  if (auto value = ParseValue(text, column.type, zone)) return *std::move(value);
  throw Corrupt(
      Format("the Delta log gives the partition column `{}` the value '{}', which is no {}",
             column.name, text, ToString(column.type)));
}

std::optional<std::string> SerializeOne(const Value& value, const Field& column) {
  if (IsNull(value)) return std::nullopt;
  if (const auto* text = std::get_if<std::string>(&value)) {
    if (!IsValidUtf8(*text)) {
      throw Error(errc::kIncompatibleDataForTable,
                  Format("Delta records partition values as text, and a value of `{}` is not valid "
                         "UTF-8",
                         column.name));
    }
    return text->empty() ? std::nullopt : std::optional(*text);
  }
  switch (column.type.kind) {
    case TypeKind::kDecimal:
      return FormatDecimal(std::get<Int128>(value), column.type.scale);
    case TypeKind::kTimestamp:
      return FormatTimestamp(std::get<int64_t>(value), 'T', 6) + "Z";
    case TypeKind::kTimestampNtz:
      return FormatTimestamp(std::get<int64_t>(value), ' ', 6);
    default:
      return FormatValue(value, column.type);
  }
}

}  // namespace

PartitionCodec::PartitionCodec(const TableDefinition& table) {
  for (const PartitionField& field : table.partitioning.fields) {
    columns_.push_back(*table.schema.Find(field.source_id));
  }
}

Partition PartitionCodec::Parse(const PartitionValues& values, const TimeZone& zone) const {
  Partition partition;
  partition.reserve(columns_.size());
  for (const Field& column : columns_) {
    partition.push_back(
        ParseOne(RecordedValue(values, column.StoredName()).value_or(""), column, zone));
  }
  return partition;
}

PartitionValues PartitionCodec::Serialize(const Partition& partition) const {
  if (partition.size() != columns_.size()) {
    throw Error(errc::kInternalError, "a file's partition does not fit the table");
  }
  PartitionValues values;
  for (size_t i = 0; i < columns_.size(); ++i) {
    values.emplace_back(columns_[i].StoredName(), SerializeOne(partition[i], columns_[i]));
  }
  return values;
}

std::string PartitionCodec::Folder(const Partition& partition) const {
  std::string folder;
  for (const auto& [name, value] : Serialize(partition)) {
    const std::string segment = PercentEncode(name, " ") + "=" +
                                PercentEncode(value.value_or("__HIVE_DEFAULT_PARTITION__"), " ");
    folder += segment.substr(0, kMaxSegmentBytes) + "/";
  }
  return folder;
}

std::string FormatTimestamp(int64_t micros, char separator, int digits) {
  const int64_t time = FloorMod(micros, kMicrosPerDay);
  const int64_t seconds = time / kMicrosPerSecond;
  return Format("{}{}{:02}:{:02}:{:02}.{}",
                FormatValue(FloorDiv(micros, kMicrosPerDay), Type::Of(TypeKind::kDate)), separator,
                seconds / 3600, seconds / 60 % 60, seconds % 60,
                Format("{:06}", time % kMicrosPerSecond).substr(0, digits));
}

}  // namespace sandur::delta
