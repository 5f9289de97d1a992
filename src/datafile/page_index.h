#pragma once

#include <cstdint>
#include <vector>

#include "datafile/row_range.h"
#include "datafile/source_file.h"

// The page indexes of a column chunk. A file can do without them, so a damaged one counts as none.
namespace sandur::datafile {

// Neighbouring data pages of a chunk, and what is needed to decode them.
struct PageRun {
  // What precedes the chunk's first data page. Empty if `data` starts with it.
  sandur::ByteRange dictionary{};
  sandur::ByteRange data{};
  RowRange rows{};
};

// Where a chunk's data pages lie. Without an offset index, the chunk counts as one page.
class ChunkPages {
 public:
  ChunkPages(const SourceFile& file, size_t row_group, size_t column);

  size_t size() const { return starts_.size() - 1; }
  // Pages [first, end).
  PageRun Run(size_t first, size_t end) const;
  // The fewest that hold those rows.
  PageRun Covering(RowRange rows) const;

 private:
  struct Start {
    int64_t offset = 0;
    int64_t row = 0;
  };

  int64_t chunk_offset_ = 0;
  // One for each page, and the chunk's end.
  std::vector<Start> starts_;
};

// For each column, the pages that hold those rows. Reads no index if they are the whole row group.
std::vector<PageRun> PagesHolding(const SourceFile& file, size_t row_group,
                                  const std::vector<size_t>& columns, RowRange rows);
// Fetches them together. Reading them costs no more while the result lives.
std::shared_ptr<InputFile> PrefetchPages(const SourceFile& file, const std::vector<PageRun>& runs);
// The same for a chunk's two indexes.
std::shared_ptr<InputFile> PrefetchPageIndexes(const SourceFile& file, size_t row_group,
                                               size_t column);

// For each of the chunk's `page_count` pages, false if its bounds prove that no value passes
// `test`, a comparison with constants.
std::vector<bool> PagesThatMayMatch(const SourceFile& file, size_t row_group, size_t column,
                                    size_t page_count, const Predicate& test);

}  // namespace sandur::datafile
