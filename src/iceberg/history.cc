#include "iceberg/history.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/settings.h"
#include "core/text.h"
#include "core/value_text.h"
#include "iceberg/definition.h"
#include "iceberg/schema_json.h"
#include "iceberg/schema_rules.h"
#include "io/location.h"

namespace sandur::iceberg {
namespace {

Error NotFound(const TableMetadata& metadata, std::string_view what) {
  std::vector<std::string> ids;
  for (const Json& snapshot :
       metadata.history.snapshots.entries() | std::views::reverse | std::views::take(5)) {
    ids.push_back(std::to_string(LongAt(snapshot, "snapshot-id")));
  }
  std::vector<std::string> refs;
  for (const auto& ref : Member(metadata.document, "refs").items()) refs.push_back(ref.key());
  return Error(errc::kVersionNotFound, Format("the table has no {}", what))
      .Hint(ids.empty() ? "It has no snapshots."
                        : Format("Its newest snapshots are {}. Its branches and tags are: {}.",
                                 Join(ids, ", "), Join(refs, ", ")));
}

std::string FormatMillis(int64_t ms) {
  return FormatValue(MillisToMicros(ms), Type::Of(TypeKind::kTimestamp)) + " UTC";
}

int64_t RequireSnapshotIdAt(const TableMetadata& metadata, int64_t ms) {
  if (const auto id = SnapshotIdAt(metadata, ms)) return *id;
  const auto log = metadata.history.log.entries();
  const std::string start =
      log.empty() ? "" : "; its history starts at " + FormatMillis(LongAt(log[0], "timestamp-ms"));
  throw NotFound(metadata, Format("snapshot as of {}{}", FormatMillis(ms), start));
}

std::optional<int64_t> FirstSnapshotTime(const TableMetadata& metadata, int32_t schema_id) {
  for (const Json& snapshot : metadata.history.snapshots.entries()) {
    if (OptionalIntAt(snapshot, "schema-id") == schema_id) return LongAt(snapshot, "timestamp-ms");
  }
  return std::nullopt;
}

template <typename Next>
std::vector<SnapshotRecord> Chain(const TableMetadata& metadata, std::optional<int64_t> newest,
                                  const Next& next) {
  std::map<int64_t, SnapshotRecord> snapshots = metadata.SnapshotsById();
  std::vector<SnapshotRecord> chain;
  for (std::optional<int64_t> id = newest ? newest : metadata.current_snapshot_id; id;
       id = next(chain.back())) {
    const auto node = snapshots.extract(*id);
    if (!node) break;
    chain.push_back(std::move(node.mapped()));
  }
  return chain;
}

// The commits that a restore undid may have expired before the snapshots that it brought back.
std::vector<SnapshotRecord> RetainedCommits(const TableMetadata& metadata) {
  std::vector<SnapshotRecord> commits = Predecessors(metadata);
  const std::set<int64_t> listed(std::from_range,
                                 commits | std::views::transform(&SnapshotRecord::id));
  for (SnapshotRecord& ancestor : Ancestors(metadata)) {
    if (!listed.contains(ancestor.id)) commits.push_back(std::move(ancestor));
  }
  return commits;
}

}  // namespace

std::vector<SnapshotRecord> Ancestors(const TableMetadata& metadata,
                                      std::optional<int64_t> newest) {
  return Chain(metadata, newest, [](const SnapshotRecord& snapshot) { return snapshot.parent_id; });
}

std::optional<int64_t> PredecessorOf(const SnapshotRecord& snapshot) {
  const std::optional<std::string> undone = GetText(snapshot.summary, kRestoredOver);
  return undone ? ParseInteger(*undone) : snapshot.parent_id;
}

std::vector<SnapshotRecord> Predecessors(const TableMetadata& metadata,
                                         std::optional<int64_t> newest) {
  return Chain(metadata, newest, PredecessorOf);
}

std::optional<std::string> UnreadableColumn(const TableMetadata& metadata,
                                            const SnapshotRecord& snapshot, int32_t schema_id) {
  if (!snapshot.schema_id || snapshot.schema_id == schema_id) return std::nullopt;
  const Schema written{FieldsFromJson(metadata.SchemaJson(*snapshot.schema_id))};
  const Schema read{FieldsFromJson(metadata.SchemaJson(schema_id))};
  for (const FieldDifference& difference : DiffSchemas(written, read)) {
    if (difference.before == nullptr || difference.after == nullptr || !difference.Retyped())
      continue;
    const Type& from = difference.before->type;
    if (from.kind != TypeKind::kNull && !CanPromote(from, difference.after->type))
      return QuotePath(difference.path);
  }
  return std::nullopt;
}

std::optional<int64_t> SnapshotIdAt(const TableMetadata& metadata, int64_t ms) {
  for (const Json& entry : metadata.history.log.entries() | std::views::reverse) {
    if (LongAt(entry, "timestamp-ms") <= ms) return LongAt(entry, "snapshot-id");
  }
  return std::nullopt;
}

std::vector<std::string> LoggedFiles(const Storage& storage, const TableMetadata& table,
                                     const TableMetadata& version) {
  std::vector<std::string> files;
  for (const Json& entry : ListAt(version.document, "metadata-log")) {
    // A table that was registered from elsewhere logs files that are out of reach.
    const std::optional<std::string> file = table.TryResolve(TextAt(entry, "metadata-file"));
    if (file && SchemeOf(*file) == SchemeOf(table.Resolve(table.file)) && storage.Stat(*file)) {
      files.push_back(*file);
    }
  }
  return files;
}

int64_t MillisToMicros(int64_t ms) {
  return std::clamp(ms, INT64_MIN / 1000, INT64_MAX / 1000) * 1000;
}

Destination Travel(const TableMetadata& metadata, const AsOf& as_of) {
  std::optional<int64_t> id;
  bool branch = false;
  if (const auto* name = std::get_if<std::string>(&as_of)) {
    const Json* ref = FindMember(Member(metadata.document, "refs"), name->c_str());
    id = ref != nullptr ? LongAt(*ref, "snapshot-id") : ParseInteger(*name);
    if (!id) throw NotFound(metadata, "branch or tag " + QuoteString(*name));
    branch = ref != nullptr && TextAt(*ref, "type") == "branch";
  } else if (const auto* time = std::get_if<AsOfTimestamp>(&as_of)) {
    id = RequireSnapshotIdAt(metadata, time->ms);
  } else {
    id = std::get<int64_t>(as_of);
  }
  const std::optional<SnapshotRecord> record = metadata.FindSnapshot(*id);
  if (!record) throw NotFound(metadata, Format("snapshot {}", *id));
  return {*record, branch ? metadata.schema_id : record->schema_id.value_or(metadata.schema_id)};
}

std::vector<HistoryEntry> CommitHistory(const TableMetadata& metadata, size_t limit) {
  std::vector<HistoryEntry> history;
  for (const SnapshotRecord& snapshot : RetainedCommits(metadata)) {
    if (history.size() == limit) break;
    const Properties& summary = snapshot.summary;
    HistoryEntry entry{.version = snapshot.id,
                       .timestamp_ms = snapshot.timestamp_ms,
                       .operation = GetText(summary, "operation"),
                       .read_version = PredecessorOf(snapshot),
                       .metrics = summary};
    entry.metrics.erase("operation");
    if (summary.contains(kRestoredOver) && snapshot.parent_id) {
      entry.operation = "restore";
      entry.parameters["version"] = std::to_string(*snapshot.parent_id);
    }
    if (const auto engine = GetText(summary, "engine-name")) {
      entry.engine_info = Format("{}/{}", *engine, GetText(summary, "engine-version").value_or(""));
    }
    history.push_back(std::move(entry));
  }
  return history;
}

std::vector<SchemaVersion> SchemaHistory(const Storage& storage, const TableMetadata& metadata) {
  std::vector<SchemaVersion> history;
  const auto add = [&](const TableMetadata& version, int32_t id, std::optional<int64_t> ms) {
    Schema schema = DefinitionOf(version, id).schema;
    if (!history.empty() && history.back().schema.fields == schema.fields) return;
    history.push_back({id, ms, std::move(schema)});
  };
  // A schema can become current again, so only metadata files tell the order. Before the oldest
  // of them, go by the order of its schemas and the first snapshot that used each.
  const auto visit = [&](const TableMetadata& version) {
    const bool first_version = ListAt(version.document, "metadata-log").empty() &&
                               ListAt(version.document, "schemas").size() == 1;
    if (!history.empty() || first_version) {
      add(version, version.schema_id, version.last_updated_ms);
      return;
    }
    for (const Json& schema : ListAt(version.document, "schemas")) {
      const int32_t id = OptionalIntAt(schema, "schema-id").value_or(0);
      if (id != version.schema_id) add(version, id, FirstSnapshotTime(version, id));
    }
    add(version, version.schema_id, FirstSnapshotTime(version, version.schema_id));
  };
  for (const std::string& file : LoggedFiles(storage, metadata, metadata)) {
    visit(*ReadMetadata(storage, file));
  }
  visit(metadata);
  return history;
}

}  // namespace sandur::iceberg
