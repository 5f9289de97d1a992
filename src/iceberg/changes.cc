#include "iceberg/changes.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/history.h"
#include "iceberg/iceberg_snapshot.h"
#include "iceberg/planning.h"

namespace sandur::iceberg {
namespace {

using Manifests = std::vector<ManifestFile>;

Error Expired(const SnapshotRecord& oldest, std::string_view what) {
  return Error(errc::kChangesNotRecorded,
               Format("the snapshots before {} have expired, so {}", oldest.id, what))
      .Hint("Start at a later snapshot; DESCRIBE HISTORY lists them.");
}

// Newest first.
std::vector<SnapshotRecord> SnapshotsBetween(const TableMetadata& metadata, const AsOf& first,
                                             const std::optional<AsOf>& last) {
  std::optional<int64_t> newest;
  if (last) newest = Travel(metadata, *last).snapshot.id;
  std::vector<SnapshotRecord> snapshots = Predecessors(metadata, newest);
  if (const auto* time = std::get_if<AsOfTimestamp>(&first)) {
    const auto earlier = std::ranges::find_if(snapshots, [&](const SnapshotRecord& snapshot) {
      return snapshot.timestamp_ms < time->ms;
    });
    if (earlier == snapshots.end() && !snapshots.empty() && snapshots.back().parent_id &&
        snapshots.back().timestamp_ms > time->ms) {
      throw Expired(snapshots.back(), "changes since the starting time may be missing");
    }
    snapshots.erase(earlier, snapshots.end());
    return snapshots;
  }
  const int64_t id = Travel(metadata, first).snapshot.id;
  const auto oldest = std::ranges::find(snapshots, id, &SnapshotRecord::id);
  if (oldest == snapshots.end()) {
    throw Error(errc::kVersionNotFound,
                Format("snapshot {} is not an ancestor of {}", id,
                       newest ? Format("snapshot {}", *newest) : "the current snapshot"))
        .Hint("Give the older snapshot first; DESCRIBE HISTORY lists them.");
  }
  snapshots.erase(oldest + 1, snapshots.end());
  return snapshots;
}

std::set<std::string> PathsOf(const Manifests& manifests, bool of_deletes) {
  std::set<std::string> paths;
  for (const ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes == of_deletes) paths.insert(manifest.path);
  }
  return paths;
}

// Under the same deletes, the files of a manifest that both sides list have not changed.
void DropSharedManifests(Manifests& before, Manifests& after) {
  if (PathsOf(before, /*of_deletes=*/true) != PathsOf(after, /*of_deletes=*/true)) return;
  const std::set<std::string> old_paths = PathsOf(before, /*of_deletes=*/false);
  const std::set<std::string> new_paths = PathsOf(after, /*of_deletes=*/false);
  std::erase_if(before, [&](const ManifestFile& file) { return new_paths.contains(file.path); });
  std::erase_if(after, [&](const ManifestFile& file) { return old_paths.contains(file.path); });
}

// A file may be listed twice, so each of `others` cancels only one of `files`.
std::vector<DataFile> Without(const std::vector<DataFile>& files,
                              const std::vector<DataFile>& others) {
  std::multimap<std::string_view, const DataFile*> unmatched;
  for (const DataFile& other : others) unmatched.emplace(other.path, &other);
  std::vector<DataFile> rest;
  for (const DataFile& file : files) {
    const auto [begin, end] = unmatched.equal_range(file.path);
    const auto same = std::find_if(
        begin, end, [&](const auto& other) { return other.second->deletes == file.deletes; });
    if (same == end) {
      rest.push_back(file);
    } else {
      unmatched.erase(same);
    }
  }
  return rest;
}

// Without the parent only an append can be told, by the entries that it added.
std::vector<DataFile> AppendedFiles(const ManifestReader& reader, const SnapshotRecord& snapshot,
                                    const TableState& state) {
  Manifests manifests = reader.List(snapshot);
  std::erase_if(manifests, [&](const ManifestFile& manifest) {
    return manifest.holds_deletes || manifest.added_snapshot_id != snapshot.id;
  });
  const std::set<FieldId> no_columns;
  std::set<std::string> added;
  for (const ManifestFile& manifest : manifests) {
    reader.Read(manifest, &no_columns, [&](const ManifestEntry& entry) {
      if (entry.IsLive() && entry.snapshot_id == snapshot.id) added.insert(entry.path);
    });
  }
  std::vector<DataFile> files = PlanFiles(reader, std::move(manifests), state, {});
  std::erase_if(files, [&](const DataFile& file) { return !added.contains(file.recorded_path); });
  return files;
}

// REPLACE TABLE makes a snapshot that has no parent, though the table had rows.
bool FollowsAnother(const TableMetadata& metadata, const SnapshotRecord& snapshot) {
  const auto log = metadata.history.log.entries();
  const auto entry = std::ranges::find(
      log, snapshot.id, [](const Json& made) { return LongAt(made, "snapshot-id"); });
  return entry != log.begin() && entry != log.end();
}

// A restore can give a column a narrower type, or another one, than undone commits wrote it in.
void CheckReadableAfterRestores(const TableMetadata& metadata,
                                const std::vector<SnapshotRecord>& newest_first) {
  std::set<int32_t> restored_schemas;
  for (const SnapshotRecord& record : newest_first) {
    if (record.summary.contains(kRestoredOver))
      restored_schemas.insert(record.schema_id.value_or(metadata.schema_id));
    const auto id = restored_schemas.empty() ? std::nullopt : PredecessorOf(record);
    const std::optional<SnapshotRecord> before = id ? metadata.FindSnapshot(*id) : std::nullopt;
    if (!before) continue;
    for (const int32_t schema_id : restored_schemas) {
      const std::optional<std::string> column = UnreadableColumn(metadata, *before, schema_id);
      if (!column) continue;
      throw Error(errc::kChangesNotRecorded,
                  Format("a restore changed the type that the column {} had in snapshot {}",
                         *column, before->id))
          .Hint("Ask separately for the snapshots before and after the restore.");
    }
  }
}

CommitChanges ChangesOf(const Context& context, const MetadataPtr& metadata,
                        const SnapshotRecord& record) {
  const int32_t schema_id = record.schema_id.value_or(metadata->schema_id);
  CommitChanges changes{.version = record.id,
                        .timestamp_ms = record.timestamp_ms,
                        .snapshot = IcebergSnapshot::Past(context, metadata, record, schema_id),
                        .copies_rows = true};
  const std::optional<std::string> operation = GetText(record.summary, "operation");
  if (operation == "replace" && !record.summary.contains(kRestoredOver)) return changes;

  const TableState& state = changes.snapshot->state();
  const ManifestReader reader(context, *metadata, state.definition.schema);
  Manifests before;
  if (const std::optional<int64_t> predecessor = PredecessorOf(record)) {
    const std::optional<SnapshotRecord> parent = metadata->FindSnapshot(*predecessor);
    if (!parent) {
      if (operation != "append") throw Expired(record, "the rows that it removed are not known");
      changes.added = AppendedFiles(reader, record, state);
      return changes;
    }
    before = reader.List(*parent);
  } else if (FollowsAnother(*metadata, record)) {
    throw Error(errc::kChangesNotRecorded, Format("snapshot {} replaced the table", record.id))
        .Hint("Read it with VERSION AS OF, and ask for the changes from the next snapshot.");
  }
  Manifests after = reader.List(record);
  DropSharedManifests(before, after);
  const std::vector<DataFile> old_files = PlanFiles(reader, std::move(before), state, {});
  const std::vector<DataFile> new_files = PlanFiles(reader, std::move(after), state, {});
  changes.added = Without(new_files, old_files);
  changes.removed = Without(old_files, new_files);
  return changes;
}

}  // namespace

std::vector<CommitChanges> ChangesBetween(const Context& context, const MetadataPtr& metadata,
                                          const AsOf& first, const std::optional<AsOf>& last) {
  const std::vector<SnapshotRecord> snapshots = SnapshotsBetween(*metadata, first, last);
  CheckReadableAfterRestores(*metadata, snapshots);
  std::vector<CommitChanges> commits;
  for (const SnapshotRecord& record : snapshots | std::views::reverse) {
    context.cancellation->Check();
    commits.push_back(ChangesOf(context, metadata, record));
  }
  return commits;
}

}  // namespace sandur::iceberg
