#include "iceberg/erasure.h"

#include <algorithm>
#include <map>
#include <ranges>

#include "core/text.h"
#include "iceberg/expiry.h"
#include "iceberg/iceberg_snapshot.h"
#include "iceberg/path_operations.h"
#include "iceberg/seal.h"
#include "iceberg/snapshot_producer.h"
#include "io/location.h"

namespace sandur::iceberg {
namespace {

const IcebergSnapshot& Own(const Snapshot& snapshot) {
  return dynamic_cast<const IcebergSnapshot&>(snapshot);
}

// The N of `v<N>.metadata.json`.
std::optional<int64_t> HadoopVersion(const std::string& name) {
  if (!name.starts_with('v') || !IsMetadataFile(name)) return std::nullopt;
  return ParseInteger(name.substr(1, name.find('.') - 1));
}

std::string VersionHint(const TableMetadata& metadata) {
  return JoinPath(ParentOf(metadata.Resolve(metadata.file)), "version-hint.text");
}

void RefuseReferences(const TableMetadata& metadata) {
  std::vector<std::string> named;
  if (const Json* refs = FindMember(metadata.document, "refs")) {
    for (const auto& ref : refs->items()) {
      if (ref.key() == kMainBranch) continue;
      named.push_back(Format("the {} {}", TextAt(ref.value(), "type"), QuoteName(ref.key())));
    }
  }
  if (named.empty()) return;
  throw Error(errc::kHistoryInUse,
              Format("ERASE drops all history, which is held by {}", Join(named, " and ")))
      .Hint("Nothing was erased. Drop each with ALTER TABLE ... DROP BRANCH or DROP TAG first.");
}

// Earlier schemas have comments and defaults that were since taken back. The specs stay.
std::vector<Update> RemoveEarlierSchemas(const TableMetadata& metadata) {
  return RemoveUnusedDefinitions(metadata, {std::from_range, metadata.SnapshotIdsIn("snapshots")},
                                 {.spec_ids = {std::from_range, std::views::keys(metadata.specs)}});
}

class IcebergErasure final : public Erasure {
 public:
  IcebergErasure(Context context, std::shared_ptr<TableOperations> operations)
      : context_(std::move(context)), operations_(std::move(operations)) {}

  ErasableHistory Survey(const Snapshot& current) const override {
    const TableMetadata& metadata = *Own(current).source().metadata;
    RefuseReferences(metadata);
    if (metadata.file.empty()) {
      throw Error(errc::kUnsafeCleanup, "the catalog does not say which metadata file is current")
          .Hint("Nothing was erased.");
    }
    ErasableHistory history{.versions = std::ssize(metadata.history.snapshots.entries()),
                            .pointers = {VersionHint(metadata)}};
    if (operations_->ServerWritesMetadata()) {
      history.out_of_reach.emplace_back(
          "what the catalog server keeps of earlier metadata, its metadata log included");
    }
    return history;
  }

  CommitAttempt Seal(Table& /*table*/, const SnapshotPtr& base) override {
    Own(*base).CheckWritable();
    CommitRequest request{.base = Own(*base).source().metadata, .forgets_metadata = true};
    const TableMetadata& metadata = *request.base;
    RefuseReferences(metadata);
    SnapshotProducer producer(context_, metadata, *base);
    SnapshotRecord seal = producer.Restate();
    MarkAsSeal(metadata, seal);
    request.updates = {AddSnapshot{seal}, SetSnapshotRef{kMainBranch, seal.id}};
    for (const int64_t id : metadata.SnapshotIdsIn("statistics"))
      request.updates.emplace_back(RemoveStatistics{id});
    for (const int64_t id : metadata.SnapshotIdsIn("partition-statistics"))
      request.updates.emplace_back(RemovePartitionStatistics{id});
    if (std::vector<int64_t> ids = metadata.SnapshotIdsIn("snapshots"); !ids.empty())
      request.updates.emplace_back(RemoveSnapshots{std::move(ids)});
    // An older server would refuse the whole commit.
    if (!operations_->ServerWritesMetadata())
      request.updates.append_range(RemoveEarlierSchemas(metadata));
    request.requirements = RequirementsOf(&metadata, request.updates);
    const CommitAttempt::Outcome outcome = operations_->Commit(request);
    if (outcome != CommitAttempt::Outcome::kLostRace) producer.Keep();
    sealed_ = request.base;
    return {outcome, seal.id};
  }

