#include "iceberg/metrics.h"

#include "core/text.h"
#include "iceberg/single_value.h"

namespace sandur::iceberg {
namespace {

using Bytes = std::optional<std::string>;

void ReadBounds(const Bytes& lower, const Bytes& upper, const Type& type, ColumnStats& stats) {
  // Java orders UUIDs by their signed halves in some places and as unsigned bytes in others.
  if (type.kind == TypeKind::kUuid) return;
  std::optional<Value> least = lower ? ValueFromBytes(*lower, type) : std::nullopt;
  std::optional<Value> most = upper ? ValueFromBytes(*upper, type) : std::nullopt;
  // Old writers let a NaN into the comparison, which spoils both bounds.
  if ((least && IsNaN(*least)) || (most && IsNaN(*most))) return;
  if (least && most && Compare(*least, *most) > 0) return;
  stats.lower = std::move(least);
  stats.upper = std::move(most);
}

// Iceberg orders -0.0 before 0.0, while our bounds take them as equal.
Bytes BoundBytes(const std::optional<Value>& bound, const Type& type, double zero) {
  if (!bound || IsNull(*bound) || IsNaN(*bound)) return std::nullopt;
  return ValueToBytes(type.IsFloating() && std::get<double>(*bound) == 0 ? zero : *bound, type);
}

Bytes TruncateBinaryUpperBound(std::string bytes, size_t length) {
  if (bytes.size() <= length) return bytes;
  bytes.resize(length);
  while (!bytes.empty() && bytes.back() == '\xff') bytes.pop_back();
  if (bytes.empty()) return std::nullopt;
  bytes.back() = static_cast<char>(static_cast<uint8_t>(bytes.back()) + 1);
  return bytes;
}

void Truncate(ColumnMetrics& metrics, TypeKind kind, size_t length) {
  Bytes& lower = metrics.lower;
  Bytes& upper = metrics.upper;
  if (kind == TypeKind::kBinary) {
    if (lower) lower = lower->substr(0, length);
    if (upper) upper = TruncateBinaryUpperBound(*upper, length);
  } else if (kind == TypeKind::kString) {
    // Other readers decode a string bound, and fail on what is not UTF-8.
    lower = lower && IsValidUtf8(*lower) ? Bytes(FirstCodePoints(*lower, length)) : std::nullopt;
    upper = upper && IsValidUtf8(*upper) ? TruncateUpperBound(*upper, length) : std::nullopt;
  }
}

std::optional<int64_t> Count(std::optional<int64_t> count) {
  return count >= 0 ? count : std::nullopt;
}

}  // namespace

std::map<FieldId, StatsColumn> StatsColumnsOf(const Schema& schema) {
  std::map<FieldId, StatsColumn> columns;
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    const Field& field = *chain.back();
    if (!field.type.IsNested())
      columns[field.id] = {field.type, chain.size() > 1, IsRepeated(chain)};
  });
  return columns;
}

ColumnStats TrustedStats(const ColumnMetrics& metrics, const StatsColumn& column) {
  ColumnStats stats{.size_bytes = Count(metrics.size)};
  if (column.repeated || column.type.kind == TypeKind::kVariant) return stats;
  ReadBounds(metrics.lower, metrics.upper, column.type, stats);
  stats.nan_count = Count(metrics.nans);
  // Java's counts can leave out the rows in which a parent struct is NULL.
  if (!column.nested) {
    stats.value_count = Count(metrics.values);
    stats.null_count = Count(metrics.nulls);
  }
  return stats;
}

ColumnMetrics MetricsOf(const ColumnStats& stats, const StatsColumn& column, MetricsMode mode) {
  if (!mode.counts) return {};
  ColumnMetrics metrics{.size = stats.size_bytes};
  if (column.repeated) return metrics;
  const Type& type = column.type;
  metrics.values = stats.value_count;
  metrics.nulls = stats.null_count;
  if (type.IsFloating()) metrics.nans = stats.nan_count;
  if (mode.bound_length == 0 || type.kind == TypeKind::kUuid || type.kind == TypeKind::kVariant) {
    return metrics;
  }
  metrics.lower = BoundBytes(stats.lower, type, -0.0);
  metrics.upper = BoundBytes(stats.upper, type, 0.0);
  Truncate(metrics, type.kind, mode.bound_length);
  return metrics;
}

void Include(std::vector<ColumnStats>& fields, const Partition& partition) {
  fields.resize(partition.size());
  for (size_t i = 0; i < partition.size(); ++i) {
    ColumnStats& stats = fields[i];
    const Value& value = partition[i];
    stats.null_count = stats.null_count.value_or(0) + (IsNull(value) ? 1 : 0);
    stats.nan_count = stats.nan_count.value_or(0) + (IsNaN(value) ? 1 : 0);
    if (IsNull(value) || IsNaN(value)) continue;
    if (!stats.lower || Compare(value, *stats.lower) < 0) stats.lower = value;
    if (!stats.upper || Compare(value, *stats.upper) > 0) stats.upper = value;
  }
}

std::vector<PartitionSummary> SummariesOf(const std::vector<ColumnStats>& fields,
                                          const PartitionLayout& layout) {
  std::vector<PartitionSummary> summaries;
  for (size_t i = 0; i < fields.size(); ++i) {
    const ColumnStats& stats = fields[i];
    summaries.push_back({stats.null_count > 0, stats.nan_count > 0,
                         BoundBytes(stats.lower, layout.types[i], -0.0),
                         BoundBytes(stats.upper, layout.types[i], 0.0)});
  }
  return summaries;
}

std::vector<ColumnStats> PartitionStats(const ManifestFile& manifest,
                                        const PartitionLayout& layout) {
  std::vector<ColumnStats> fields(layout.types.size());
  if (manifest.partitions.size() != fields.size()) return fields;
  for (size_t i = 0; i < fields.size(); ++i) {
    const PartitionSummary& summary = manifest.partitions[i];
    ReadBounds(summary.lower, summary.upper, layout.types[i], fields[i]);
    if (!summary.contains_null) fields[i].null_count = 0;
    if (summary.contains_nan == false) fields[i].nan_count = 0;
  }
  return fields;
}

}  // namespace sandur::iceberg
