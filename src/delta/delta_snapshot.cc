#include "delta/delta_snapshot.h"

#include "core/text.h"
#include "delta/checksum.h"
#include "delta/data_paths.h"
#include "delta/known_state.h"
#include "delta/planning.h"
#include "delta/reachable_files.h"
#include "delta/table_state.h"
#include "delta/transactions.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

int64_t NewestCheckpoint(const Log& log, int64_t version) {
  const std::optional<Checkpoint> checkpoint = log.NewestCheckpoint(version);
  return checkpoint ? checkpoint->version : -1;
}

Summary LoadSummary(const Log& log, int64_t version, const CommitStamp& stamp) {
  std::optional<Summary> summary = ReadChecksum(log, version, stamp);
  if (!summary) return StateAt(log, version, stamp, Scope::kDefinition)->summary;
  log.CommitFiles(NewestCheckpoint(log, version), version);  // A checksum must not hide a gap.
  return *std::move(summary);
}

}  // namespace

DeltaSnapshot::DeltaSnapshot(std::shared_ptr<const Log> log, int64_t version)
    : log_(std::move(log)),
      stamp_(log_->Stamp(version)),
      summary_(LoadSummary(*log_, version, stamp_)),
      state_(DescribeTable(log_->table(), summary_)) {
  state_.storage = log_->context().storage;
  state_.version = version;
  state_.metadata_location = stamp_.path;
  state_.modified_ms = summary_.HasCommitTimestamps()
                           ? stamp_.in_commit_timestamp.value_or(stamp_.modified_ms)
                           : stamp_.modified_ms;
}

DeltaSnapshot::DeltaSnapshot(std::shared_ptr<const Log> log, const Draft& draft, Ptr parent)
    : log_(std::move(log)),
      summary_(draft.summary),
      state_(DescribeTable(log_->table(), summary_, &draft.schema)),
      parent_(std::move(parent)) {
  state_.storage = log_->context().storage;
  state_.needs_rewrite = parent_ && (draft.needs_rewrite || parent_->state().needs_rewrite);
}

const DeltaSnapshot& DeltaSnapshot::From(const Snapshot& snapshot) {
  const auto* delta = dynamic_cast<const DeltaSnapshot*>(&snapshot);
  if (delta == nullptr) throw Error(errc::kInternalError, "the snapshot is not of a Delta table");
  return *delta;
}

std::shared_ptr<const AddFiles> DeltaSnapshot::Files() const {
  if (version() < 0) return parent_ ? parent_->Files() : std::make_shared<const AddFiles>();
  const std::scoped_lock lock(mutex_);
  if (!files_) files_ = ReadFiles();
  return files_;
}

std::shared_ptr<const AddFiles> DeltaSnapshot::ReadFiles() const {
  const auto state = StateAt(*log_, version(), stamp_, Scope::kLiveFiles);
  if (summary_.totals && summary_.totals != TotalsOf(state->files)) {
    const Totals totals = TotalsOf(state->files);
    throw Corrupt(Format("the log of the Delta table at {} lists {} files of {} bytes, but its "
                         "checksum says {} files of {} bytes",
                         state_.location, totals.files, totals.bytes, summary_.totals->files,
                         summary_.totals->bytes))
        .Hint(Format("A log file was cut short or edited. If the log is right, delete {}.",
                     LogPath(state_.location, version(), "crc")));
  }
  return {state, &state->files};
}

Totals DeltaSnapshot::CountFiles() const {
  return summary_.totals ? *summary_.totals : TotalsOf(*Files());
}

Json DeltaSnapshot::Transactions() const {
  if (summary_.transactions.is_array()) return summary_.transactions;
  // A staged version has those of the newest commit that it was staged over.
  const std::optional<int64_t> committed = version() >= 0 ? version() : log_->LatestVersion();
  const std::scoped_lock lock(mutex_);
  if (transactions_.is_null()) {
    const auto state =
        committed ? StateAt(*log_, *committed, version() >= 0 ? stamp_ : log_->Stamp(*committed),
                            Scope::kEverything)
                  : std::make_shared<const LogState>();
    transactions_ = Json::array();
    for (const auto& [app_id, action] : state->transactions) transactions_.push_back(action);
  }
  return transactions_;
}

std::optional<int64_t> DeltaSnapshot::AppVersion(const std::string& app_id) const {
  const Json action = FindTransaction(Transactions(), app_id);
  if (action.is_null() || HasExpired(action, summary_.metadata, log_->context().now_ms())) {
    return std::nullopt;
  }
  return RequiredInteger(action, "version");
}

std::vector<DataFile> DeltaSnapshot::PlanFiles(const Predicate& filter) const {
  // The log still knows the files by their old names, and the ids are the same.
  return state_.needs_rewrite ? parent_->PlanFiles(filter) : delta::PlanFiles(*this, filter);
}

std::vector<std::string> DeltaSnapshot::ReachableFiles(Reach reach) const {
  if (version() < 0) return parent_ ? parent_->ReachableFiles(reach) : std::vector<std::string>();
  return reach == Reach::kThisVersion ? FilesOfVersion(*log_, version())
                                      : FilesOfAllVersions(Log(log_->context(), log_->table()));
}

WriteRules DeltaSnapshot::Rules() const { return RulesOf(summary_, state_); }

std::string DeltaSnapshot::NewDataPath(const Partition& partition, int32_t /*spec_id*/) const {
  return delta::NewDataPath(state_, partition);
}

std::string DeltaSnapshot::NewChangePath(const Partition& partition) const {
  return delta::NewChangePath(state_, partition);
}

SnapshotPtr DeltaSnapshot::Stage(TableDefinition wanted, StageMode mode) const {
  CheckChangeable(summary_, state_.location);
  const Draft draft =
      StageDefinition(log_->context(), summary_, definition(), std::move(wanted), mode);
  const bool keeps_files = mode == StageMode::kAlter && (version() >= 0 || parent_);
  return std::make_shared<const DeltaSnapshot>(log_, draft,
                                               keeps_files ? shared_from_this() : nullptr);
}

}  // namespace sandur::delta
