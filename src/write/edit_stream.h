#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "datafile/parquet_reader.h"

namespace sandur::write {

// The rows of one row group that a statement matched.
struct MatchedRows {
  // Ascending, and counted from the row group's start.
  std::vector<int64_t> rows{};
  // Their new values. Null if no row matched.
  Batch values{};
};

// Hands out the rows of a RowChangeQuery a row group at a time.
class EditStream {
 public:
  // Each row has `value_count` values, a position and perhaps a file, and they are ordered by file
  // and position.
  EditStream(std::unique_ptr<BatchReader> rows, size_t value_count);

  // The file of the next row, if there is one. Only for rows that have a file.
  std::optional<std::string> PeekFile();
  // Takes the next rows while they lie in that row group of that file.
  MatchedRows Take(const std::string& file, const datafile::RowGroup& row_group);
  bool AtEnd();

 private:
  std::unique_ptr<BatchReader> rows_;
  int value_count_;
  Batch batch_;
  int64_t next_row_ = 0;
};

}  // namespace sandur::write
