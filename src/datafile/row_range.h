#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace sandur::datafile {

// Neighbouring rows, counted from the start of their row group.
struct RowRange {
  int64_t first = 0;
  int64_t count = 0;

  int64_t end() const { return first + count; }
};

// Ascending, with none empty and no row in two.
using RowRanges = std::vector<RowRange>;

// `range` lies after the others.
inline void Extend(RowRanges& ranges, RowRange range) {
  if (range.count == 0) return;
  if (!ranges.empty() && ranges.back().end() == range.first) {
    ranges.back().count += range.count;
  } else {
    ranges.push_back(range);
  }
}

// Some rows of one row group.
struct RowSelection {
  size_t row_group = 0;
  RowRanges rows{};
};

}  // namespace sandur::datafile
