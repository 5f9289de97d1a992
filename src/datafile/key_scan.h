#pragma once

#include <string>
#include <vector>

#include "datafile/page_index.h"

namespace sandur::datafile {

// Notes the rows at which keys are found in some range, until they prove too many to be worth it.
class KeyRows {
 public:
  explicit KeyRows(RowRange searched) : searched_(searched) {}

  // In ascending order. If false, the search should stop.
  bool Add(int64_t row);
  // Every row from there on counts as found, once the search has stopped.
  RowRanges Finish() && { return std::move(found_); }

 private:
  RowRange searched_;
  RowRanges found_;
  int64_t count_ = 0;
};

// The rows of `run` whose value is among `keys`, from StoredKeys, and perhaps more. Values are
// compared where they lie in the page. For a leaf outside arrays and maps.
RowRanges ScanForKeys(const ParquetReader::State& state, size_t row_group, size_t column,
                      const PageRun& run, const std::vector<std::string>& keys);

}  // namespace sandur::datafile
