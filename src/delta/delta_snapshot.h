#pragma once

#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "delta/log.h"
#include "delta/staging.h"
#include "table/snapshot.h"

namespace sandur::delta {

// A committed or staged version. Its list of files is read when first needed.
class DeltaSnapshot final : public Snapshot, public std::enable_shared_from_this<DeltaSnapshot> {
 public:
  using Ptr = std::shared_ptr<const DeltaSnapshot>;

  // A committed version.
  DeltaSnapshot(std::shared_ptr<const Log> log, int64_t version);
  // A staged version, which has the files of `parent`; without one it has none.
  DeltaSnapshot(std::shared_ptr<const Log> log, const Draft& draft, Ptr parent);

  // Throws kInternalError for a snapshot of another format.
  static const DeltaSnapshot& From(const Snapshot& snapshot);

  const TableState& state() const override { return state_; }
  std::vector<DataFile> PlanFiles(const Predicate& filter) const override;
  std::vector<std::string> ReachableFiles(Reach reach) const override;
  std::optional<int64_t> AppVersion(const std::string& app_id) const override;
  WriteRules Rules() const override;
  std::string NewDataPath(const Partition& partition, int32_t spec_id) const override;
  std::string NewChangePath(const Partition& partition) const override;
  SnapshotPtr Stage(TableDefinition wanted, StageMode mode) const override;

  const Log& log() const { return *log_; }
  const Summary& summary() const { return summary_; }
  const CommitStamp& stamp() const { return stamp_; }
  // -1 if staged.
  int64_t version() const { return state_.version.value_or(-1); }
  // Whether none of the previous version's files may stay.
  bool DiscardsFiles() const { return version() < 0 && (!parent_ || state_.needs_rewrite); }
  std::shared_ptr<const AddFiles> Files() const;
  Totals CountFiles() const;
  // The last `txn` action of each job, expired ones too.
  Json Transactions() const;

 private:
  std::shared_ptr<const AddFiles> ReadFiles() const;

  std::shared_ptr<const Log> log_;
  CommitStamp stamp_;
  Summary summary_;
  TableState state_;
  Ptr parent_;

  mutable std::mutex mutex_;
  // Both are null until read from the log.
  mutable std::shared_ptr<const AddFiles> files_;
  mutable Json transactions_;
};

}  // namespace sandur::delta
