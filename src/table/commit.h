#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "io/context.h"
#include "table/table.h"

namespace sandur {

// The files that a statement has written and no version refers to yet. Unless they are kept, they
// are removed on destruction, with the folders that this leaves empty. Safe to share between
// threads.
class StagedFiles {
 public:
  StagedFiles(const Context& context, std::string table_location);
  StagedFiles(const StagedFiles&) = delete;
  StagedFiles& operator=(const StagedFiles&) = delete;
  ~StagedFiles();

  // Call before creating the file. Returns `path`.
  std::string Add(std::string path);
  void Keep();

 private:
  void RemoveWithEmptyFolders(const std::string& path) const;

  std::shared_ptr<Storage> storage_;
  std::string table_location_;
  bool location_existed_;
  std::mutex mutex_;
  std::vector<std::string> paths_;
};

// Publishes `change` on top of whatever has been committed since it was read, if the two are
// serialisable, and throws kConcurrentModification if not. `staged` is kept unless the change was
// definitely not published.
WriteSummary Commit(const Context& context, Table& table, const Change& change,
                    StagedFiles& staged);

// Waits a random time that grows with `attempt`, from 1, so that rivals drift apart.
void BackOff(int attempt);

}  // namespace sandur
