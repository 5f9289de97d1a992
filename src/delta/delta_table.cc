#include "delta/delta_table.h"

#include <mutex>

#include "core/settings.h"
#include "core/text.h"
#include "delta/changes.h"
#include "delta/checkpoint_writer.h"
#include "delta/checksum.h"
#include "delta/commit.h"
#include "delta/delta_snapshot.h"
#include "delta/erasure.h"
#include "delta/history.h"
#include "delta/known_state.h"
#include "delta/layout.h"
#include "delta/log_retention.h"
#include "delta/properties.h"
#include "delta/retention.h"
#include "delta/seal.h"
#include "delta/time_travel.h"
#include "delta/transactions.h"
#include "delta/versions.h"
#include "table/commit.h"
#include "table/publication.h"

namespace sandur::delta {
namespace {

constexpr int64_t kDefaultCheckpointInterval = 10;

class DeltaTable final : public Table {
 public:
  DeltaTable(Context context, std::string location)
      : context_(std::move(context)), location_(std::move(location)) {}

  SnapshotPtr LoadLatest() const override { return Latest(ListRecentLog()); }

  SnapshotPtr Load(const AsOf& as_of) const override {
    const auto log = ListLog();
    return At(log, RequireLatest(log), as_of);
  }

  std::vector<HistoryEntry> History(size_t limit) const override {
    const auto log = ListLog();
    const DeltaSnapshot::Ptr latest = Latest(log);
    return latest ? ReadHistory(*log, latest->summary(), limit) : std::vector<HistoryEntry>();
  }

  std::vector<SchemaVersion> SchemaHistory() const override {
    const auto log = ListLog();
    const DeltaSnapshot::Ptr latest = Latest(log);
    return latest ? ReadSchemaHistory(*log, latest->summary()) : std::vector<SchemaVersion>();
  }

  std::vector<CommitChanges> Changes(const AsOf& first,
                                     const std::optional<AsOf>& last) const override {
    const auto log = ListLog();
    const DeltaSnapshot::Ptr latest = RequireLatest(log);
    const int64_t start = ResolveFirstVersion(*log, latest->summary(), first);
    const DeltaSnapshot::Ptr end = last ? At(log, latest, *last) : latest;
    // A time may lie after the end's commit and before the next, which makes an empty range.
    if (start > end->version() + (std::holds_alternative<AsOfTimestamp>(first) ? 1 : 0)) {
      throw Error(errc::kVersionNotFound,
                  Format("the range of changes starts at version {}, after its end at version {}",
                         start, end->version()));
    }
    return ReadChanges(*log, CommitTimes(*log, latest->summary()), start, end);
  }

  SnapshotPtr StageCreate(TableDefinition wanted) const override {
    const Draft draft = StageDefinition(context_, {}, {}, std::move(wanted), StageMode::kReplace);
    return std::make_shared<const DeltaSnapshot>(ListRecentLog(), draft, nullptr);
  }

  void Validate(const Snapshot& base, const Change& change) const override {
    const auto conflict = [&](std::string_view what) {
      return Error(errc::kConcurrentModification,
                   Format("another writer {} the Delta table at {} meanwhile", what, location_))
          .Hint("Run the statement again.");
    };
    if (!change.read) throw conflict("created");
    const Summary& now = DeltaSnapshot::From(base).summary();
    const Summary& read = DeltaSnapshot::From(*change.read).summary();
    if (now.protocol != read.protocol) throw conflict("changed the protocol of");
    if (now.metadata.id != read.metadata.id || base.definition() != change.read->definition() ||
        GetText(now.domains, kClusteringDomain) != GetText(read.domains, kClusteringDomain)) {
      throw conflict("changed the metadata of");
    }
    CheckNotErased(DeltaSnapshot::From(base), change);
    CheckNotVacuumed(context_, DeltaSnapshot::From(base), change);
    if (!change.app_transaction) return;
    const std::string& app_id = change.app_transaction->app_id;
    const auto last_write = [&](const Snapshot& snapshot) {
      const Json action = FindTransaction(DeltaSnapshot::From(snapshot).Transactions(), app_id);
      return std::pair(OptionalInteger(action, "version"), OptionalInteger(action, "lastUpdated"));
    };
    if (last_write(base) != last_write(*change.read)) {
      throw conflict(Format("with the application id {} wrote to", QuoteString(app_id)));
    }
  }

  CommitAttempt TryCommit(const SnapshotPtr& base, const Change& change) override {
    const DeltaSnapshot* parent = base ? &DeltaSnapshot::From(*base) : nullptr;
    const PreparedCommit commit = PrepareCommit(context_, parent, change);
    if (const auto outcome = Publish(parent, commit);
        outcome != CommitAttempt::Outcome::kCommitted) {
      return {outcome};
    }
    WriteOrWarn("checksum", commit.version, [&] { WriteChecksum(parent, commit); });
    WriteOrWarn("checkpoint", commit.version, [&] { CheckpointIfDue(commit); });
    return {CommitAttempt::Outcome::kCommitted, commit.version};
  }

