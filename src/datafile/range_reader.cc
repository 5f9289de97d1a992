#include "datafile/range_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/row_group_reader.h"

namespace sandur::datafile {
namespace {

// Reading on through fewer rows costs less than decoding each column's dictionary again.
constexpr int64_t kNarrowestGapToJump = 32'768;

class RangeReader : public BatchReader {
 public:
  RangeReader(std::shared_ptr<const ParquetReader::State> state, size_t row_group,
              std::vector<Field> fields, RowRanges ranges)
      : state_(std::move(state)),
        row_group_(row_group),
        fields_(std::move(fields)),
        ranges_(std::move(ranges)) {}

  Batch Next() override {
    while (next_ < ranges_.size()) {
      if (row_ == stretch_end_) OpenStretch();
      const Batch batch = rows_->Next();
      const int64_t first = std::exchange(row_, row_ + batch->num_rows());
      std::vector<int64_t> wanted;
      for (; next_ < ranges_.size() && ranges_[next_].first < row_; ++next_) {
        const RowRange& range = ranges_[next_];
        if (range.first <= first && range.end() > row_) return batch;
        for (int64_t row = std::max(range.first, first); row < std::min(range.end(), row_); ++row)
          wanted.push_back(row - first);
        if (range.end() > row_) break;
      }
      if (wanted.empty()) continue;
      const bool is_run = wanted.back() - wanted.front() + 1 == std::ssize(wanted);
      if (is_run || fields_.empty()) return batch->Slice(wanted.front(), std::ssize(wanted));
      return TakeRows(batch, wanted);
    }
    return nullptr;
  }

 private:
  // From the next range up to a wide gap.
  void OpenStretch() {
    const SourceFile& file = state_->file;
    NamingFile(file.input()->path(), [&] {
      // Without an index, each stretch would have to start from the first page.
      const bool can_jump = !file.schema().leaves().empty() &&
                            file.Chunk(row_group_, 0).chunk.Has(column_chunk::kOffsetIndexOffset);
      size_t last = next_;
      while (last + 1 < ranges_.size() &&
             (!can_jump || ranges_[last + 1].first - ranges_[last].end() < kNarrowestGapToJump)) {
        ++last;
      }
      row_ = ranges_[next_].first;
      stretch_end_ = ranges_[last].end();
      rows_ = ReadRowGroup(state_, row_group_, fields_, {row_, stretch_end_ - row_});
    });
  }

  std::shared_ptr<const ParquetReader::State> state_;
  size_t row_group_;
  std::vector<Field> fields_;
  RowRanges ranges_;
  // The first range that is not finished.
  size_t next_ = 0;
  // Gives the rows from `row_` to `stretch_end_`.
  std::unique_ptr<BatchReader> rows_;
  int64_t row_ = 0;
  int64_t stretch_end_ = 0;
};

}  // namespace

std::unique_ptr<BatchReader> ReadRanges(std::shared_ptr<const ParquetReader::State> state,
                                        size_t row_group, std::vector<Field> fields,
                                        RowRanges ranges) {
  if (ranges.size() == 1) return ReadRowGroup(std::move(state), row_group, fields, ranges.front());
  return std::make_unique<RangeReader>(std::move(state), row_group, std::move(fields),
                                       std::move(ranges));
}

}  // namespace sandur::datafile
