#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sandur/result.h"
#include "table/snapshot.h"

namespace sandur {

enum class Operation { kCreate, kReplace, kAlter, kAppend, kOverwrite, kUpdate, kDelete, kRewrite };

// One transaction, ready to commit.
struct Change {
  Operation operation = Operation::kAppend;
  // The version that the statement started from; null when it creates the table.
  SnapshotPtr read{};
  // From Stage or StageCreate, if the definition changes. `added` was written against it.
  SnapshotPtr staged{};
  // Set if the change depends on which rows match this filter in `read`.
  std::optional<Predicate> read_filter{};
  std::vector<DataFile> added{};
  // As PlanFiles gave them. Their deletes leave with them.
  std::vector<DataFile> removed{};
  // For a table that records changes: every changed row, in files from NewChangePath. They hold the
  // columns of a data file and `_change_type`.
  std::vector<DataFile> change_files{};

  // For the history. `description` is Delta's name for an ALTER, such as "ADD COLUMNS".
  std::string description{};
  Properties parameters{};
  WriteSummary counts{};
};

struct CommitAttempt {
  enum class Outcome { kCommitted, kLostRace, kUnknown };
  Outcome outcome = Outcome::kLostRace;
  // After kCommitted: TableState::version of what was published.
  std::optional<int64_t> version{};
};

struct AsOfTimestamp {
  int64_t ms = 0;
};
// A version or snapshot id, a branch or tag, or a time.
using AsOf = std::variant<int64_t, std::string, AsOfTimestamp>;

// One Iceberg or Delta table, which need not exist yet. Safe to share between threads.
class Table {
 public:
  virtual ~Table() = default;

  // Null if the table does not exist. Throws kUnsupportedTableFeature if it cannot be read rightly.
  virtual SnapshotPtr LoadLatest() const = 0;
  // Throws kVersionNotFound, saying what there is.
  virtual SnapshotPtr Load(const AsOf& as_of) const = 0;
  // Like Snapshot::Stage, for a table that does not exist.
  virtual SnapshotPtr StageCreate(TableDefinition wanted) const = 0;

  // The format's own conflict rules, beyond those that Commit checks for all: throws
  // kConcurrentModification if what happened between `change.read` and `base` forbids the change.
  virtual void Validate(const Snapshot& base, const Change& change) const = 0;
  // Atomically publishes the version after `base`, which is null to create the table. After a throw
  // or kLostRace nothing was published and the attempt's own metadata files are gone. Once it has
  // published it does not throw.
  virtual CommitAttempt TryCommit(const SnapshotPtr& base, const Change& change) = 0;
};

}  // namespace sandur
