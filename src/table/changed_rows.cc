#include "table/changed_rows.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#define XXH_INLINE_ALL
#include <arrow/vendored/xxhash.h>

#include <algorithm>
#include <deque>
#include <map>
#include <mutex>

#include "datafile/arrow_bridge.h"
#include "table/function_scan.h"
#include "table/open_file.h"
#include "table/row_keys.h"

namespace sandur {
namespace {

using Kind = ChangedRows::Kind;

Positions HiddenIn(const OpenFile& file, size_t row_group) {
  const int64_t first = file.parquet().row_groups()[row_group].first_row;
  Positions hidden;
  for (const int64_t row : file.Hidden(row_group)) hidden.add(static_cast<uint64_t>(first + row));
  return hidden;
}

// The rows of a file that stayed in the table: those that are live in `rows` but not in `other`.
void KeepRowsHiddenIn(const DataFile& other, const SnapshotPtr& snapshot,
                      const std::shared_ptr<DeleteFiles>& delete_files, ChangedRows& rows) {
  const OpenFile own(snapshot, rows.file, delete_files);
  const OpenFile opposite(snapshot, other, delete_files);
  Positions only;
  for (size_t group = 0; group < own.parquet().row_groups().size(); ++group) {
    only |= HiddenIn(opposite, group) - HiddenIn(own, group);
  }
  rows.only = std::move(only);
}

// The `wanted` rows, each followed by its position. Those of `rows` start at `first`.
std::unique_ptr<BatchReader> RowsAt(const Positions& wanted, std::unique_ptr<BatchReader> rows,
                                    int64_t first) {
  std::vector<uint64_t> positions(wanted.cardinality());
  wanted.toUint64Array(positions.data());
  const int64_t count = std::ssize(positions);
  const auto all =
      std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(positions)));
  return ReaderOf([all, rows = std::move(rows), first, next = int64_t{0}]() mutable -> Batch {
    Batch batch = next < all->length() ? rows->Next() : nullptr;
    if (!batch) return nullptr;
    std::vector<int64_t> kept;
    for (; next < all->length() && all->Value(next) < first + batch->num_rows(); ++next) {
      kept.push_back(all->Value(next) - first);
    }
    first += batch->num_rows();
    const int64_t taken = std::ssize(kept);
    if (taken < batch->num_rows()) {
      batch = batch->num_columns() == 0 ? batch->Slice(0, taken) : TakeRows(batch, kept);
    }
    return Unwrap(
        batch->AddColumn(batch->num_columns(), "position", all->Slice(next - taken, taken)));
  });
}

// Finds the rows that a commit removed and added again unchanged. They are compared by a 128-bit
// hash, in as many passes over the files as the memory budget needs.
class CopyFinder {
 public:
  CopyFinder(SnapshotPtr snapshot, std::shared_ptr<DeleteFiles> delete_files,
             const std::vector<ChangedRows>& changes)
      : snapshot_(std::move(snapshot)),
        delete_files_(std::move(delete_files)),
        changes_(changes),
        changed_(changes.size()) {}

  // For each of the changes, the rows that are not copies.
  std::vector<Positions> FindChanged() && {
    const Context& context = delete_files_->context();
    double bytes = 0;
    for (const ChangedRows& rows : changes_) {
      const int64_t count = rows.only ? static_cast<int64_t>(rows.only->cardinality())
                                      : rows.file.row_count.value_or(0);
      bytes += static_cast<double>(count) * sizeof(Row);
    }
    const double budget = static_cast<double>(context.settings->memory_bytes()) / 4;
    passes_ = static_cast<uint64_t>(std::clamp<double>(bytes / budget + 1, 1, kMostPasses));
    for (pass_ = 0; pass_ < passes_; ++pass_) {
      rows_.clear();
      context.workers->ForEach(changes_.size(), [&](size_t index) { HashRows(index); });
      CancelEqualRows();
    }
    return std::move(changed_);
  }

 private:
  static constexpr double kMostPasses = 1024;

  struct Row {
    std::pair<uint64_t, uint64_t> hash;
    size_t change;
    uint64_t position;

    auto operator<=>(const Row&) const = default;
  };

