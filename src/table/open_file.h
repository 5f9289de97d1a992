#pragma once

#include <memory>
#include <vector>

#include "datafile/parquet_reader.h"
#include "table/deletes.h"
#include "table/snapshot.h"

namespace sandur {

// A table's fields followed by the hidden `_file` and `_pos`.
Schema WithRowAddress(Schema schema);

// A data file with its partition values and deletes. Safe to share between threads.
class OpenFile {
 public:
  OpenFile(SnapshotPtr snapshot, const DataFile& file,
           const std::shared_ptr<DeleteFiles>& delete_files);

  const datafile::ParquetReader& parquet() const { return parquet_; }
  // Of row groups [first, end), every row that matches `filter`, hidden or not, and perhaps more.
  std::vector<datafile::RowSelection> FindRows(size_t first, size_t end,
                                               const Predicate& filter) const;
  // Ascending, and counted from the row group's start.
  std::vector<int64_t> Hidden(size_t row_group) const { return hidden_.In(parquet_, row_group); }
  int64_t CountLiveRows() const;

  // The live rows as they are stored. `columns` index the fields of WithRowAddress.
  std::unique_ptr<BatchReader> Read(size_t row_group, const std::vector<size_t>& columns) const;
  // Those among the selection as a query sees them. Any that fail `filter` may be left out.
  std::unique_ptr<BatchReader> Read(const datafile::RowSelection& selection,
                                    const std::vector<size_t>& columns,
                                    const Predicate& filter = {}) const;

 private:
  std::unique_ptr<BatchReader> ReadStored(const datafile::RowSelection& selection,
                                          const std::vector<size_t>& columns,
                                          const Predicate& filter) const;

  SnapshotPtr snapshot_;
  std::string path_;
  datafile::ParquetReader parquet_;
  HiddenRows hidden_;
};

// The file's live rows, if its metadata tells.
std::optional<int64_t> RecordedLiveRows(const DataFile& file);

}  // namespace sandur
