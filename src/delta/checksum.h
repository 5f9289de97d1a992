#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "delta/log.h"

namespace sandur::delta {

// What `<version>.crc` records. Empty if the file is missing, damaged, incomplete, or belongs to
// another commit than `stamp`.
std::optional<Summary> ReadChecksum(const Log& log, int64_t version, const CommitStamp& stamp);

// The text of a commit's checksum file.
std::string FormatChecksum(const Summary& summary, Totals totals, const std::string& transaction_id,
                           std::optional<int64_t> in_commit_timestamp);

}  // namespace sandur::delta
