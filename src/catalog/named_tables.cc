#include "catalog/named_tables.h"

#include "core/text.h"
#include "delta/delta_table.h"
#include "iceberg/iceberg_table.h"

namespace sandur::catalog {
namespace {

using Mode = Transaction::Mode;
using Outcome = CommitAttempt::Outcome;

class PointerOperations final : public iceberg::TableOperations {
 public:
  PointerOperations(Database database, TableName name, std::optional<NewLocation> location)
      : database_(std::move(database)), name_(std::move(name)), location_(std::move(location)) {}

  iceberg::LoadedMetadata Refresh() const override {
    const std::optional<TableRow> row = Transaction(database_, Mode::kRead).FindExact(name_);
    if (!row || row->kind != TableRow::Kind::kIcebergPointer) return {};
    return {iceberg::ReadMetadata(*database_.context.storage, row->location)};
  }

  std::string NewTableLocation() const override {
    if (location_) return location_->folder;
    throw Error(errc::kTableOrViewNotFound, Format("{} was dropped or renamed", Describe(name_)));
  }

  Outcome Commit(const iceberg::CommitRequest& request) override {
    return iceberg::CommitBySwap(database_.context, request, [&](const std::string& file) {
      Transaction transaction(database_, Mode::kWrite);
      if (!request.base) {
        transaction.Add({TableRow::Kind::kIcebergPointer, name_, "iceberg", file},
                        location_ && location_->external);
      } else if (!transaction.SwapPointer(name_, request.base->file, file)) {
        return Outcome::kLostRace;
      }
      try {
        transaction.Commit();
      } catch (const Error& error) {
        if (error.code() == errc::kCommitStateUnknown) return Outcome::kUnknown;
        throw;
      }
      return Outcome::kCommitted;
    });
  }

 private:
  Database database_;
  TableName name_;
  std::optional<NewLocation> location_;
};

class EnteringTable final : public Table {
 public:
  EnteringTable(Database database, TableName name, NewLocation location)
      : database_(std::move(database)),
        name_(std::move(name)),
        location_(std::move(location)),
        table_(delta::OpenTable(database_.context, location_.folder)) {}

  SnapshotPtr LoadLatest() const override { return table_->LoadLatest(); }
  SnapshotPtr Load(const AsOf& as_of) const override { return table_->Load(as_of); }
  std::vector<HistoryEntry> History(size_t limit) const override { return table_->History(limit); }
  std::vector<SchemaVersion> SchemaHistory() const override { return table_->SchemaHistory(); }
  std::vector<CommitChanges> Changes(const AsOf& first,
                                     const std::optional<AsOf>& last) const override {
    return table_->Changes(first, last);
  }
  SnapshotPtr StageCreate(TableDefinition wanted) const override {
    return table_->StageCreate(std::move(wanted));
  }
  void Validate(const Snapshot& base, const Change& change) const override {
    table_->Validate(base, change);
  }

  CommitAttempt TryCommit(const SnapshotPtr& base, const Change& change) override {
    if (base) return table_->TryCommit(base, change);
    // The lock is held across the log's first commit, so a creator that loses leaves no table.
    Transaction transaction(database_, Mode::kWrite);
    transaction.Add({TableRow::Kind::kPath, name_, "delta", location_.folder}, location_.external);
    const CommitAttempt attempt = table_->TryCommit(base, change);
    if (attempt.outcome == Outcome::kLostRace) return attempt;
    try {
      transaction.Commit();
    } catch (const Error& error) {
      database_.context.notice(Format("the table is in {}, but may not have its name: {}",
                                      location_.folder, error.message()));
      return {Outcome::kUnknown};
    }
    return attempt;
  }

 private:
  Database database_;
  TableName name_;
  NewLocation location_;
  std::shared_ptr<Table> table_;
};

}  // namespace

std::shared_ptr<Table> IcebergTable(const Database& database, const TableName& name,
                                    std::optional<NewLocation> location) {
  return iceberg::OpenTable(
      database.context, std::make_shared<PointerOperations>(database, name, std::move(location)));
}

std::shared_ptr<Table> NewDeltaTable(const Database& database, const TableName& name,
                                     const NewLocation& location) {
  return std::make_shared<EnteringTable>(database, name, location);
}

}  // namespace sandur::catalog
