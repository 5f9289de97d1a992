#include "iceberg/snapshot_producer.h"

#include <algorithm>
#include <ranges>
#include <roaring/roaring64map.hh>

#include "core/text.h"
#include "core/uuid.h"
#include "iceberg/dangling_deletes.h"
#include "iceberg/delete_index.h"
#include "iceberg/delete_writer.h"
#include "iceberg/metrics.h"
#include "iceberg/operations.h"
#include "io/location.h"

namespace sandur::iceberg {
namespace {

// Keeps the manifests of a large load small enough to prune and to read in parallel.
constexpr size_t kMaxAddedPerManifest = 10'000;

// Like a UUID, it is too unlikely to be taken to be worth a search of every snapshot.
int64_t NewSnapshotId() { return std::max<int64_t>(static_cast<int64_t>(RandomBits() >> 1), 1); }

// A deletion vector, or a delete file for one data file, leaves with that file.
std::optional<std::string> OwnerOf(const ManifestEntry& entry) {
  return entry.content == Content::kData ? entry.path : ReferencedFile(entry);
}

// Whether a manifest with the partitions `held` may have an entry among the partitions `wanted`.
bool MayOverlap(const std::vector<ColumnStats>& held, const std::vector<ColumnStats>& wanted) {
  const auto below = [](const std::optional<Value>& a, const std::optional<Value>& b) {
    return a && b && Compare(*a, *b) < 0;
  };
  for (size_t i = 0; i < held.size() && i < wanted.size(); ++i) {
    if (wanted[i].null_count > 0 || wanted[i].nan_count > 0) continue;
    if (below(held[i].upper, wanted[i].lower) || below(wanted[i].upper, held[i].lower))
      return false;
  }
  return true;
}

}  // namespace

SnapshotProducer::SnapshotProducer(const Context& context, const TableMetadata& metadata,
                                   const Snapshot& table)
    : context_(context),
      metadata_(metadata),
      table_(table),
      reader_(context, metadata, table.schema()),
      options_(CommitOptionsOf(metadata.properties)),
      commit_uuid_(RandomUuid()),
      snapshot_{
          .id = NewSnapshotId(),
          .parent_id = metadata.current_snapshot_id,
          .sequence_number = metadata.format_version >= 2 ? metadata.last_sequence_number + 1 : 0,
          .schema_id = metadata.schema_id,
          .first_row_id = metadata.next_row_id} {}

SnapshotProducer::~SnapshotProducer() {
  for (const std::string& file : written_) Discard(context_, file);
}

SnapshotRecord SnapshotProducer::Produce(const std::string& operation,
                                         const std::vector<DataFile>& added,
                                         const std::vector<DataFile>& removed,
                                         const std::vector<ThinnedFile>& thinned) {
  const std::optional<SnapshotRecord> parent = metadata_.CurrentSnapshot();
  Manifests carried = parent ? LiveManifests(*parent) : Manifests{};
  RemoveData(removed, carried);
  Manifests manifests = WriteAdded(added);
  if (drops_dangling_deletes_) {
    RemoveDangling(manifests, thinned, carried);
  } else {
    RemoveDeletes(removed, thinned, carried);
  }
  if (options_.merge_manifests) MergeSmall(carried);
  manifests.append_range(WriteAddedDeletes(thinned));
  manifests.append_range(carried);
  return Finish(operation, std::move(manifests));
}

SnapshotRecord SnapshotProducer::Finish(const std::string& operation, Manifests manifests) {
  const std::optional<SnapshotRecord> parent = metadata_.CurrentSnapshot();
  if (metadata_.format_version >= 3) AssignRowIds(manifests);
  const std::string list =
      JoinPath(metadata_.MetadataFolder(), Format("snap-{}-1-{}.avro", snapshot_.id, commit_uuid_));
  written_.push_back(list);
  context_.storage->WriteAll(list, EncodeManifestList(metadata_, snapshot_, manifests));
  snapshot_.manifest_list = list;
  snapshot_.summary = summary_.Finish(operation, parent, manifests);
  // Distinct times keep every snapshot reachable by time, even if the clock steps back.
  snapshot_.timestamp_ms = std::max(
      {context_.now_ms(), metadata_.last_updated_ms, parent ? parent->timestamp_ms + 1 : 0});
  return snapshot_;
}

SnapshotProducer::Manifests SnapshotProducer::LiveManifests(const SnapshotRecord& parent) const {
  Manifests manifests = reader_.List(parent);
  const std::set<FieldId> no_columns;
  for (ManifestFile& manifest : manifests) {
    reader_.Layout(manifest.spec_id);  // Throws if the spec is missing.
    if (manifest.counts) continue;
    ManifestCounts counts;
    reader_.Read(manifest, &no_columns,
                 [&](const ManifestEntry& entry) { counts.Add(entry.status, entry.record_count); });
    manifest.counts = counts;
  }
  std::erase_if(manifests,
                [](const ManifestFile& manifest) { return !manifest.MayHoldLiveFiles(); });
  return manifests;
}

template <typename File, typename EntryOf>
SnapshotProducer::Manifests SnapshotProducer::WriteManifests(const std::vector<File>& files,
                                                             bool holds_deletes,
                                                             const EntryOf& entry_of) {
  std::map<int32_t, std::vector<const File*>> by_spec;
  for (const File& file : files) by_spec[file.spec_id].push_back(&file);
  Manifests manifests;
  for (const auto& [spec_id, of_spec] : by_spec) {
    for (const auto group : of_spec | std::views::chunk(kMaxAddedPerManifest)) {
      ManifestWriter writer(metadata_, reader_.Layout(spec_id), snapshot_, holds_deletes);
      if (backdated_to_ && !holds_deletes) writer.Backdate(*backdated_to_);
      for (const File* file : group) {
        const ManifestEntry& entry = entry_of(*file);
        writer.Add(entry);
        summary_.Added(entry);
      }
      manifests.push_back(writer.WriteTo(*context_.storage, NewManifestPath()));
    }
  }
  std::ranges::reverse(manifests);
  return manifests;
}

SnapshotProducer::Manifests SnapshotProducer::WriteAdded(const std::vector<DataFile>& added) {
  const std::map<FieldId, StatsColumn> columns = StatsColumnsOf(table_.schema());
  const std::map<FieldId, MetricsMode> modes = MetricsModesOf(table_.definition());
  const auto entry_of = [&](const DataFile& file) {
    ManifestEntry entry{.path = file.path,
                        .format = "PARQUET",
                        .spec_id = file.spec_id,
                        .partition = file.partition,
                        .record_count = file.row_count.value(),
                        .size_bytes = file.size_bytes,
                        .split_offsets = file.split_offsets,
                        .sort_order_id = file.sorted ? metadata_.sort_order_id : 0};
    for (const auto& [id, stats] : file.stats) {
      if (columns.contains(id)) entry.metrics[id] = MetricsOf(stats, columns.at(id), modes.at(id));
    }
    return entry;
  };
  return WriteManifests(added, /*holds_deletes=*/false, entry_of);
}

SnapshotProducer::Manifests SnapshotProducer::WriteAddedDeletes(
    const std::vector<ThinnedFile>& thinned) {
  // Merging delete files can show that none of them hid a row of some file.
  std::vector<ThinnedFile> hiding = thinned;
  std::erase_if(hiding, [](const ThinnedFile& file) { return file.hidden->isEmpty(); });
  return WriteManifests(WriteDeletes(context_, metadata_, table_, hiding, written_),
                        /*holds_deletes=*/true, std::identity());
}

void SnapshotProducer::RemoveData(const std::vector<DataFile>& removed, Manifests& manifests) {
  std::vector<const DataFile*> files;
  files.reserve(removed.size());
  for (const DataFile& file : removed) files.push_back(&file);
  const Paths missing = RemoveEntries(files, /*of_deletes=*/false, manifests);
  if (!missing.empty()) {
    throw Error(errc::kConcurrentModification,
                Format("another commit removed {}, which this statement changes", *missing.begin()))
        .Hint("Run the statement again.");
  }
}

void SnapshotProducer::RemoveDeletes(const std::vector<DataFile>& removed,
                                     const std::vector<ThinnedFile>& thinned,
                                     Manifests& manifests) {
  const auto has_data = [](const ManifestFile& manifest) {
    return !manifest.holds_deletes && manifest.MayHoldLiveFiles();
  };
  if (std::ranges::none_of(manifests, has_data)) {
    for (ManifestFile& manifest : manifests) {
      if (!manifest.holds_deletes || !CanRewrite(manifest)) continue;
      manifest = Rewrite({manifest}, [](const ManifestEntry&) { return true; });
    }
    return;
  }
  std::vector<const DataFile*> files;
  for (const DataFile& file : removed) {
    if (!file.deletes.empty()) files.push_back(&file);
  }
  for (const auto& [file, hidden] : thinned) {
    if (!file.deletes.empty()) files.push_back(&file);
  }
  RemoveEntries(files, /*of_deletes=*/true, manifests);
}

void SnapshotProducer::RemoveDangling(const Manifests& added,
                                      const std::vector<ThinnedFile>& thinned,
                                      Manifests& manifests) {
  Paths superseded;
  for (const ThinnedFile& file : thinned) superseded.insert(file.file.recorded_path);
  Manifests all = manifests;
  all.append_range(added);
  const DanglingDeletes dangling(reader_, table_.schema(), all, superseded);
  context_.workers->ForEach(manifests.size(), [&](size_t i) {
    if (!dangling.AnyIn(manifests[i])) return;
    manifests[i] = Rewrite(
        {manifests[i]}, [&](const ManifestEntry& deletes) { return dangling.Contains(deletes); });
  });
}

SnapshotProducer::Paths SnapshotProducer::RemoveEntries(const std::vector<const DataFile*>& files,
                                                        bool of_deletes, Manifests& manifests) {
  Paths paths;
  std::map<int32_t, std::vector<ColumnStats>> partitions;
  for (const DataFile* file : files) {
    paths.insert(file->recorded_path);
    Include(partitions[file->spec_id], file->partition);
  }
  const auto leaves = [&](const ManifestEntry& entry) {
    const std::optional<std::string> owner = OwnerOf(entry);
    return owner && paths.contains(*owner);
  };
  const std::set<FieldId> columns = {field_id::kDeletedFilePath};
  std::vector<Paths> found(manifests.size());
  context_.workers->ForEach(files.empty() ? 0 : manifests.size(), [&](size_t i) {
    ManifestFile& manifest = manifests[i];
    const auto wanted = partitions.find(manifest.spec_id);
    if (manifest.holds_deletes != of_deletes || wanted == partitions.end() ||
        !MayOverlap(PartitionStats(manifest, reader_.Layout(manifest.spec_id)), wanted->second)) {
      return;
    }
    reader_.Read(manifest, &columns, [&](const ManifestEntry& entry) {
      if (entry.IsLive() && leaves(entry)) found[i].insert(OwnerOf(entry).value());
    });
    if (!found[i].empty()) manifest = Rewrite({manifest}, leaves);
  });
  for (const std::string& path : found | std::views::join) paths.erase(path);
  return paths;
}

bool SnapshotProducer::CanRewrite(const ManifestFile& manifest) const {
  return CanEncode(reader_.Layout(manifest.spec_id));
}

void SnapshotProducer::MergeSmall(Manifests& manifests) {
  // This snapshot's own manifests record what it deleted, so they wait for a later commit.
  const auto is_small = [&](const ManifestFile& manifest) {
    return manifest.added_snapshot_id != snapshot_.id &&
           manifest.length < options_.manifest_bytes / 2 && CanRewrite(manifest);
  };
  if (std::ranges::count_if(manifests, is_small) < options_.min_manifests_to_merge) return;

  // Each group is merged where its first member stood.
  std::vector<Manifests> groups;
  std::map<std::pair<int32_t, bool>, std::pair<size_t, int64_t>> open_group_and_bytes;
  for (ManifestFile& manifest : manifests) {
    size_t target = groups.size();
    if (is_small(manifest)) {
      auto& [group, bytes] =
          open_group_and_bytes.try_emplace({manifest.spec_id, manifest.holds_deletes}, target, 0)
              .first->second;
      if (bytes + manifest.length > options_.manifest_bytes)
        std::tie(group, bytes) = std::pair(target, 0);
      bytes += manifest.length;
      target = group;
    }
    if (target == groups.size()) groups.emplace_back();
    groups[target].push_back(std::move(manifest));
  }
  manifests.resize(groups.size());
  context_.workers->ForEach(groups.size(), [&](size_t i) {
    manifests[i] = groups[i].size() == 1
                       ? groups[i].front()
                       : Rewrite(groups[i], [](const ManifestEntry&) { return false; });
  });
}

ManifestFile SnapshotProducer::Rewrite(const Manifests& sources, const EntryTest& leaves) {
  const ManifestFile& first = sources.front();
  ManifestWriter writer(metadata_, reader_.Layout(first.spec_id), snapshot_, first.holds_deletes);
  for (const ManifestFile& source : sources | std::views::reverse) {
    reader_.Read(source, nullptr, [&](ManifestEntry&& entry) {
      if (!entry.IsLive()) return;
      entry.status = leaves(entry) ? EntryStatus::kDeleted : EntryStatus::kExisting;
      writer.Add(entry);
      if (entry.IsLive()) return;
      const std::scoped_lock lock(mutex_);
      summary_.Removed(entry);
    });
  }
  return writer.WriteTo(*context_.storage, NewManifestPath());
}

void SnapshotProducer::AssignRowIds(Manifests& manifests) {
  for (ManifestFile& manifest : manifests) {
    if (manifest.holds_deletes || manifest.first_row_id) continue;
    manifest.first_row_id = snapshot_.first_row_id + snapshot_.added_rows;
    snapshot_.added_rows += manifest.counts.value().Live().rows;
  }
}

std::string SnapshotProducer::NewManifestPath() {
  const std::scoped_lock lock(mutex_);
  return written_.emplace_back(
      JoinPath(metadata_.MetadataFolder(), Format("{}-m{}.avro", commit_uuid_, written_.size())));
}

}  // namespace sandur::iceberg
