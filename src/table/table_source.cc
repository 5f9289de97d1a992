#include "table/table_source.h"

#include <arrow/record_batch.h>

#include "core/planned_work.h"
#include "datafile/arrow_bridge.h"
#include "io/location.h"
#include "io/read_ahead.h"
#include "table/function_scan.h"
#include "table/open_file.h"
#include "table/pruning.h"
#include "table/source_files.h"

namespace sandur {
namespace {

constexpr int64_t kSmallestSplitBytes = int64_t{1} << 20;
constexpr int64_t kLargestSplitBytes = int64_t{128} << 20;
// Small splits let the threads finish together, but each costs round trips to an object store.
constexpr int64_t kLocalSplitsPerThread = 16;
constexpr int64_t kRemoteSplitsPerThread = 4;
constexpr int64_t kMostSplitsPerFile = 4096;

std::unique_ptr<BatchReader> WithFileNumber(std::unique_ptr<BatchReader> rows, size_t number) {
  return ReaderOf([rows = std::move(rows), number]() -> Batch {
    const Batch batch = rows->Next();
    if (!batch) return nullptr;
    const auto numbers =
        Repeat(static_cast<int64_t>(number), Type::Of(TypeKind::kInt), batch->num_rows());
    return Unwrap(batch->AddColumn(batch->num_columns(), "file", numbers));
  });
}

// Splits are planned from file sizes alone, so that no footer is read before it is needed.
class FileScan final : public Scan {
 public:
  FileScan(const Context& context, SnapshotPtr snapshot, std::vector<DataFile> files,
           ScanRequest request)
      : snapshot_(std::move(snapshot)),
        files_(std::move(files)),
        columns_(std::move(request.columns)),
        filter_(std::make_shared<const Predicate>(std::move(request.filter))),
        delete_files_(std::make_shared<DeleteFiles>(context, snapshot_->state().conventions)),
        threads_(context.settings->threads()),
        open_files_(files_.size(), FilesAhead(snapshot_->state().location), threads_,
                    [this](size_t i) {
                      return std::make_shared<const OpenFile>(snapshot_, files_[i], delete_files_);
                    }) {
    double total_bytes = 0;
    for (const DataFile& file : files_) {
      total_bytes += static_cast<double>(file.size_bytes);
      // Without a recorded count, guess from the size.
      estimated_rows_ +=
          std::clamp<int64_t>(file.row_count.value_or(file.size_bytes / 64), 0, INT32_MAX);
    }
    work_.Expect(total_bytes);
    const int64_t per_thread =
        IsRemote(snapshot_->state().location) ? kRemoteSplitsPerThread : kLocalSplitsPerThread;
    const double share = total_bytes / static_cast<double>(per_thread * threads_);
    const int64_t split_bytes = snapshot_->state().split_bytes.value_or(
        static_cast<int64_t>(std::clamp<double>(share, kSmallestSplitBytes, kLargestSplitBytes)));
    for (size_t file = 0; file < files_.size(); ++file) {
      const size_t parts = std::clamp<int64_t>((files_[file].size_bytes - 1) / split_bytes + 1, 1,
                                               kMostSplitsPerFile);
      for (size_t part = 0; part < parts; ++part) splits_.push_back({file, part, parts});
    }
  }

  size_t split_count() const override { return splits_.size(); }
  std::optional<int64_t> EstimatedRows() const override { return estimated_rows_; }

  std::unique_ptr<BatchReader> Open(size_t index) const override {
    const Split& split = splits_.at(index);
    const std::shared_ptr<const OpenFile> file = open_files_.Get(split.file);
    const size_t total = file->parquet().row_groups().size();
    const std::vector<datafile::RowSelection> groups = file->FindRows(
        split.part * total / split.parts, (split.part + 1) * total / split.parts, *filter_);
    std::vector<size_t> columns = columns_;
    const bool numbered = std::erase(columns, snapshot_->schema().fields.size() + 2) > 0;
    const double bytes =
        static_cast<double>(files_[split.file].size_bytes) / static_cast<double>(split.parts);
    if (groups.empty()) work_.Advance(bytes);
    auto rows = ChainReaders(
        groups.size(), [file, groups, columns, bytes, work = work_, filter = filter_](size_t i) {
          work.Advance(bytes / static_cast<double>(groups.size()));
          return file->Read(groups[i], columns, *filter);
        });
    return numbered ? WithFileNumber(std::move(rows), split.file) : std::move(rows);
  }

