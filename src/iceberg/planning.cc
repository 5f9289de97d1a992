#include "iceberg/planning.h"

#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "iceberg/delete_index.h"
#include "iceberg/history.h"
#include "iceberg/metrics.h"
#include "io/file_cache.h"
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

// With its data sequence number.
using Planned = std::pair<int64_t, DataFile>;

class ManifestPlanner {
 public:
  ManifestPlanner(const ManifestReader& reader, const TableState& table, const Predicate& filter,
                  const DeleteIndex& deletes)
      : reader_(reader),
        table_(table),
        filter_(filter),
        deletes_(deletes),
        columns_(StatsColumnsOf(table.definition.schema)),
        tested_(std::from_range, filter.Fields()) {}

  void Plan(const ManifestFile& manifest, std::vector<Planned>& matching) const {
    FileCache& cache = CacheOf(*reader_.context().storage);
    const std::string key = IndexKey(manifest);
    const auto known = cache.Find<Index>(key);
    const std::vector<bool> wanted = known ? SlicesThatMayMatch(*known) : std::vector<bool>();
    if (known && !std::ranges::contains(wanted, true)) return;

    const ManifestSlices slices(reader_, manifest);
    const bool is_indexed = known && known->size() == slices.size();
    const bool indexes = !is_indexed && !tested_.empty();
    Index index(indexes ? slices.size() : 0, PruningIndex({std::from_range, tested_}));
    std::vector<std::vector<Planned>> results(slices.size());
    std::atomic<int64_t> live = 0;
    reader_.context().workers->ForEach(slices.size(), [&](size_t i) {
      if (is_indexed && !wanted[i]) return;
      if (indexes) index[i].Reserve(slices.EntriesIn(i));
      live += slices.Read(i, &tested_, [&](const ManifestEntry& entry) {
        if (!entry.IsLive()) return;
        DataFile file = Describe(entry);
        if (indexes) index[i].Add(file);
        if (MatchFile(filter_, table_, file) != Match::kNone)
          results[i].emplace_back(entry.data_sequence_number, Complete(entry, std::move(file)));
      });
    });
    if (!is_indexed) slices.CheckComplete(live);
    for (auto& result : results) std::ranges::move(result, std::back_inserter(matching));
    if (!indexes) return;
    size_t bytes = 0;
    for (const PruningIndex& slice : index) bytes += slice.memory_bytes();
    cache.Keep(key, std::make_shared<const Index>(std::move(index)), bytes);
  }

 private:
  // For each slice of a manifest.
  using Index = std::vector<PruningIndex>;

  // A manifest never changes, but the types by which it is read may.
  std::string IndexKey(const ManifestFile& manifest) const {
    std::string key = Format("{} {} {}", manifest.added_snapshot_id, manifest.length,
                             manifest.first_row_id.has_value());
    for (const FieldId id : tested_) {
      if (const auto column = columns_.find(id); column != columns_.end())
        key += Format(" {}:{}", id, ToString(column->second.type));
    }
    for (const Type& type : reader_.Layout(manifest.spec_id).types) key += " " + ToString(type);
    return key + " " + manifest.path;
  }

  std::vector<bool> SlicesThatMayMatch(const Index& index) const {
    std::vector<bool> wanted;
    for (const PruningIndex& slice : index) {
      wanted.push_back(
          std::ranges::any_of(std::views::iota(size_t{0}, slice.size()),
                              [&](size_t i) { return slice.MayMatch(filter_, table_, i); }));
    }
    return wanted;
  }

  // As far as pruning needs.
  DataFile Describe(const ManifestEntry& entry) const {
    DataFile file{
        .row_count = entry.record_count, .spec_id = entry.spec_id, .partition = entry.partition};
    for (const auto& [id, metrics] : entry.metrics) {
      if (const auto column = columns_.find(id); column != columns_.end())
        file.stats[id] = TrustedStats(metrics, column->second);
    }
    return file;
  }

  DataFile Complete(const ManifestEntry& entry, DataFile file) const {
    RequireParquet(entry);
    const TableMetadata& metadata = reader_.metadata();
    file.path = metadata.Resolve(entry.path);
    file.recorded_path = entry.path;
    file.size_bytes = entry.size_bytes;
    file.split_offsets = entry.split_offsets;
    file.sorted = metadata.sort_order_id != 0 && entry.sort_order_id == metadata.sort_order_id;
    file.deletes = deletes_.Find(entry);
    // Rows from before an upgrade to version 3 have no lineage until the next commit.
    file.first_row_id = entry.first_row_id;
    if (entry.first_row_id) file.row_version = entry.data_sequence_number;
    return file;
  }

  const ManifestReader& reader_;
  const TableState& table_;
  const Predicate& filter_;
  const DeleteIndex& deletes_;
  std::map<FieldId, StatsColumn> columns_;
  std::set<FieldId> tested_;
};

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

  const DeleteIndex index = IndexDeletes(reader, deletes, state.definition.schema);
  const ManifestPlanner planner(reader, state, filter, index);
  std::vector<Planned> planned =
      Gather<Planned>(reader.context(), data, std::bind_front(&ManifestPlanner::Plan, &planner));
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
    for (const Json& json : metadata.history.snapshots.entries())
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
