#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "iceberg/delete_index.h"
#include "iceberg/history.h"
#include "iceberg/listing.h"
#include "iceberg/metadata_tables.h"
#include "iceberg/single_value.h"

namespace sandur::iceberg {
namespace {

using listing::Column;
using listing::Flag;
using listing::Int;
using listing::Long;
using listing::OrNull;
using listing::Source;
using listing::Text;
using listing::Time;
using listing::ToValue;
using Manifests = std::vector<ManifestFile>;

// The column `partition`: a struct of the fields of all specs whose source columns still exist.
class UnifiedPartition {
 public:
  UnifiedPartition(const ManifestReader& reader, const Schema& schema) : reader_(reader) {
    for (const auto& [spec_id, spec] : reader.metadata().specs) {
      for (const auto& [field, type] : std::views::zip(spec.fields, reader.Layout(spec_id).types)) {
        if (schema.Find(field.source_id) == nullptr || type.kind == TypeKind::kNull) continue;
        // The newest name wins, but a field that became void keeps its type.
        Field& column = columns_.try_emplace(field.field_id, Field{"", type}).first->second;
        column.name = field.name;
        if (field.transform.kind != Transform::Kind::kVoid) column.type = type;
      }
    }
  }

  bool empty() const { return columns_.empty(); }
  Field column() const {
    return {"partition", Type::Struct({std::from_range, columns_ | std::views::values})};
  }

  Partition Of(const ManifestEntry& entry) const {
    const PartitionLayout& layout = reader_.Layout(entry.spec_id);
    const std::vector<PartitionField>& fields = layout.spec.fields;
    Partition values;
    for (const auto& [id, column] : columns_) {
      const size_t at = std::ranges::find(fields, id, &PartitionField::field_id) - fields.begin();
      // Old version 1 writers gave one id to unrelated fields.
      const bool fits = at < fields.size() && SameType(layout.types[at], column.type);
      values.push_back(fits ? entry.partition[at] : Value());
    }
    return values;
  }

 private:
  const ManifestReader& reader_;
  std::map<FieldId, Field> columns_;
};

template <typename T>
Cell Nested(const std::vector<T>& values) {
  std::vector<Cell> cells;
  cells.reserve(values.size());
  for (const T& value : values) cells.emplace_back(ToValue(value));
  return Cell::Nested(std::move(cells));
}

template <typename T>
Cell ListOrNull(const std::vector<T>& values) {
  return values.empty() ? Cell() : Nested(values);
}

template <typename T>
Cell MetricMap(const ManifestEntry& entry, std::optional<T> ColumnMetrics::* metric) {
  std::vector<Value> pairs;
  for (const auto& [id, column] : entry.metrics) {
    if (column.*metric) pairs.insert(pairs.end(), {ToValue(id), OrNull(column.*metric)});
  }
  return entry.content == Content::kData ? Nested(pairs) : ListOrNull(pairs);
}

Value Bound(const std::optional<std::string>& bytes, const Type& type) {
  return bytes ? ValueFromBytes(*bytes, type).value_or(Value()) : Value();
}

// The column `readable_metrics`: a struct for each primitive field, sorted by dotted name.
class ReadableMetrics {
 public:
  explicit ReadableMetrics(const Schema& schema) {
    WalkFields(schema.fields, [&](const FieldChain& chain) {
      const Type& type = chain.back()->type;
      if (type.IsNested() || type.kind == TypeKind::kVariant) return;
      fields_[Join(PathOf(chain), ".")] = chain.back();
    });
  }

  Field column() const {
    std::vector<Field> columns;
    for (const auto& [name, field] : fields_) {
      columns.push_back({name, Type::Struct({Long("column_size"),
                                             Long("value_count"),
                                             Long("null_value_count"),
                                             Long("nan_value_count"),
                                             {"lower_bound", field->type},
                                             {"upper_bound", field->type}})});
    }
    return {"readable_metrics", Type::Struct(std::move(columns))};
  }

  Cell Of(const ManifestEntry& entry) const {
    std::vector<Cell> cells;
    for (const auto& [name, field] : fields_) {
      const auto found = entry.metrics.find(field->id);
      const ColumnMetrics metrics = found != entry.metrics.end() ? found->second : ColumnMetrics{};
      cells.push_back(
          Cell::Nested({OrNull(metrics.size), OrNull(metrics.values), OrNull(metrics.nulls),
                        OrNull(metrics.nans), Bound(metrics.lower, field->type),
                        Bound(metrics.upper, field->type)}));
    }
    return Cell::Nested(std::move(cells));
  }

