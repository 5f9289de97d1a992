#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>

#include "sandur/arrow_stream.h"

namespace sandur {

// What a statement did to a table.
struct WriteSummary {
  int64_t rows_inserted = 0;
  int64_t rows_updated = 0;
  int64_t rows_deleted = 0;
  int64_t files_added = 0;
  int64_t files_removed = 0;
  // False when there was nothing to change, so no version was made.
  bool committed = false;
  // The Delta version or Iceberg snapshot id afterwards. Empty before Iceberg's first snapshot.
  std::optional<int64_t> version;
};

enum class OutputFormat { kTable, kCsv, kJsonl, kParquet };

// The outcome of one statement. Rows are computed as they are read, and can be read once.
class Result {
 public:
  struct State;
  explicit Result(std::unique_ptr<State> state);
  Result(Result&&) noexcept;
  Result& operator=(Result&&) noexcept;
  ~Result();

  // True for SELECT, SHOW, DESCRIBE and the like, even with no rows.
  bool has_rows() const;
  // Set for statements that write to a table.
  const std::optional<WriteSummary>& summary() const;

  // The rows as an Arrow stream, which may outlive the session. An error while reading arrives
  // through the stream as "[CODE] message".
  ArrowStream TakeRows();
  // Writes the rows to `out` and returns how many there were. Throws Error if the query fails.
  int64_t Print(std::ostream& out, OutputFormat format);

 private:
  std::unique_ptr<State> state_;
};

}  // namespace sandur
