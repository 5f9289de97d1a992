#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "datafile/chunk_stats.h"
#include "datafile/page_buffer.h"

namespace sandur::datafile {

// Longer bounds of strings and binary are shortened to this many characters or bytes.
inline constexpr size_t kChunkBoundLength = 256;
inline constexpr size_t kPageBoundLength = 64;

// Measures the pages of one column chunk.
class PageStats {
 public:
  explicit PageStats(const LeafType& type) : type_(type) {}

  // `values` holds each of the page's values at least once, and all of them if they are floating.
  void Add(int64_t entries, int64_t nulls, const PlainValues& values);
  void Add(const PageBuffer& page, const PlainValues& values) {
    Add(page.entries(), page.entries() - page.values().count, values);
  }

  ChunkStats OfChunk(size_t bound_length = kChunkBoundLength) const;
  // Whether the first and the last page share a range of values, as sorted ones would not.
  bool EndsOverlap() const;
  // The encoded ColumnIndex; empty if the chunk holds a NaN, which no bounds would cover.
  std::string ColumnIndex() const;

 private:
  // Bounds are in the order of the stored values, but not yet in the field's type.
  LeafType type_;
  std::vector<ColumnStats> pages_;
};

}  // namespace sandur::datafile
