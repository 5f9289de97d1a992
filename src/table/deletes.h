#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>
#include <vector>

#include "datafile/parquet_reader.h"
#include "table/data_file.h"

namespace sandur {

// Delete files, each read once however many data files it applies to. Safe to share between
// threads.
class DeleteFiles {
 public:
  using PositionsByFile = std::map<std::string, std::vector<int64_t>, std::less<>>;
  using Keys = std::unordered_set<std::string>;

  DeleteFiles(Context context, FileConventions conventions);

  const Context& context() const { return context_; }
  const PositionsByFile& PositionsIn(const DeleteSource& source);
  const Keys& KeysIn(const DeleteSource& source);

 private:
  Context context_;
  FileConventions conventions_;
  std::mutex mutex_;
  std::map<std::string, PositionsByFile> positions_;
  std::map<std::string, Keys> keys_;
};

// The rows of one data file that its deletes hide.
class HiddenRows {
 public:
  HiddenRows(const DataFile& file, std::shared_ptr<DeleteFiles> delete_files);
  HiddenRows(const HiddenRows&) = delete;
  HiddenRows& operator=(const HiddenRows&) = delete;
  ~HiddenRows();

  // Ascending, and counted from the row group's start. `reader` reads the data file.
  std::vector<int64_t> In(const datafile::ParquetReader& reader, size_t row_group) const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sandur
