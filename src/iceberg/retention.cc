#include "iceberg/retention.h"

#include <algorithm>
#include <mutex>
#include <unordered_set>

#include "core/text.h"
#include "iceberg/definition.h"
#include "iceberg/expiry.h"
#include "iceberg/iceberg_snapshot.h"
#include "iceberg/lineage.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/properties.h"
#include "io/location.h"
#include "io/read_ahead.h"
#include "table/commit.h"

namespace sandur::iceberg {
namespace {

using Outcome = TableOperations::Outcome;
using Role = ExpiredFile::Role;

constexpr int kMostAttempts = 100;

// A name can pass to another table at any time. What that one needs says nothing of the files that
// were listed for the first.
class PinnedTable {
 public:
  PinnedTable(Context context, std::shared_ptr<TableOperations> operations)
      : context_(std::move(context)), operations_(std::move(operations)) {}

  const Context& context() const { return context_; }
  TableOperations& operations() const { return *operations_; }
  // As it was first found. Null if it does not exist.
  const MetadataPtr& First() {
    if (!first_.metadata) first_ = operations_->Refresh();
    return first_.metadata;
  }

  MetadataPtr Refresh() {
    const MetadataPtr first = First();
    const auto [now, refusal] = operations_->Refresh();
    if (!first || !now || now->location != first->location ||
        (!first->uuid.empty() && now->uuid != first->uuid)) {
      throw Error(errc::kTableOrViewNotFound,
                  "the table was dropped, renamed or moved while the statement ran")
          .Hint("No file was removed.");
    }
    return now;
  }

  void CheckWritable() {
    if (!First()) throw Error(errc::kTableOrViewNotFound, "the Iceberg table does not exist");
    IcebergSnapshot(context_, {first_.metadata, {}, first_.metadata->schema_id, first_.refusal})
        .CheckWritable();
  }

 private:
  Context context_;
  std::shared_ptr<TableOperations> operations_;
  LoadedMetadata first_;
};

// Gives the files that snapshots reach, and reads each manifest only the first time it is met.
class Walker {
 public:
  std::vector<ExpiredFile> Walk(const Context& context, const TableMetadata& metadata,
                                const std::function<bool(int64_t snapshot_id)>& wanted) {
    const Schema schema = DefinitionOf(metadata, metadata.schema_id).schema;
    const ManifestReader reader(context, metadata, schema);
    std::vector<ExpiredFile> files;
    std::vector<SnapshotRecord> snapshots;
    for (const Json& json : metadata.history.snapshots.entries()) {
      const int64_t id = LongAt(json, "snapshot-id");
      if (wanted(id) && snapshots_.insert(id).second) snapshots.push_back(SnapshotFromJson(json));
    }
    for (const char* list : {"statistics", "partition-statistics"}) {
      for (const Json& entry : ListAt(metadata.document, list)) {
        if (wanted(LongAt(entry, "snapshot-id")))
          files.push_back({metadata.Resolve(TextAt(entry, "statistics-path")), Role::kStatistics});
      }
    }

    std::mutex mutex;
    std::vector<ManifestFile> manifests;
    const std::shared_ptr<Workers> workers = WorkersForSmallReads(context, metadata.file);
    workers->ForEach(snapshots.size(), [&](size_t i) {
      context.cancellation->Check();
      std::vector<ManifestFile> listed = reader.List(snapshots[i]);
      const std::scoped_lock lock(mutex);
      if (const auto& list = snapshots[i].manifest_list)
        files.push_back({metadata.Resolve(*list), Role::kManifestList});
      for (ManifestFile& manifest : listed) {
        if (!manifests_.insert(manifest.path).second) continue;
        files.push_back({metadata.Resolve(manifest.path), Role::kManifest});
        needs_.spec_ids.insert(manifest.spec_id);
        manifests.push_back(std::move(manifest));
      }
    });
    const std::set<FieldId> no_columns;
    workers->ForEach(manifests.size(), [&](size_t i) {
      reader.Read(manifests[i], &no_columns, [&](const ManifestEntry& entry) {
        const std::scoped_lock lock(mutex);
        needs_.equality_ids.insert_range(entry.equality_ids);
        if (entry.IsLive() && contents_.insert(entry.path).second)
          files.push_back({metadata.Resolve(entry.path), static_cast<Role>(entry.content)});
      });
    });
    return files;
  }

