#include "datafile/row_group_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/field_reader.h"
#include "datafile/gather.h"
#include "datafile/value_filter.h"

namespace sandur::datafile {
namespace {

using DataPtr = std::shared_ptr<arrow::ArrayData>;

constexpr double kBatchRows = 16 * 1024;
// Far enough below what 32-bit offsets can address to allow for uneven rows.
constexpr double kBatchBytes = 32 << 20;
// To drop fewer than one row in this many costs more than to pass them on.
constexpr int64_t kMostRowsPerDropped = 8;

class RowGroupReader : public BatchReader {
 public:
  RowGroupReader(std::shared_ptr<const ParquetReader::State> state, size_t row_group,
                 const std::vector<Field>& fields, RowRanges rows, const Predicate& filter)
      : state_(std::move(state)),
        schema_(ToArrow(fields)),
        filter_(filter, fields),
        ranges_(std::move(rows)),
        decoded_(fields.size()) {
    for (const Field& field : fields) readers_.push_back(FieldReader::Make(state_->file, field));
    std::erase_if(ranges_, [](RowRange range) { return range.count == 0; });
    if (ranges_.empty()) return;
    std::vector<size_t> leaves;
    for (const auto& reader : readers_) leaves.append_range(reader->Leaves());
    const int64_t first = ranges_.front().first;
    const std::vector<PageRun> runs =
        PagesHolding(state_->file, row_group, leaves, {first, ranges_.back().end() - first});
    prefetched_ = PrefetchPages(state_->file, runs);
    double bytes_per_row = 1;
    for (std::span rest(runs); const auto& reader : readers_) {
      const size_t count = reader->Leaves().size();
      bytes_per_row += reader->Open(row_group, rest.first(count));
      rest = rest.subspan(count);
    }
    batch_rows_ = static_cast<int64_t>(std::clamp(kBatchBytes / bytes_per_row, 1.0, kBatchRows));
  }

  Batch Next() override {
    Batch batch;
    while (batch == nullptr && next_range_ < ranges_.size()) {
      state_->context.cancellation->Check();
      NamingFile(state_->file.input()->path(), [&] { batch = ReadWindow(); });
    }
    return batch;
  }

 private:
  // Null if no row of the next window is wanted.
  Batch ReadWindow() {
    const int64_t wanted = MoveWindow();
    picks_.clear();
    if (wanted < window_.count || !filter_.passes_all()) {
      filter_.Apply([this](size_t column) -> const ColumnRows& { return Decoded(column); }, flags_);
      const int64_t left = std::accumulate(flags_.begin(), flags_.end(), int32_t{0});
      if (left == 0) return nullptr;
      if (wanted < window_.count || (wanted - left) * kMostRowsPerDropped > wanted) Pick(left);
    }
    arrow::ArrayDataVector columns;
    columns.reserve(readers_.size());
    for (size_t i = 0; i < readers_.size(); ++i) columns.push_back(Picked(i));
    return arrow::RecordBatch::Make(schema_, picks_.empty() ? window_.count : std::ssize(picks_),
                                    std::move(columns));
  }

  // Flags the rows that lie in a range, and returns how many do.
  int64_t MoveWindow() {
    const int64_t first = std::max(window_.end(), ranges_[next_range_].first);
    const int64_t limit = first + batch_rows_;
    int64_t wanted = 0;
    flags_.clear();
    for (; next_range_ < ranges_.size() && ranges_[next_range_].first < limit; ++next_range_) {
      const RowRange range = ranges_[next_range_];
      const int64_t begin = std::max(range.first, first);
      const int64_t end = std::min(range.end(), limit);
      flags_.resize(begin - first, 0);
      flags_.resize(end - first, 1);
      wanted += end - begin;
      if (range.end() > limit) break;
    }
    window_ = {first, std::ssize(flags_)};
    std::ranges::fill(decoded_, ColumnRows{});
    return wanted;
  }

  // Without a branch, which could not be predicted.
  void Pick(int64_t count) {
    picks_.resize(count + 1);
    int32_t* out = picks_.data();
    for (int32_t row = 0; const uint8_t flag : flags_) {
      *out = row++;
      out += flag;
    }
    picks_.pop_back();
  }

  const ColumnRows& Decoded(size_t column) {
    if (decoded_[column].values == nullptr) decoded_[column] = readers_[column]->Read(window_);
    return decoded_[column];
  }

  DataPtr Picked(size_t column) {
    if (picks_.empty()) return Whole(Decoded(column));
    // A column that the filter did not need is read from the first pick to the last.
    ColumnRows rows = decoded_[column];
    int32_t first = 0;
    if (rows.values == nullptr) {
      first = picks_.front();
      const int64_t count = picks_.back() + 1 - first;
      rows = readers_[column]->Read({window_.first + first, count});
      if (count == std::ssize(picks_)) return Whole(rows);
    }
    entries_.resize(picks_.size());
    if (rows.indices.empty()) {
      std::ranges::transform(picks_, entries_.begin(), [=](int32_t row) { return row - first; });
    } else {
      std::ranges::transform(
          picks_, entries_.begin(),
          [first, indices = rows.indices](int32_t row) { return indices[row - first]; });
    }
    return Gather(rows.values, entries_, rows.may_have_nulls);
  }

  static DataPtr Whole(const ColumnRows& rows) {
    return rows.indices.empty() ? rows.values
                                : Gather(rows.values, rows.indices, rows.may_have_nulls);
  }

  std::shared_ptr<const ParquetReader::State> state_;
  std::shared_ptr<arrow::Schema> schema_;
  ValueFilter filter_;
  RowRanges ranges_;
  // The first that is not finished.
  size_t next_range_ = 0;
  std::shared_ptr<InputFile> prefetched_;
  std::vector<std::unique_ptr<FieldReader>> readers_;
  int64_t batch_rows_ = 0;

  // The rows from which the next batch is taken, and for each column all of them, once decoded.
  RowRange window_;
  std::vector<ColumnRows> decoded_;
  // 1 for each of them that is wanted.
  std::vector<uint8_t> flags_;
  // Those that go into the batch, counted from the window's start. Empty for all.
  std::vector<int32_t> picks_;
  std::vector<int32_t> entries_;
};

}  // namespace

std::unique_ptr<BatchReader> ReadRowGroup(std::shared_ptr<const ParquetReader::State> state,
                                          size_t row_group, const std::vector<Field>& fields,
                                          RowRanges rows, const Predicate& filter) {
  return std::make_unique<RowGroupReader>(std::move(state), row_group, fields, std::move(rows),
                                          filter);
}

}  // namespace sandur::datafile
