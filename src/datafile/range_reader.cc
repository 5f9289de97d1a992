#include "datafile/range_reader.h"

#include <utility>

#include "datafile/row_group_reader.h"

namespace sandur::datafile {
namespace {

// Reading on through fewer rows costs less than decoding each column's dictionary again.
constexpr int64_t kNarrowestGapToJump = 32'768;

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
  if (ranges.size() == 1)
    return ReadRowGroup(std::move(state), row_group, fields, std::move(ranges), filter);
  return std::make_unique<RangeReader>(std::move(state), row_group, std::move(fields),
                                       std::move(ranges), filter);
}

}  // namespace sandur::datafile
