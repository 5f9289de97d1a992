#include "datafile/range_reader.h"

#include <arrow/record_batch.h>

#include <algorithm>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/row_group_reader.h"
#include "io/location.h"

namespace sandur::datafile {
namespace {

// Reading on through fewer rows costs less than decoding each column's dictionary again.
constexpr int64_t kNarrowestGapToJump = 32'768;
// The pages of a smaller row group are not worth a thread.
constexpr int64_t kFewestRowsToShare = 2048;
constexpr size_t kFieldsPerTask = 3;

// One row costs a page of each column, and leaves other threads with nothing to do. So they share
// its columns.
class SingleRowReader : public BatchReader {
 public:
  SingleRowReader(const std::shared_ptr<const ParquetReader::State>& state, size_t row_group,
                  const std::vector<Field>& fields, const RowRanges& row) {
    arrow::ArrayVector columns(fields.size());
    state->context.workers->ForEach((fields.size() - 1) / kFieldsPerTask + 1, [&](size_t task) {
      const size_t first = task * kFieldsPerTask;
      const auto some =
          std::span(fields).subspan(first, std::min(kFieldsPerTask, fields.size() - first));
      const Batch part =
          ReadRowGroup(state, row_group, {some.begin(), some.end()}, row, {})->Next();
      for (int i = 0; i < part->num_columns(); ++i) columns[first + i] = part->column(i);
    });
    row_ = arrow::RecordBatch::Make(ToArrow(fields), 1, std::move(columns));
  }

  Batch Next() override { return std::exchange(row_, nullptr); }

 private:
  Batch row_;
};

class RangeReader : public BatchReader {
 public:
  RangeReader(std::shared_ptr<const ParquetReader::State> state, size_t row_group,
              std::vector<Field> fields, RowRanges ranges, Predicate filter)
      : state_(std::move(state)),
        row_group_(row_group),
        fields_(std::move(fields)),
        ranges_(std::move(ranges)),
        filter_(std::move(filter)) {}

  Batch Next() override {
    Batch batch = rows_ ? rows_->Next() : nullptr;
    while (!batch && next_ < ranges_.size()) {
      OpenStretch();
      batch = rows_->Next();
    }
    return batch;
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
      const RowRange* const first = &ranges_[std::exchange(next_, last + 1)];
      rows_ = ReadRowGroup(state_, row_group_, fields_,
                           RowRanges(first, &std::as_const(ranges_)[last] + 1), filter_);
    });
  }

  std::shared_ptr<const ParquetReader::State> state_;
  size_t row_group_;
  std::vector<Field> fields_;
  RowRanges ranges_;
  Predicate filter_;
  // The first range after those that `rows_` gives.
  size_t next_ = 0;
  std::unique_ptr<BatchReader> rows_;
};

}  // namespace

std::unique_ptr<BatchReader> ReadRanges(std::shared_ptr<const ParquetReader::State> state,
                                        size_t row_group, std::vector<Field> fields,
                                        RowRanges ranges, const Predicate& filter) {
  // From an object store the pages are better fetched all at once.
  if (ranges.size() == 1 && ranges.front().count == 1 && fields.size() > 2 * kFieldsPerTask &&
      state->file.row_groups().at(row_group).row_count >= kFewestRowsToShare &&
      !IsRemote(state->file.input()->path())) {
    return std::make_unique<SingleRowReader>(state, row_group, fields, ranges);
  }
  if (ranges.size() == 1)
    return ReadRowGroup(std::move(state), row_group, fields, std::move(ranges), filter);
  return std::make_unique<RangeReader>(std::move(state), row_group, std::move(fields),
                                       std::move(ranges), filter);
}

}  // namespace sandur::datafile
