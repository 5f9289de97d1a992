#include "table/past_rows.h"

#include "core/text.h"
#include "table/function_scan.h"
#include "table/source_files.h"
#include "table/table_source.h"

namespace sandur {
namespace {

template <typename Read>
auto Explaining(const Snapshot& snapshot, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.code() != errc::kPathNotFound) throw;
    const TableState& table = snapshot.state();
    throw Error(errc::kVersionNotFound,
                Format("version {} of the table at {} can no longer be read, because its files "
                       "are gone: {}",
                       table.version.value_or(0), table.location, error.message()))
        .Hint("VACUUM and expire_snapshots remove the files of old versions. Choose a newer one.");
  }
}

class PastSource final : public RowSource, public DivisibleSource {
 public:
  PastSource(const Context& context, const SnapshotPtr& snapshot)
      : snapshot_(snapshot), rows_(TableSource(context, snapshot)) {}

  const Schema& schema() const override { return rows_->schema(); }
  size_t hidden_columns() const override { return rows_->hidden_columns(); }

  std::optional<int64_t> CountRows(const Predicate& filter) const override {
    return Explaining(*snapshot_, [&] { return rows_->CountRows(filter); });
  }

  std::optional<Pruning> Prune(const ScanRequest& request) const override {
    return Explaining(*snapshot_, [&] { return rows_->Prune(request); });
  }

  ScanPtr Plan(const ScanRequest& request) const override {
    const ScanPtr scan = Explaining(*snapshot_, [&] { return rows_->Plan(request); });
    return ScanOf(scan->split_count(), scan->EstimatedRows(),
                  [scan, snapshot = snapshot_](size_t split) {
                    return Explaining(*snapshot, [&] { return scan->Open(split); });
                  });
  }

  SourceFiles Divide(const Predicate& filter) const override {
    return Explaining(*snapshot_,
                      [&] { return dynamic_cast<const DivisibleSource&>(*rows_).Divide(filter); });
  }

 private:
  SnapshotPtr snapshot_;
  RowSourcePtr rows_;
};

}  // namespace

RowSourcePtr PastTableSource(const Context& context, const SnapshotPtr& snapshot) {
  return std::make_shared<PastSource>(context, snapshot);
}

}  // namespace sandur