  // Only in the Hadoop layout does a file's name stand for a version.
  void DropHistory() override {
    const MetadataPtr current = Current();
    const std::optional<int64_t> newest = HadoopVersion(BaseName(current->file));
    const std::optional<int64_t> last_sealed = HadoopVersion(BaseName(sealed_->file));
    if (!newest || !last_sealed || operations_->ServerWritesMetadata()) return;
    // Java fails if the hint's version is missing. Writing it also makes the seal's name durable.
    context_.storage->Replace(VersionHint(*current), std::to_string(*newest));
    const std::string folder = ParentOf(current->file);
    std::multimap<int64_t, std::string> earlier;
    for (const std::string& name : context_.storage->ListNames(folder)) {
      const std::optional<int64_t> version = HadoopVersion(name);
      if (version && *version <= *last_sealed) earlier.emplace(*version, name);
    }
    for (const auto& [version, name] : earlier) {
      context_.cancellation->Check();
      context_.storage->Remove(JoinPath(folder, name));
    }
  }

  std::vector<std::string> Needed() const override {
    const auto current = std::make_shared<TableMetadata>(*Current());
    if (operations_->ServerWritesMetadata()) current->document["metadata-log"] = Json::array();
    const IcebergSnapshot table(context_,
                                {current, current->CurrentSnapshot(), current->schema_id});
    return table.ReachableFiles(Reach::kAllVersions);
  }

 private:
  MetadataPtr Current() const {
    MetadataPtr current = operations_->Refresh().metadata;
    if (!current || (!sealed_->uuid.empty() && current->uuid != sealed_->uuid))
      throw Error(errc::kTableOrViewNotFound, "the table was dropped or renamed meanwhile");
    const std::set<int64_t> dropped(std::from_range, sealed_->SnapshotIdsIn("snapshots"));
    for (const char* list : {"snapshots", "statistics", "partition-statistics"}) {
      for (const int64_t id : current->SnapshotIdsIn(list)) {
        if (dropped.contains(id))
          throw Error(errc::kCatalogError, Format("the catalog has kept the snapshot {}", id));
      }
    }
    RefuseReferences(*current);
    return current;
  }

  Context context_;
  std::shared_ptr<TableOperations> operations_;
  // The last version before the seal.
  MetadataPtr sealed_;
};

}  // namespace

SnapshotRecord SnapshotProducer::Restate() {
  const std::optional<SnapshotRecord> parent = metadata_.CurrentSnapshot();
  Manifests manifests = parent ? LiveManifests(*parent) : Manifests{};
  if (std::ranges::contains(manifests, true, &ManifestFile::holds_deletes) &&
      !std::ranges::all_of(table_.PlanFiles({}),
                           [](const DataFile& file) { return file.deletes.empty(); })) {
    throw Error(errc::kInternalError, "a seal would bring deleted rows back");
  }
  const std::set<FieldId> no_columns;
  for (const ManifestFile& manifest : manifests) {
    if (!manifest.holds_deletes) continue;
    reader_.Read(manifest, &no_columns, [&](const ManifestEntry& entry) {
      if (entry.IsLive()) summary_.Removed(entry);
    });
  }
  std::erase_if(manifests, [](const ManifestFile& manifest) { return manifest.holds_deletes; });
  context_.workers->ForEach(manifests.size(), [&](size_t i) {
    context_.cancellation->Check();
    if (CanRewrite(manifests[i])) {
      manifests[i] = Rewrite({manifests[i]}, [](const ManifestEntry&) { return false; });
    } else if (manifests[i].counts.value().deleted.files > 0) {
      throw Error(errc::kUnsupportedTableFeature,
                  Format("{} lists removed files, and has a partition field of an unknown type",
                         manifests[i].path))
          .Hint("Rewrite the table's manifests with the engine that wrote them.");
    }
  });
  return Finish(parent ? "replace" : "append", std::move(manifests));
}

std::shared_ptr<Erasure> OpenErasure(const Context& context,
                                     std::shared_ptr<TableOperations> operations) {
  return std::make_shared<IcebergErasure>(context, std::move(operations));
}

}  // namespace sandur::iceberg
