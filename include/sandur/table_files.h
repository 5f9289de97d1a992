#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace sandur {

enum class FileRole {
  // The metadata file or log entry that makes the current version.
  kCurrentMetadata,
  // Needed to read the current version.
  kLive,
  // Left from an older version, or never part of the table.
  kNotLive,
};

struct TableFile {
  // Relative to the table's location, or absolute for a live file outside it.
  std::string path;
  int64_t size_bytes = 0;
  int64_t modified_ms = 0;
  FileRole role = FileRole::kNotLive;
};

struct TableFiles {
  std::string name;
  std::string format;
  std::string location;
  // The current metadata file: what the catalog points at, or Delta's newest log entry.
  std::string metadata_location;
  // Sorted by path.
  std::vector<TableFile> files;
};

}  // namespace sandur
