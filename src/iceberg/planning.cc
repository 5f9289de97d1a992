#include "iceberg/planning.h"

#include <algorithm>
#include <ranges>

#include "iceberg/delete_index.h"
#include "iceberg/history.h"
#include "iceberg/metrics.h"
#include "io/location.h"
#include "table/pruning.h"

namespace sandur::iceberg {
namespace {

// Statistics do not prune these: a file that is rewritten needs all its deletes.
DeleteIndex IndexDeletes(const ManifestReader& reader, const std::vector<ManifestFile>& manifests,
                         const Schema& schema) {
  const std::set<FieldId> columns = {field_id::kDeletedFilePath};
  const auto read = [&](const ManifestFile& manifest, std::vector<ManifestEntry>& live) {
    reader.Read(manifest, &columns, [&](ManifestEntry&& entry) {
      if (entry.IsLive()) live.push_back(std::move(entry));
    });
  };
  DeleteIndex index(reader.metadata(), schema);
  for (ManifestEntry& entry : Gather<ManifestEntry>(reader.context(), manifests, read)) {
    index.Add(std::move(entry));
  }
  return index;
}

DataFile DataFileOf(const ManifestEntry& entry, const TableMetadata& metadata,
                    const std::map<FieldId, StatsColumn>& columns) {
  DataFile file{
      .recorded_path = entry.path,
      .size_bytes = entry.size_bytes,
      .row_count = entry.record_count,
      .spec_id = entry.spec_id,
      .partition = entry.partition,
      .split_offsets = entry.split_offsets,
      .sorted = metadata.sort_order_id != 0 && entry.sort_order_id == metadata.sort_order_id};
  // Rows from before an upgrade to version 3 have no lineage until the next commit.
  file.first_row_id = entry.first_row_id;
  if (entry.first_row_id) file.row_version = entry.data_sequence_number;
  for (const auto& [id, metrics] : entry.metrics) {
    if (const auto column = columns.find(id); column != columns.end()) {
      file.stats[id] = TrustedStats(metrics, column->second);
    }
  }
  return file;
}

// The log holds only recent versions, but the oldest of them has a log of its own.
void AddMetadataHistory(const Storage& storage, const TableMetadata& metadata,
                        std::set<std::string>& files) {
  MetadataPtr older;
  for (const TableMetadata* version = &metadata; version != nullptr; version = older.get()) {
    std::optional<std::string> oldest;
    for (const std::string& file : LoggedFiles(storage, metadata, *version)) {
      if (files.insert(file).second && !oldest) oldest = file;
    }
    older = oldest ? ReadMetadata(storage, *oldest) : nullptr;
  }
  const std::string hint = JoinPath(ParentOf(metadata.Resolve(metadata.file)), "version-hint.text");
  if (storage.Stat(hint)) files.insert(hint);
  for (const char* key : {"statistics", "partition-statistics"}) {
    for (const Json& entry : ListAt(metadata.document, key)) {
      files.insert(metadata.Resolve(TextAt(entry, "statistics-path")));
    }
  }
}

}  // namespace

std::vector<DataFile> PlanFiles(const ManifestReader& reader, std::vector<ManifestFile> manifests,
                                const TableState& state, const Predicate& filter) {
  std::vector<ManifestFile> data;
  std::vector<ManifestFile> deletes;
  // Writers list the newest manifest first.
  for (ManifestFile& manifest : manifests | std::views::reverse) {
    const PartitionLayout& layout = reader.Layout(manifest.spec_id);
    if (manifest.MayHoldLiveFiles() &&
        MatchPartitions(filter, layout.spec, PartitionStats(manifest, layout)) != Match::kNone) {
      (manifest.holds_deletes ? deletes : data).push_back(std::move(manifest));
    }
  }
  if (data.empty()) return {};

  const TableMetadata& metadata = reader.metadata();
  const DeleteIndex index = IndexDeletes(reader, deletes, state.definition.schema);
  const std::map<FieldId, StatsColumn> columns = StatsColumnsOf(state.definition.schema);
  const std::set<FieldId> tested(std::from_range, filter.Fields());
  using Planned = std::pair<int64_t, DataFile>;
  const auto plan = [&](const ManifestFile& manifest, std::vector<Planned>& matching) {
    reader.Read(manifest, &tested, [&](const ManifestEntry& entry) {
      if (!entry.IsLive()) return;
      DataFile file = DataFileOf(entry, metadata, columns);
      if (MatchFile(filter, state, file) == Match::kNone) return;
      RequireParquet(entry);
      file.path = metadata.Resolve(entry.path);
      file.deletes = index.Find(entry);
      matching.emplace_back(entry.data_sequence_number, std::move(file));
    });
  };
  std::vector<Planned> planned = Gather<Planned>(reader.context(), data, plan);
  std::ranges::stable_sort(planned, {}, &Planned::first);
  std::vector<DataFile> files;
  files.reserve(planned.size());
  for (Planned& entry : planned) files.push_back(std::move(entry.second));
  return files;
}

std::vector<std::string> ReachableFiles(const ManifestReader& reader,
                                        const std::optional<SnapshotRecord>& snapshot,
                                        Reach reach) {
  const TableMetadata& metadata = reader.metadata();
  std::set<std::string> files = {metadata.Resolve(metadata.file)};
  std::vector<ManifestFile> manifests;
  const auto add_snapshot = [&](const SnapshotRecord& record) {
    if (record.manifest_list) files.insert(metadata.Resolve(*record.manifest_list));
    for (ManifestFile& manifest : reader.List(record)) {
      if (files.insert(metadata.Resolve(manifest.path)).second)
        manifests.push_back(std::move(manifest));
    }
  };
  if (reach == Reach::kAllVersions) {
    AddMetadataHistory(*reader.context().storage, metadata, files);
    for (const Json& json : ListAt(metadata.document, "snapshots"))
      add_snapshot(SnapshotFromJson(json));
  } else if (snapshot) {
    add_snapshot(*snapshot);
  }
  const std::set<FieldId> no_columns;
  const auto list = [&](const ManifestFile& manifest, std::vector<std::string>& paths) {
    reader.Read(manifest, &no_columns, [&](const ManifestEntry& entry) {
      if (entry.IsLive()) paths.push_back(metadata.Resolve(entry.path));
    });
  };
  files.insert_range(Gather<std::string>(reader.context(), manifests, list));
  return {files.begin(), files.end()};
}

}  // namespace sandur::iceberg