 private:
  std::map<std::string, const Field*> fields_;
};

constexpr ptrdiff_t kPartitionPosition = 4;

std::vector<Field> FileColumns(const UnifiedPartition& partition, const ReadableMetrics& readable) {
  const Type number = Type::Of(TypeKind::kInt);
  const Type counts = Type::Map(number, Type::Of(TypeKind::kLong));
  const Type bounds = Type::Map(number, Type::Of(TypeKind::kBinary));
  std::vector<Field> columns = {Int("content"),
                                Text("file_path"),
                                Text("file_format"),
                                Int("spec_id"),
                                Long("record_count"),
                                Long("file_size_in_bytes"),
                                {"column_sizes", counts},
                                {"value_counts", counts},
                                {"null_value_counts", counts},
                                {"nan_value_counts", counts},
                                {"lower_bounds", bounds},
                                {"upper_bounds", bounds},
                                Column("key_metadata", TypeKind::kBinary),
                                {"split_offsets", Type::Array(Type::Of(TypeKind::kLong))},
                                {"equality_ids", Type::Array(number)},
                                Int("sort_order_id"),
                                Long("first_row_id"),
                                Text("referenced_data_file"),
                                Long("content_offset"),
                                Long("content_size_in_bytes"),
                                readable.column()};
  if (!partition.empty()) columns.insert(columns.begin() + kPartitionPosition, partition.column());
  return columns;
}

Row FileRow(const ManifestEntry& entry, const UnifiedPartition& partition,
            const ReadableMetrics& readable) {
  Row row = {Value(static_cast<int64_t>(entry.content)),
             Value(entry.path),
             Value(ToUpper(entry.format)),
             ToValue(entry.spec_id),
             Value(entry.record_count),
             Value(entry.size_bytes),
             MetricMap(entry, &ColumnMetrics::size),
             MetricMap(entry, &ColumnMetrics::values),
             MetricMap(entry, &ColumnMetrics::nulls),
             MetricMap(entry, &ColumnMetrics::nans),
             MetricMap(entry, &ColumnMetrics::lower),
             MetricMap(entry, &ColumnMetrics::upper),
             Value(),
             ListOrNull(entry.split_offsets),
             ListOrNull(entry.equality_ids),
             OrNull(entry.sort_order_id),
             OrNull(entry.first_row_id),
             OrNull(entry.referenced_file),
             OrNull(entry.content_offset),
             OrNull(entry.content_size),
             readable.Of(entry)};
  if (!partition.empty()) row.insert(row.begin() + kPartitionPosition, Nested(partition.Of(entry)));
  return row;
}

RowSourcePtr Files(const ManifestReader& reader, const Schema& schema, const Manifests& manifests) {
  // Cells take far more memory than the batches that they become.
  constexpr size_t kBatchRows = 1024;
  const UnifiedPartition partition(reader, schema);
  const ReadableMetrics readable(schema);
  const std::vector<Field> fields = Schema::Numbered(FileColumns(partition, readable)).fields;
  const auto read = [&](const ManifestFile& manifest, std::vector<Batch>& batches) {
    std::vector<Row> rows;
    reader.Read(manifest, nullptr, [&](const ManifestEntry& entry) {
      if (entry.IsLive()) rows.push_back(FileRow(entry, partition, readable));
      if (rows.size() == kBatchRows)
        batches.push_back(BatchOfRows(fields, std::exchange(rows, {})));
    });
    if (!rows.empty()) batches.push_back(BatchOfRows(fields, rows));
  };
  return MemorySource(fields, Gather<Batch>(reader.context(), manifests, read));
}

struct PartitionTotals {
  Partition partition;
  int32_t spec_id = 0;
  // By Content.
  std::array<EntryCounts, 3> counts{};
  int64_t data_bytes = 0;
  const SnapshotRecord* last_update = nullptr;

  void Add(const ManifestEntry& entry, const SnapshotRecord* snapshot) {
    EntryCounts& total = counts.at(static_cast<size_t>(entry.content));
    ++total.files;
    total.rows += entry.record_count;
    if (entry.content == Content::kData) data_bytes += entry.size_bytes;
    if (snapshot != nullptr &&
        (last_update == nullptr || snapshot->timestamp_ms > last_update->timestamp_ms)) {
      last_update = snapshot;
      spec_id = entry.spec_id;
    }
  }

