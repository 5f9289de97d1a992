#pragma once

#include <string>
#include <vector>

#include "datafile/parquet_reader.h"
#include "delta/actions.h"

namespace sandur::delta {

// Reads the add actions in one row group of a checkpoint, without making JSON of them. ReadFiles
// and ReadStats may run at the same time.
class CheckpointFiles {
 public:
  // The arguments must outlive it.
  CheckpointFiles(const Context& context, const datafile::ParquetReader& reader, size_t row_group)
      : context_(context), reader_(reader), row_group_(row_group) {}

  void ReadFiles();
  void ReadStats();
  // After both. `stats_parsed` is read only if a file has no `stats`, and arrives as that.
  AddFiles Finish() &&;

 private:
  // Calls `read` with each batch of the `add` column, narrowed to these children.
  template <typename Read>
  void ReadAdds(std::vector<Field> children, const Read& read) const;
  void ReadParsedStats();

  const Context& context_;
  const datafile::ParquetReader& reader_;
  size_t row_group_;
  // Both by row. A row of another action has no file.
  std::vector<std::shared_ptr<AddFile>> files_;
  std::vector<std::string> stats_;
};

}  // namespace sandur::delta
