#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "datafile/parquet_writer.h"
#include "table/partition_order.h"
#include "write/write_context.h"

namespace sandur::write {

// What the table's data files hold: its columns, less those that only its log records.
datafile::FileLayout LayoutOf(const WriteContext& write);
DataFile AsDataFile(WrittenFile written, int32_t spec_id, Partition partition);

// One transform of one field, for each row of a batch of the table's columns.
std::vector<Value> TransformColumn(const Batch& batch, const Schema& schema, FieldId source,
                                   const Transform& transform);

// Writes rows to new files, by partition and up to the target size, in bounded memory and with a
// bounded number of files open. It checks nothing.
class RowWriter {
 public:
  enum class Kind {
    kData,
    // Rows arrive a partition at a time, in the table's sort order.
    kSortedData,
    // Rows go to the change feed.
    kChanges,
  };

  RowWriter(const WriteContext& write, Kind kind, const std::vector<Field>& extra_fields = {});

  // The batch has all of the table's columns, and then the extra fields.
  void Write(const Batch& batch);
  std::vector<DataFile> Finish();

 private:
  struct Output {
    std::vector<Batch> waiting;
    std::unique_ptr<datafile::ParquetWriter> file;
  };

  // Returns the partition of the last row.
  Partition Distribute(const Batch& batch);
  // Writes all waiting rows, and closes the files of the partitions that `stays_open` rejects.
  void Flush(const std::function<bool(const Partition&)>& stays_open);
  void Append(const Partition& partition, Output& output, const Batch& rows);
  void Close(const Partition& partition, Output& output);

  const WriteContext& write_;
  Kind kind_;
  datafile::FileLayout layout_;
  std::vector<int> stored_columns_;
  std::map<Partition, Output, PartitionOrder> outputs_;
  int64_t waiting_bytes_ = 0;
  int64_t rows_per_step_ = 1;
  std::mutex files_mutex_;
  std::vector<DataFile> files_;
};

}  // namespace sandur::write