  std::shared_ptr<Layout> layout() override { return OpenLayout(context_); }
  std::shared_ptr<Retention> retention() override { return OpenRetention(context_, location_); }
  std::shared_ptr<Versions> versions() override { return OpenVersions(context_); }
  std::shared_ptr<Erasure> erasure() override { return OpenErasure(context_, location_); }

 private:
  std::shared_ptr<const Log> ListLog() const {
    return std::make_shared<const Log>(context_, location_);
  }

  std::shared_ptr<const Log> ListRecentLog() const {
    if (auto probed = Log::Probe(context_, location_))
      return std::make_shared<const Log>(*std::move(probed));
    std::unique_lock lock(mutex_);
    if (!recent_start_) recent_start_.emplace(RecentStart(context_, location_));
    const std::optional<int64_t> start = *recent_start_;
    lock.unlock();
    return std::make_shared<const Log>(context_, location_, start);
  }

  DeltaSnapshot::Ptr Latest(const std::shared_ptr<const Log>& log) const {
    const std::optional<int64_t> version = log->LatestVersion();
    const std::scoped_lock lock(mutex_);
    // The table may have been dropped and made again, with as many versions or more.
    if (cached_ &&
        (version < cached_->version() || log->Stamp(cached_->version()) != cached_->stamp())) {
      cached_.reset();
    }
    // A snapshot reads its files late, from the log as it was listed, whose start may be gone.
    if (version && (!cached_ || cached_->version() != *version ||
                    cached_->log().EarliestListedVersion() != log->EarliestListedVersion())) {
      cached_ = std::make_shared<const DeltaSnapshot>(log, *version);
    }
    return cached_;
  }

  DeltaSnapshot::Ptr RequireLatest(const std::shared_ptr<const Log>& log) const {
    if (DeltaSnapshot::Ptr latest = Latest(log)) return latest;
    throw Error(errc::kTableOrViewNotFound, Format("there is no Delta table at {}", location_));
  }

  static DeltaSnapshot::Ptr At(const std::shared_ptr<const Log>& log,
                               const DeltaSnapshot::Ptr& latest, const AsOf& as_of) {
    const int64_t version = ResolveVersion(*log, latest->summary(), as_of);
    if (version == latest->version()) return latest;
    return std::make_shared<const DeltaSnapshot>(log, version);
  }

  CommitAttempt::Outcome Publish(const DeltaSnapshot* parent, const PreparedCommit& commit) const {
    StagedFiles vectors(context_, location_);
    for (const VectorFile& file : commit.vector_files) {
      context_.storage->WriteAll(vectors.Add(file.path), file.bytes);
    }
    CommitAttempt::Outcome outcome =
        PublishCommit(context_, LogPath(location_, commit.version, "json"), commit.text);
    if (outcome == CommitAttempt::Outcome::kCommitted && parent != nullptr)
      outcome = ConfirmCommit(*parent, commit.transaction_id);
    if (outcome != CommitAttempt::Outcome::kLostRace) vectors.Keep();
    return outcome;
  }

  void WriteOrWarn(std::string_view what, int64_t version,
                   const std::function<void()>& write) const {
    try {
      write();
    } catch (const std::exception& error) {
      context_.notice(Format("Version {} is committed, but its {} was not written: {}", version,
                             what, error.what()));
    }
  }

  void WriteChecksum(const DeltaSnapshot* parent, const PreparedCommit& commit) const {
    Totals totals = parent != nullptr ? parent->CountFiles() : Totals{};
    totals.files += commit.growth.files;
    totals.bytes += commit.growth.bytes;
    // The version is ours, so a file that has the name is left from a commit that was deleted.
    context_.storage->Replace(
        LogPath(location_, commit.version, "crc"),
        FormatChecksum(commit.summary, totals, commit.transaction_id, commit.in_commit_timestamp));
  }

  void CheckpointIfDue(const PreparedCommit& commit) const {
    const int64_t interval =
        GetInteger(commit.summary.metadata.configuration, property::kCheckpointInterval, 1)
            .value_or(kDefaultCheckpointInterval);
    if (commit.version > 0 && commit.version % interval == 0) {
      const auto log = ListRecentLog();
      const auto state =
          StateAt(*log, commit.version, log->Stamp(commit.version), Scope::kEverything);
      WriteCheckpoint(*log, commit.version, *state);
      RemoveExpiredLog(*log, commit.summary);
    }
  }

  Context context_;
  std::string location_;
  mutable std::mutex mutex_;
  mutable DeltaSnapshot::Ptr cached_;
  // Read once, since an old hint only makes the listing longer.
  mutable std::optional<std::optional<int64_t>> recent_start_;
};

}  // namespace

std::shared_ptr<Table> OpenTable(const Context& context, const std::string& location) {
  return std::make_shared<DeltaTable>(context, location);
}

}  // namespace sandur::delta
