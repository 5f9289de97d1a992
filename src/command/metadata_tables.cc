#include "command/metadata_tables.h"

#include <algorithm>

#include "command/listing.h"
#include "table/partition_order.h"

namespace sandur::command {
namespace {

Field LongColumn(std::string name) { return ColumnOfKind(std::move(name), TypeKind::kLong); }

// Puts the column `partition` at `index` if the table is partitioned. Rows have a cell there either
// way.
RowSourcePtr WithPartitionColumn(const Snapshot& snapshot, std::vector<Field> fields,
                                 ptrdiff_t index, std::vector<Row> rows) {
  std::vector<Field> parts;
  for (const PartitionField& field : snapshot.definition().partitioning.fields) {
    const Field& source = *snapshot.schema().Find(field.source_id);
    parts.push_back({.name = source.name, .type = field.transform.ResultType(source.type)});
  }
  if (parts.empty()) {
    for (Row& row : rows) row.erase(row.begin() + index);
  } else {
    fields.insert(fields.begin() + index,
                  {.name = "partition", .type = Type::Struct(std::move(parts))});
  }
  return SourceOfRows(std::move(fields), rows);
}

Cell PartitionCell(const Partition& partition) {
  return Cell::Nested({partition.begin(), partition.end()});
}

RowSourcePtr Files(const Snapshot& snapshot) {
  std::vector<Row> rows;
  for (const DataFile& file : snapshot.PlanFiles(Predicate::Constant(true))) {
    rows.push_back({Value(int64_t{0}), Value(file.path), Value("PARQUET"),
                    Value(int64_t{file.spec_id}), PartitionCell(file.partition),
                    OrNull(file.row_count), Value(file.size_bytes)});
  }
  return WithPartitionColumn(snapshot,
                             {ColumnOfKind("content", TypeKind::kInt), TextColumn("file_path"),
                              TextColumn("file_format"), ColumnOfKind("spec_id", TypeKind::kInt),
                              LongColumn("record_count"), LongColumn("file_size_in_bytes")},
                             4, std::move(rows));
}

RowSourcePtr Partitions(const Snapshot& snapshot) {
  struct Totals {
    std::optional<int64_t> rows = 0;
    int64_t files = 0;
    int64_t bytes = 0;
  };
  std::map<Partition, Totals, PartitionOrder> totals;
  for (const DataFile& file : snapshot.PlanFiles(Predicate::Constant(true))) {
    Totals& total = totals[file.partition];
    total.rows =
        total.rows && file.row_count ? std::optional(*total.rows + *file.row_count) : std::nullopt;
    ++total.files;
    total.bytes += file.size_bytes;
  }
  std::vector<Row> rows;
  rows.reserve(totals.size());
  for (const auto& [partition, total] : totals) {
    rows.push_back(
        {PartitionCell(partition), OrNull(total.rows), Value(total.files), Value(total.bytes)});
  }
  return WithPartitionColumn(
      snapshot,
      {LongColumn("record_count"), ColumnOfKind("file_count", TypeKind::kInt),
       LongColumn("total_data_file_size_in_bytes")},
      0, std::move(rows));
}

RowSourcePtr History(const Table& table) {
  std::vector<HistoryEntry> entries = table.History(SIZE_MAX);
  std::ranges::reverse(entries);
  std::vector<Row> rows;
  std::optional<int64_t> parent;
  for (const HistoryEntry& entry : entries) {
    rows.push_back(
        {Value(entry.timestamp_ms * 1000), Value(entry.version), OrNull(parent), Value(true)});
    parent = entry.version;
  }
  return SourceOfRows(
      {ColumnOfKind("made_current_at", TypeKind::kTimestamp), LongColumn("snapshot_id"),
       LongColumn("parent_id"), ColumnOfKind("is_current_ancestor", TypeKind::kBoolean)},
      rows);
}

}  // namespace

RowSourcePtr MetadataTable(const Table& table, const Snapshot& snapshot, const std::string& name) {
  if (RowSourcePtr own = snapshot.MetadataTable(name)) return own;
  if (name == "files") return Files(snapshot);
  if (name == "partitions") return Partitions(snapshot);
  return name == "history" ? History(table) : nullptr;
}

}  // namespace sandur::command