  const ManifestNeeds& needs() const { return needs_; }

 private:
  ManifestNeeds needs_;
  std::unordered_set<int64_t> snapshots_;
  std::unordered_set<std::string> manifests_;
  std::unordered_set<std::string> contents_;
};

class IcebergCleanup final : public Cleanup {
 public:
  IcebergCleanup(std::shared_ptr<PinnedTable> table, std::optional<ExpiryRule> rule)
      : table_(std::move(table)), rule_(std::move(rule)), now_ms_(table_->context().now_ms()) {}

  std::vector<std::string> Needed() override {
    const MetadataPtr metadata = table_->Refresh();
    if (!planned_on_) {
      planned_on_ = metadata;
      if (rule_) expiry_ = ChooseExpired(*metadata, *rule_, now_ms_);
    }
    // Once the commit is made, whatever the table still has stays.
    const auto stays = [&](int64_t id) { return begun_ || !expiry_.snapshots.contains(id); };
    std::vector<std::string> needed = {
        metadata->Resolve(metadata->file),
        JoinPath(metadata->Resolve(metadata->location), "metadata/version-hint.text")};
    for (const Json& entry : ListAt(metadata->document, "metadata-log"))
      needed.push_back(metadata->Resolve(TextAt(entry, "metadata-file")));
    for (ExpiredFile& file : Walk(kept_, *metadata, stays))
      needed.push_back(std::move(file.location));
    return needed;
  }

  std::vector<ExpiredFile> Expired() override {
    Walker walker = kept_;
    return Walk(walker, *planned_on_, [&](int64_t id) { return expiry_.snapshots.contains(id); });
  }

  void Begin(const SweepTotals& /*planned*/) override {
    for (int attempt = 1; rule_ && !TryCommit(); ++attempt) {
      if (attempt == kMostAttempts) {
        throw Error(errc::kConcurrentModification,
                    Format("other writers committed first {} times in a row", kMostAttempts));
      }
      BackOff(attempt);
    }
    begun_ = true;
  }

  void End(const std::optional<SweepTotals>& /*removed*/) override {}

 private:
  std::vector<ExpiredFile> Walk(Walker& walker, const TableMetadata& metadata,
                                const std::function<bool(int64_t)>& wanted) const {
    try {
      return walker.Walk(table_->context(), metadata, wanted);
    } catch (const Error& error) {
      if (error.code() != errc::kPathNotFound || table_->Refresh()->file == metadata.file) throw;
      throw Error(errc::kConcurrentModification, "another clean-up removed snapshots meanwhile")
          .Hint("Run the statement again.");
    }
  }

  // Only what was planned goes, and of that only what no commit since has given a reason to stay.
  std::vector<Update> UpdatesFor(const TableMetadata& base) const {
    if (GetFlag(base.properties, kGcEnabled) == false)
      throw Error(errc::kConcurrentModification, "another commit set gc.enabled to false");
    const Expiry now = ChooseExpired(base, *rule_, now_ms_);
    if (!std::ranges::includes(expiry_.refs, now.refs))
      throw Error(errc::kConcurrentModification, "another commit changed a branch or tag");
    std::vector<Update> updates;
    for (const std::string& name : now.refs) updates.emplace_back(RemoveSnapshotRef{name});
    std::set<int64_t> ids;
    std::ranges::set_intersection(now.snapshots, expiry_.snapshots, std::inserter(ids, ids.end()));
    if (!ids.empty()) updates.emplace_back(RemoveSnapshots{{ids.begin(), ids.end()}});
    if (rule_->cleans_metadata) {
      Walker walker = kept_;
      Walk(walker, base, [&](int64_t id) { return !ids.contains(id); });
      updates.append_range(RemoveUnusedDefinitions(base, ids, walker.needs()));
    }
    return updates;
  }

