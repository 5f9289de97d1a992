#pragma once

#include <string>
#include <vector>

#include "delta/json.h"
#include "table/data_file.h"
#include "table/table.h"

namespace sandur::delta {

// Where to find the deletion vector that a file action describes: nothing for a null descriptor,
// otherwise one source.
std::vector<DeleteSource> LocateDeletes(const std::string& table, const Json& descriptor);

struct VectorFile {
  std::string path;
  std::string bytes;
};

// Lays out the deletion vectors of one commit in as few files as will do. Writes nothing.
class VectorPacker {
 public:
  explicit VectorPacker(std::string table) : table_(std::move(table)) {}

  // Returns the vector's descriptor.
  Json Add(const roaring::Roaring64Map& hidden);
  std::vector<VectorFile> Finish() && { return std::move(files_); }

 private:
  std::string table_;
  std::vector<VectorFile> files_;
  // The last file's, as a descriptor spells it.
  std::string encoded_name_;
};

}  // namespace sandur::delta