  Pruning CountRowGroups() const {
    Pruning pruning{.files_read = std::ssize(files_)};
    for (size_t index = 0; index < files_.size(); ++index) {
      const std::shared_ptr<const OpenFile> file = open_files_.Get(index);
      const size_t total = file->parquet().row_groups().size();
      pruning.row_groups += static_cast<int64_t>(total);
      pruning.row_groups_read += std::ssize(file->FindRows(0, total, *filter_));
    }
    return pruning;
  }

 private:
  // One of `parts` equal runs of a file's row groups.
  struct Split {
    size_t file;
    size_t part;
    size_t parts;
  };

  SnapshotPtr snapshot_;
  std::vector<DataFile> files_;
  std::vector<size_t> columns_;
  std::shared_ptr<const Predicate> filter_;
  std::shared_ptr<DeleteFiles> delete_files_;
  int64_t threads_;
  int64_t estimated_rows_ = 0;
  std::vector<Split> splits_;
  PlannedWork work_;
  // Neighbouring splits share a file, so the last few stay open.
  ReadAhead<std::shared_ptr<const OpenFile>> open_files_;
};

class SnapshotRows final : public RowSource, public DivisibleSource {
 public:
  SnapshotRows(Context context, SnapshotPtr snapshot)
      : context_(std::move(context)),
        snapshot_(std::move(snapshot)),
        schema_(WithRowAddress(snapshot_->schema())) {}

  const Schema& schema() const override { return schema_; }
  size_t hidden_columns() const override {
    return schema_.fields.size() - snapshot_->schema().fields.size();
  }

  std::optional<int64_t> CountRows(const Predicate& filter) const override {
    int64_t count = 0;
    for (const DataFile& file : snapshot_->PlanFiles(filter)) {
      const std::optional<int64_t> rows = RecordedLiveRows(file);
      if (!rows || MatchFile(filter, snapshot_->state(), file) != Match::kAll) return std::nullopt;
      if (__builtin_add_overflow(count, *rows, &count)) return std::nullopt;
    }
    return count;
  }

  ScanPtr Plan(const ScanRequest& request) const override {
    return ScanFiles(context_, snapshot_, snapshot_->PlanFiles(request.filter), request);
  }

  std::optional<Pruning> Prune(const ScanRequest& request) const override {
    Pruning pruning = FileScan(context_.Over(snapshot_->state().storage), snapshot_,
                               snapshot_->PlanFiles(request.filter), request)
                          .CountRowGroups();
    pruning.files = std::ssize(snapshot_->PlanFiles(Predicate::Constant(true)));
    return pruning;
  }

  SourceFiles Divide(const Predicate& filter) const override {
    SourceFiles files{snapshot_};
    for (DataFile& file : snapshot_->PlanFiles(filter)) files.parts.push_back({std::move(file)});
    return files;
  }

 private:
  Context context_;
  SnapshotPtr snapshot_;
  Schema schema_;
};

}  // namespace

RowSourcePtr TableSource(const Context& context, SnapshotPtr snapshot) {
  return std::make_shared<SnapshotRows>(context, std::move(snapshot));
}

ScanPtr ScanFiles(const Context& context, SnapshotPtr snapshot, std::vector<DataFile> files,
                  ScanRequest request) {
  const Context own = context.Over(snapshot->state().storage);
  return std::make_shared<FileScan>(own, std::move(snapshot), std::move(files), std::move(request));
}

}  // namespace sandur