  bool TryCommit() const {
    table_->context().cancellation->Check();
    CommitRequest request{table_->Refresh(), {}, {}};
    request.updates = UpdatesFor(*request.base);
    if (request.updates.empty()) return true;
    request.requirements = RequirementsOf(request.base.get(), request.updates);
    // A server would otherwise remove a snapshot to which a branch has just been rolled back.
    for (const auto& ref : Member(request.base->document, "refs").items()) {
      const Requirement unmoved{Requirement::Kind::kRefSnapshotId, ref.key(),
                                LongAt(ref.value(), "snapshot-id")};
      if (!std::ranges::contains(request.requirements, unmoved))
        request.requirements.push_back(unmoved);
    }
    const Outcome outcome = table_->operations().Commit(request);
    if (outcome == Outcome::kUnknown) {
      throw Error(errc::kCommitStateUnknown, "the snapshots may or may not have expired")
          .Hint("No file was removed. Run the statement again, and remove_orphan_files later.");
    }
    return outcome == Outcome::kCommitted;
  }

  std::shared_ptr<PinnedTable> table_;
  std::optional<ExpiryRule> rule_;
  int64_t now_ms_;
  MetadataPtr planned_on_;
  Expiry expiry_;
  bool begun_ = false;
  Walker kept_;
};

class IcebergRetention final : public Retention {
 public:
  explicit IcebergRetention(std::shared_ptr<PinnedTable> table) : table_(std::move(table)) {}

  std::optional<Footprint> Locate() const override {
    const MetadataPtr metadata = table_->First();
    if (!metadata) return std::nullopt;
    Footprint footprint{.format = "iceberg",
                        .root = metadata->Resolve(metadata->location),
                        .id = metadata->uuid.empty() ? metadata->location : metadata->uuid,
                        .self_contained = BaseName(metadata->file).starts_with('v')};
    const auto add = [&](const std::string& folder) {
      if (const auto annex = metadata->TryResolve(folder)) footprint.annexes.push_back(*annex);
    };
    if (metadata->properties.contains(kDataPath)) add(metadata->DataFolder());
    if (metadata->properties.contains(kMetadataPath)) add(metadata->MetadataFolder());
    for (const char* legacy : {"write.object-storage.path", "write.folder-storage.path"}) {
      const std::string folder = GetText(metadata->properties, legacy).value_or("");
      if (folder.starts_with('/') || !SchemeOf(folder).empty()) add(folder);
    }
    return footprint;
  }

  // A copy names the original's files, and a table that is read by path may be behind its catalog.
  void CheckCleanable() const override { table_->CheckWritable(); }

  std::optional<std::string> FindForeign(const std::vector<FileInfo>& files) const override {
    return FindForeignMetadata(table_->context(), *table_->Refresh(), files);
  }

  Period DefaultPeriod() const override {
    return {MaxSnapshotAgeMs(*table_->Refresh()), kMaxSnapshotAge};
  }

  bool WarnsWriters() const override { return false; }

  std::unique_ptr<Cleanup> Plan(const std::optional<ExpiryRule>& rule) override {
    return std::make_unique<IcebergCleanup>(table_, rule);
  }

 private:
  std::shared_ptr<PinnedTable> table_;
};

}  // namespace

std::shared_ptr<Retention> OpenRetention(const Context& context,
                                         std::shared_ptr<TableOperations> operations) {
  return std::make_shared<IcebergRetention>(
      std::make_shared<PinnedTable>(context, std::move(operations)));
}

}  // namespace sandur::iceberg
