#include <set>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/history.h"
#include "iceberg/listing.h"
#include "iceberg/metadata_tables.h"

namespace sandur::iceberg {
namespace {

using listing::Flag;
using listing::Int;
using listing::Long;
using listing::OrNull;
using listing::Source;
using listing::Text;
using listing::Time;

RowSourcePtr Snapshots(const TableMetadata& metadata) {
  std::vector<Row> rows;
  for (const Json& json : metadata.history.snapshots.entries()) {
    SnapshotRecord snapshot = SnapshotFromJson(json);
    const Value operation = OrNull(GetText(snapshot.summary, "operation"));
    snapshot.summary.erase("operation");
    rows.push_back({Value(MillisToMicros(snapshot.timestamp_ms)), Value(snapshot.id),
                    OrNull(snapshot.parent_id), operation, OrNull(snapshot.manifest_list),
                    json.contains("summary") ? Cell(snapshot.summary) : Cell()});
  }
  const Type text = Type::Of(TypeKind::kString);
  return Source({Time("committed_at"),
                 Long("snapshot_id"),
                 Long("parent_id"),
                 Text("operation"),
                 Text("manifest_list"),
                 {"summary", Type::Map(text, text)}},
                rows);
}

RowSourcePtr History(const TableMetadata& metadata) {
  const std::map<int64_t, SnapshotRecord> snapshots = metadata.SnapshotsById();
  std::set<int64_t> ancestors;
  for (const SnapshotRecord& snapshot : Ancestors(metadata)) ancestors.insert(snapshot.id);
  std::vector<Row> rows;
  for (const Json& entry : metadata.history.log.entries()) {
    const int64_t id = LongAt(entry, "snapshot-id");
    rows.push_back({Value(MillisToMicros(LongAt(entry, "timestamp-ms"))), Value(id),
                    snapshots.contains(id) ? OrNull(snapshots.at(id).parent_id) : Value(),
                    Value(ancestors.contains(id))});
  }
  return Source({Time("made_current_at"), Long("snapshot_id"), Long("parent_id"),
                 Flag("is_current_ancestor")},
                rows);
}

RowSourcePtr Refs(const TableMetadata& metadata) {
  std::vector<Row> rows;
  for (const auto& [name, ref] : Member(metadata.document, "refs").items()) {
    rows.push_back({Value(name), Value(ToUpper(TextAt(ref, "type"))),
                    Value(LongAt(ref, "snapshot-id")),
                    OrNull(OptionalLongAt(ref, "max-ref-age-ms")),
                    OrNull(OptionalIntAt(ref, "min-snapshots-to-keep")),
                    OrNull(OptionalLongAt(ref, "max-snapshot-age-ms"))});
  }
  return Source({Text("name"), Text("type"), Long("snapshot_id"), Long("max_reference_age_in_ms"),
                 Int("min_snapshots_to_keep"), Long("max_snapshot_age_in_ms")},
                rows);
}

RowSourcePtr MetadataLog(const TableMetadata& metadata) {
  std::vector<Row> rows;
  const auto add = [&](int64_t ms, const std::string& file) {
    const std::optional<int64_t> id = SnapshotIdAt(metadata, ms);
    const std::optional<SnapshotRecord> snapshot = id ? metadata.FindSnapshot(*id) : std::nullopt;
    rows.push_back({Value(MillisToMicros(ms)), Value(file), OrNull(id),
                    snapshot ? OrNull(snapshot->schema_id) : Value(),
                    snapshot ? Value(snapshot->sequence_number) : Value()});
  };
  for (const Json& entry : ListAt(metadata.document, "metadata-log")) {
    add(LongAt(entry, "timestamp-ms"), TextAt(entry, "metadata-file"));
  }
  add(metadata.last_updated_ms, metadata.file);
  return Source({Time("timestamp"), Text("file"), Long("latest_snapshot_id"),
                 Int("latest_schema_id"), Long("latest_sequence_number")},
                rows);
}

}  // namespace

RowSourcePtr HistoryTable(const TableMetadata& metadata, const std::string& name) {
  if (name == "snapshots") return Snapshots(metadata);
  if (name == "history") return History(metadata);
  if (name == "refs") return Refs(metadata);
  return name == "metadata_log_entries" ? MetadataLog(metadata) : nullptr;
}

}  // namespace sandur::iceberg