  void HashRows(size_t change) {
    const auto reader =
        ReadChangedRows(snapshot_, changes_[change], snapshot_->schema().fields, delete_files_);
    std::vector<std::string> keys;
    while (const Batch batch = reader->Next()) {
      keys.resize(batch->num_rows());
      const int width = batch->num_columns() - 1;
      for (int column = 0; column < width; ++column) AppendToKeys(*batch->column(column), keys);
      const auto* positions = batch->column_data(width)->GetValues<uint64_t>(1);
      std::vector<Row> rows;
      for (size_t row = 0; row < keys.size(); ++row) {
        const auto [low, high] = XXH3_128bits(keys[row].data(), keys[row].size());
        if (low % passes_ == pass_) rows.push_back({{low, high}, change, positions[row]});
        keys[row].clear();
      }
      const std::scoped_lock lock(mutex_);
      rows_.insert(rows_.end(), rows.begin(), rows.end());
    }
  }

  // Deleted rows sort before their inserted equals, so each run is trimmed from both ends.
  void CancelEqualRows() {
    std::ranges::sort(rows_);
    for (auto first = rows_.begin(); first != rows_.end();) {
      const auto end =
          std::find_if(first, rows_.end(), [&](const Row& row) { return row.hash != first->hash; });
      const auto deleted = std::count_if(
          first, end, [&](const Row& row) { return changes_[row.change].kind == Kind::kDeleted; });
      const auto copies = std::min(deleted, end - first - deleted);
      for (auto row = first + copies; row != end - copies; ++row) {
        changed_[row->change].add(row->position);
      }
      first = end;
    }
  }

  SnapshotPtr snapshot_;
  std::shared_ptr<DeleteFiles> delete_files_;
  // The deleted rows come first.
  const std::vector<ChangedRows>& changes_;
  std::vector<Positions> changed_;
  uint64_t passes_ = 1;
  uint64_t pass_ = 0;
  std::mutex mutex_;
  std::deque<Row> rows_;
};

void DropEmpty(std::vector<ChangedRows>& changes) {
  std::erase_if(changes, [](const ChangedRows& rows) { return rows.only && rows.only->isEmpty(); });
}

}  // namespace

std::vector<ChangedRows> ChangedRowsOf(const CommitChanges& commit,
                                       const std::shared_ptr<DeleteFiles>& delete_files) {
  std::vector<ChangedRows> changes;
  changes.reserve(commit.change_files.size());
  for (const DataFile& file : commit.change_files) changes.push_back({Kind::kRecorded, file});
  if (!changes.empty()) return changes;

  std::map<std::pair<Kind, std::string_view>, const DataFile*> opposites;
  for (const DataFile& file : commit.removed) {
    changes.push_back({Kind::kDeleted, file});
    opposites[{Kind::kInserted, file.path}] = &file;
  }
  for (const DataFile& file : commit.added) {
    changes.push_back({Kind::kInserted, file});
    opposites[{Kind::kDeleted, file.path}] = &file;
  }
  delete_files->context().workers->ForEach(changes.size(), [&](size_t i) {
    const auto other = opposites.find({changes[i].kind, changes[i].file.path});
    if (other == opposites.end()) return;
    KeepRowsHiddenIn(*other->second, commit.snapshot, delete_files, changes[i]);
  });
  DropEmpty(changes);
  if (commit.copies_rows && !changes.empty() && changes.front().kind != changes.back().kind) {
    std::vector<Positions> changed =
        CopyFinder(commit.snapshot, delete_files, changes).FindChanged();
    for (size_t i = 0; i < changes.size(); ++i) changes[i].only = std::move(changed[i]);
    DropEmpty(changes);
  }
  return changes;
}

std::unique_ptr<BatchReader> ReadChangedRows(const SnapshotPtr& snapshot, const ChangedRows& rows,
                                             std::vector<Field> fields,
                                             const std::shared_ptr<DeleteFiles>& delete_files) {
  const auto file = std::make_shared<const OpenFile>(snapshot, rows.file, delete_files);
  const auto open = [file, only = rows.only, fields = std::move(fields),
                     cancellation = delete_files->context().cancellation](size_t index) {
    const datafile::RowGroup& group = file->parquet().row_groups()[index];
    Positions wanted;
    wanted.addRange(group.first_row, group.first_row + group.row_count);
    if (only) {
      wanted &= *only;
    } else {
      wanted -= HiddenIn(*file, index);
    }
    cancellation->Check();
    if (wanted.isEmpty()) return ReaderOf([] { return Batch(); });
    return RowsAt(wanted, file->parquet().Read(index, fields), group.first_row);
  };
  return ChainReaders(file->parquet().row_groups().size(), open);
}

}  // namespace sandur