  Row ToRow() const {
    const auto& [data, positions, equality] = counts;
    const bool known = last_update != nullptr;
    return {Nested(partition),
            ToValue(spec_id),
            Value(data.rows),
            Value(data.files),
            Value(data_bytes),
            Value(positions.rows),
            Value(positions.files),
            Value(equality.rows),
            Value(equality.files),
            known ? Value(MillisToMicros(last_update->timestamp_ms)) : Value(),
            known ? Value(last_update->id) : Value()};
  }
};

RowSourcePtr Partitions(const ManifestReader& reader, const Schema& schema,
                        const Manifests& manifests) {
  const UnifiedPartition partition(reader, schema);
  const std::map<int64_t, SnapshotRecord> snapshots = reader.metadata().SnapshotsById();
  const std::set<FieldId> no_columns;
  std::map<std::string, PartitionTotals> totals;
  for (const ManifestFile& manifest : manifests) {
    reader.Read(manifest, &no_columns, [&](const ManifestEntry& entry) {
      if (!entry.IsLive()) return;
      const Partition values = partition.Of(entry);
      const auto snapshot = snapshots.find(entry.snapshot_id);
      totals.try_emplace(PartitionKey(0, values), values, entry.spec_id)
          .first->second.Add(entry, snapshot != snapshots.end() ? &snapshot->second : nullptr);
    });
  }
  std::vector<Field> columns = {partition.column(),
                                Int("spec_id"),
                                Long("record_count"),
                                Int("file_count"),
                                Long("total_data_file_size_in_bytes"),
                                Long("position_delete_record_count"),
                                Int("position_delete_file_count"),
                                Long("equality_delete_record_count"),
                                Int("equality_delete_file_count"),
                                Time("last_updated_at"),
                                Long("last_updated_snapshot_id")};
  const ptrdiff_t omitted = partition.empty() ? 2 : 0;
  std::vector<Row> rows;
  for (const auto& [key, total] : totals) {
    Row& row = rows.emplace_back(total.ToRow());
    row.erase(row.begin(), row.begin() + omitted);
  }
  return Source({columns.begin() + omitted, columns.end()}, rows);
}

Cell Summaries(const ManifestFile& manifest, const PartitionLayout& layout) {
  std::vector<Cell> cells;
  for (const auto& [summary, field, type] :
       std::views::zip(manifest.partitions, layout.spec.fields, layout.types)) {
    cells.push_back(
        Cell::Nested({Value(summary.contains_null), OrNull(summary.contains_nan),
                      Value(PartitionText(Bound(summary.lower, type), field.transform, type)),
                      Value(PartitionText(Bound(summary.upper, type), field.transform, type))}));
  }
  return Cell::Nested(std::move(cells));
}

RowSourcePtr ManifestRows(const ManifestReader& reader, const Manifests& manifests) {
  std::vector<Row> rows;
  for (const ManifestFile& manifest : manifests) {
    Row row = {ToValue(manifest.holds_deletes ? 1 : 0), Value(manifest.path),
               Value(manifest.length), ToValue(manifest.spec_id),
               Value(manifest.added_snapshot_id)};
    const ManifestCounts counts = manifest.counts.value_or(ManifestCounts{});
    for (const bool deletes : {false, true}) {
      for (const EntryCounts& count : {counts.added, counts.existing, counts.deleted}) {
        const Value files = manifest.counts ? Value(count.files) : Value();
        row.emplace_back(deletes == manifest.holds_deletes ? files : ToValue(0));
      }
    }
    row.push_back(Summaries(manifest, reader.Layout(manifest.spec_id)));
    rows.push_back(std::move(row));
  }
  const Type summary = Type::Struct(
      {Flag("contains_null"), Flag("contains_nan"), Text("lower_bound"), Text("upper_bound")});
  return Source({Int("content"),
                 Text("path"),
                 Long("length"),
                 Int("partition_spec_id"),
                 Long("added_snapshot_id"),
                 Int("added_data_files_count"),
                 Int("existing_data_files_count"),
                 Int("deleted_data_files_count"),
                 Int("added_delete_files_count"),
                 Int("existing_delete_files_count"),
                 Int("deleted_delete_files_count"),
                 {"partition_summaries", Type::Array(summary)}},
                rows);
}

}  // namespace

RowSourcePtr FileTable(const ManifestReader& reader, const Schema& schema,
                       const std::optional<SnapshotRecord>& snapshot, const std::string& name) {
  const auto list = [&] { return snapshot ? reader.List(*snapshot) : Manifests{}; };
  if (name == "manifests") return ManifestRows(reader, list());
  if (name == "partitions") return Partitions(reader, schema, list());
  if (name == "files") return Files(reader, schema, list());
  if (name != "data_files" && name != "delete_files") return nullptr;
  Manifests manifests = list();
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return manifest.holds_deletes == (name == "data_files");
  });
  return Files(reader, schema, manifests);
}

}  // namespace sandur::iceberg
