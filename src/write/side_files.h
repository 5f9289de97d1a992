#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "write/row_writer.h"

namespace sandur::write {

// New files that all of a statement's tasks add rows to, so that a few rows from each of many files
// do not make many small ones.
class SharedWriter {
 public:
  SharedWriter(const WriteContext& write, RowWriter::Kind kind,
               const std::vector<Field>& extra_fields);

  void Write(const Batch& rows);
  std::vector<DataFile> Finish();

 private:
  std::mutex mutex_;
  RowWriter writer_;
  int64_t row_count_ = 0;
};

// The files of a table's change feed. Safe to share between threads.
class ChangeRecorder {
 public:
  explicit ChangeRecorder(const WriteContext& write);

  // `rows` has all of the table's columns.
  void Record(const Batch& rows, const std::string& change_type);
  std::vector<DataFile> Finish() { return writer_.Finish(); }

 private:
  SharedWriter writer_;
};

}  // namespace sandur::write
