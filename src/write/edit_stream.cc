#include "write/edit_stream.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <deque>
#include <numeric>

#include "analyzer/row_change.h"
#include "datafile/arrow_bridge.h"
#include "sandur/error.h"
#include "table/function_scan.h"
#include "write/batches.h"

namespace sandur::write {
namespace {

using analyzer::EditKind;
using analyzer::RowChangeQuery;

constexpr int64_t kMostHeldBytes = int64_t{64} << 20;

// Cuts rows that are ordered by their last column, the file, where that changes.
class FileRuns {
 public:
  explicit FileRuns(std::unique_ptr<BatchReader> rows) : rows_(std::move(rows)) {}

  std::optional<int32_t> PeekFile() {
    while (rows_ && (!batch_ || batch_->num_rows() == 0)) {
      batch_ = rows_->Next();
      if (!batch_) rows_.reset();
    }
    return batch_ ? std::optional(Files().front()) : std::nullopt;
  }

  // Null once the next row is not of that file.
  Batch NextOf(int32_t file) {
    if (PeekFile() != file) return nullptr;
    const int64_t count = std::ranges::upper_bound(Files(), file) - Files().begin();
    return std::exchange(batch_, batch_->Slice(count))->Slice(0, count);
  }

 private:
  std::span<const int32_t> Files() const {
    return {batch_->column_data().back()->GetValues<int32_t>(1),
            static_cast<size_t>(batch_->num_rows())};
  }

  std::unique_ptr<BatchReader> rows_;
  Batch batch_;
};

}  // namespace

EditStream::EditStream(std::unique_ptr<BatchReader> rows, size_t value_count)
    : rows_(std::move(rows)), value_columns_(value_count) {
  std::iota(value_columns_.begin(), value_columns_.end(), RowChangeQuery::kFirstValueColumn);
}

bool EditStream::AtEnd() {
  while (rows_ && (!batch_ || next_row_ == batch_->num_rows())) {
    batch_ = rows_->Next();
    next_row_ = 0;
    if (!batch_) rows_.reset();
  }
  return !batch_;
}

void EditStream::ExpectEnd() {
  if (!AtEnd()) throw Error(errc::kInternalError, "a row to change lies outside its row group");
}

MatchedRows EditStream::Take(const datafile::RowGroup& row_group) {
  MatchedRows matched;
  std::vector<Batch> parts;
  int64_t previous = -1;
  while (!AtEnd()) {
    const auto* positions =
        batch_->column_data(RowChangeQuery::kPositionColumn)->GetValues<int64_t>(1);
    const auto* kinds = batch_->column_data(RowChangeQuery::kKindColumn)->GetValues<int32_t>(1);
    const int64_t first = next_row_;
    std::vector<int64_t> updates;
    for (; next_row_ < batch_->num_rows(); ++next_row_) {
      const int64_t row = positions[next_row_] - row_group.first_row;
      if (row >= row_group.row_count) break;
      if (row < 0 || row < previous)
        throw Error(errc::kInternalError, "the rows to change arrived out of order");
      const auto kind = static_cast<EditKind>(kinds[next_row_]);
      if (row == std::exchange(previous, row)) {
        matched.repeated = matched.repeated.value_or(row);
      } else if (kind == EditKind::kDelete) {
        matched.deleted.push_back(row);
      } else if (kind == EditKind::kUpdate) {
        matched.updated.push_back(row);
        updates.push_back(next_row_);
      }
    }
    if (!updates.empty()) {
      const Batch values = Unwrap(batch_->SelectColumns(value_columns_));
      const bool all = value_columns_.empty() || std::ssize(updates) == next_row_ - first;
      parts.push_back(all ? values->Slice(first, std::ssize(updates)) : TakeRows(values, updates));
    }
    if (next_row_ < batch_->num_rows()) break;
  }
  if (!parts.empty()) matched.values = Concatenated(parts);
  return matched;
}

void ForEachEditedFile(Workers& workers, std::unique_ptr<BatchReader> rows,
                       const std::function<void(size_t, std::unique_ptr<BatchReader>)>& edit) {
  struct Job {
    int32_t file = 0;
    std::deque<Batch> held{};
    // Only the last job of a round may have more rows to read.
    bool complete = false;
  };
  FileRuns runs(std::move(rows));
  int32_t last_file = -1;
  while (runs.PeekFile()) {
    std::vector<Job> jobs;
    int64_t bytes = 0;
    for (auto file = runs.PeekFile(); file && bytes < kMostHeldBytes; file = runs.PeekFile()) {
      if (*file <= std::exchange(last_file, *file))
        throw Error(errc::kInternalError, "the rows to change are not ordered by file");
      Job& job = jobs.emplace_back(*file);
      while (!job.complete && bytes < kMostHeldBytes) {
        Batch batch = runs.NextOf(*file);
        job.complete = !batch;
        if (!batch) break;
        bytes += arrow::util::ReferencedBufferSize(*batch).ValueOr(kMostHeldBytes);
        job.held.push_back(std::move(batch));
      }
    }
    workers.ForEach(jobs.size(), [&](size_t i) {
      edit(jobs[i].file, ReaderOf([&runs, &job = jobs[i]]() -> Batch {
             if (job.held.empty()) return job.complete ? nullptr : runs.NextOf(job.file);
             Batch batch = std::move(job.held.front());
             job.held.pop_front();
             return batch;
           }));
    });
  }
}

}  // namespace sandur::write
