#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "datafile/chunk_stats.h"
#include "datafile/page_buffer.h"

namespace sandur::datafile {

// Measures the pages of one column chunk.
class PageStats {
 public:
  explicit PageStats(const LeafType& type) : type_(type) {}

  // `values` holds each of the page's values at least once, and all of them if they are floating.
  void Add(const PageBuffer& page, const PlainValues& values);

  ChunkStats OfChunk() const;
  // The encoded ColumnIndex; empty if the chunk holds a NaN, which no bounds would cover.
  std::string ColumnIndex() const;

 private:
  // Bounds are in the order of the stored values, but not yet in the field's type.
  LeafType type_;
  std::vector<ColumnStats> pages_;
};

}  // namespace sandur::datafile
