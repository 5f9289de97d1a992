#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "datafile/file_assembler.h"
#include "datafile/page_codec.h"

namespace sandur::datafile {

// The counts that size statistics and page indexes keep.
struct PageCounts {
  int64_t entries = 0;
  int64_t nulls = 0;
  // Of byte arrays, without their lengths.
  int64_t value_bytes = 0;
  // How often each level occurs.
  std::vector<int64_t> repetitions{};
  std::vector<int64_t> definitions{};

  static PageCounts Of(const OpenPage& page, const Levels& levels, int64_t value_bytes);
  void Add(const PageCounts& other, int64_t sign);
};

// The statistics and the column index of a chunk of which some pages change. What the source says
// of the other pages is kept, unless it may stem from a removed value. Pages keep their numbers in
// the source throughout.
class SplicedStats {
 public:
  // `rows` has the rows that begin in each page. The leaf and the chunk must outlive this.
  SplicedStats(const LeafColumn& leaf, const Chunk& source, const std::vector<int64_t>& rows);

  // Whether the source says too little, so that every page must be measured.
  bool NeedsEveryPage() const { return !complete_; }
  bool IsMeasured(size_t page) const { return pages_[page].measured.has_value(); }

  // For a page that is edited, before Measure. One left without entries is dropped.
  void Replace(size_t page, const PageCounts& before, const PageCounts& after);
  // `values` holds each of the page's values at least once, and all of them if they are floating.
  void Measure(size_t page, PageCounts counts, const PlainValues& values);
  // Sets the chunk's statistics, size statistics and column index. Where a bound may have been one
  // of the `removed` values, it calls `measure` for the pages that may hold the new one.
  void Finish(const PlainValues& removed, const std::function<void(size_t page)>& measure,
              Chunk& chunk);
  // After that: adds the pages' sizes to the new OffsetIndex, if the source's had them.
  void AddValueBytes(thrift::Struct& index) const;

 private:
  struct Bound {
    std::string bytes;
    bool is_exact = false;
  };
  enum class Side : uint8_t { kLower, kUpper };
  struct Page {
    bool dropped = false;
    // As the column index has them, or else the whole chunk's. Absent if all entries are NULL.
    std::optional<std::string> lower{};
    std::optional<std::string> upper{};
    PageCounts counts{};
    std::optional<ChunkStats> measured{};
  };

  void ReadColumnIndex(const std::vector<int64_t>& rows);
  bool IsBeyond(Side side, std::string_view a, std::string_view b) const;
  bool MayStemFrom(Side side, const Bound& bound, const ChunkStats& removed) const;
  std::optional<Bound> FindBound(Side side, const ChunkStats& removed,
                                 const std::function<void(size_t)>& measure);
  int BoundaryOrder() const;
  std::string ColumnIndex() const;
  thrift::Struct SizeStatistics() const;

  const LeafColumn& leaf_;
  const Chunk& source_;
  bool complete_;
  // Which of the pages' facts the source's indexes gave.
  bool has_index_ = false;
  bool has_repetitions_ = false;
  bool has_definitions_ = false;
  bool has_value_bytes_ = false;
  std::vector<Page> pages_;
  // What the edits added to the chunk's counts.
  PageCounts change_;
};

}  // namespace sandur::datafile
