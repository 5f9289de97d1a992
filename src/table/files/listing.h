#pragma once

#include <string>
#include <vector>

#include "io/storage.h"

namespace sandur::files {

struct ListedFile {
  std::string path;
  // From the `name=value` folders above it, unescaped. An empty value is NULL.
  std::vector<std::string> partition_values{};
};

struct Listing {
  std::vector<std::string> partition_names{};
  std::vector<ListedFile> files{};
};

// The files at a file, folder or glob, in a stable order and without hidden ones. Throws if nothing
// is there, if partition folders disagree, or if a folder holds a Delta or Iceberg table.
Listing ListFiles(const Storage& storage, const std::string& location);

}  // namespace sandur::files
