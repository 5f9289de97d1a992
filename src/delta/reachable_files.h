#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "delta/log.h"

namespace sandur::delta {

// Both are sorted. The first gives data, deletion vectors and the log files that are replayed.
std::vector<std::string> FilesOfVersion(const Log& log, int64_t version);
// Every file that the log mentions, and everything in the log's folder.
std::vector<std::string> FilesOfAllVersions(const Log& log);

}  // namespace sandur::delta
