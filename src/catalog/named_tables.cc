#include "catalog/named_tables.h"

#include <mutex>

#include "core/text.h"
#include "core/uuid.h"
#include "delta/delta_table.h"
#include "iceberg/iceberg_table.h"
#include "io/location.h"
#include "table/commit.h"
#include "table/forwarding_table.h"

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
    const std::scoped_lock lock(mutex_);
    // A metadata file never changes.
    if (!latest_ || latest_->file != row->location)
      latest_ = iceberg::ReadMetadata(*database_.context.storage, row->location);
    return {latest_};
  }

  std::string NewTableLocation() const override {
    if (location_) return location_->folder;
    throw TableGone(name_);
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
        transaction.Commit([&] { return WasCurrent(transaction, file); });
      } catch (const Error& error) {
        if (error.code() != errc::kCommitStateUnknown) throw;
        database_.context.notice(error.message());
        return Outcome::kUnknown;
      }
      return Outcome::kCommitted;
    });
  }

 private:
  // Others may have committed on top of it already.
  bool WasCurrent(Transaction& transaction, const std::string& file) const {
    const std::optional<TableRow> row = transaction.FindExact(name_);
    if (!row || row->kind != TableRow::Kind::kIcebergPointer) return false;
    if (row->location == file) return true;
    return iceberg::Succeeds(*iceberg::ReadMetadata(*database_.context.storage, row->location),
                             file);
  }

  Database database_;
  TableName name_;
  std::optional<NewLocation> location_;
  mutable std::mutex mutex_;
  mutable iceberg::MetadataPtr latest_;
};

class NamedDeltaTable final : public ForwardingTable {
 public:
  NamedDeltaTable(Database database, TableRow row, std::optional<NewLocation> location)
      : ForwardingTable(delta::OpenTable(database.context, row.location)),
        database_(std::move(database)),
        row_(std::move(row)),
        location_(std::move(location)) {}

  CommitAttempt TryCommit(const SnapshotPtr& base, const Change& change) override {
    if (!base) return Create(change);
    // While this file exists the folder is not given to a new table, in whose log our commit would
    // otherwise land if a DROP and a CREATE came after the checks below.
    const std::string path = JoinPath(row_.location, Format("_delta_log/.{}.tmp", RandomUuid()));
    const std::unique_ptr<OutputFile> claim = database_.context.storage->Create(path);
    StagedFiles remote_claim(database_.context, row_.location);
    // An object appears only once it is closed, and then has to be removed.
    if (IsRemote(path)) {
      remote_claim.Add(path);
      claim->Close();
    }
    if (!Transaction(database_, Mode::kRead).Holds(row_)) throw TableGone(row_.name);
    const SnapshotPtr latest = LoadLatest();
    if (!latest || latest->state().id != base->state().id) throw TableGone(row_.name);
    return ForwardingTable::TryCommit(base, change);
  }

 private:
  CommitAttempt Create(const Change& change) {
    if (!location_) throw TableGone(row_.name);
    // The lock is held across the log's first commit, so a creator that loses leaves no table.
    Transaction transaction(database_, Mode::kWrite);
    transaction.Add(row_, location_->external);
    const CommitAttempt attempt = ForwardingTable::TryCommit(nullptr, change);
    if (attempt.outcome == Outcome::kLostRace) return attempt;
    try {
      transaction.Commit([&] { return transaction.Holds(row_); });
    } catch (const Error& error) {
      database_.context.notice(Format("The table is in {}, but may not have its name: {}",
                                      row_.location, error.message()));
      return {Outcome::kUnknown};
    }
    return attempt;
  }

  Database database_;
  TableRow row_;
  std::optional<NewLocation> location_;
};

}  // namespace

std::shared_ptr<Table> IcebergTable(const Database& database, const TableName& name,
                                    std::optional<NewLocation> location) {
  return iceberg::OpenTable(
      database.context, std::make_shared<PointerOperations>(database, name, std::move(location)));
}

std::shared_ptr<Table> DeltaTable(const Database& database, const TableRow& row) {
  return std::make_shared<NamedDeltaTable>(database, row, std::nullopt);
}

std::shared_ptr<Table> NewDeltaTable(const Database& database, const TableName& name,
                                     const NewLocation& location) {
  return std::make_shared<NamedDeltaTable>(
      database, TableRow{TableRow::Kind::kPath, name, "delta", location.folder}, location);
}

}  // namespace sandur::catalog
