#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "core/workers.h"
#include "datafile/parquet_reader.h"

namespace sandur::write {

// What a statement does to one row group. Rows are ascending, and counted from its start.
struct MatchedRows {
  std::vector<int64_t> deleted{};
  std::vector<int64_t> updated{};
  // The changed columns of the updated rows. Null if there are none.
  Batch values{};
  // The first row that was matched more than once. Only its first match is listed.
  std::optional<int64_t> repeated{};
};

// Hands out one file's rows of a RowChangeQuery, a row group at a time.
class EditStream {
 public:
  EditStream(std::unique_ptr<BatchReader> rows, size_t value_count);

  // Takes the next rows while they lie in that row group.
  MatchedRows Take(const datafile::RowGroup& row_group);
  // Throws if any row is left.
  void ExpectEnd();

 private:
  bool AtEnd();

  std::unique_ptr<BatchReader> rows_;
  std::vector<int> value_columns_;
  Batch batch_;
  int64_t next_row_ = 0;
};

// Calls `edit` with the number and the rows of each file in the rows of a RowChangeQuery that is
// not row_by_row. Files run side by side, as far as their rows fit in a fixed amount of memory.
void ForEachEditedFile(Workers& workers, std::unique_ptr<BatchReader> rows,
                       const std::function<void(size_t, std::unique_ptr<BatchReader>)>& edit);

}  // namespace sandur::write
