#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/predicate.h"

namespace sandur {

// An entry of Iceberg's name mapping, which gives ids to files that have none.
struct MappedName {
  std::optional<FieldId> id{};
  std::vector<std::string> names{};
  std::vector<MappedName> children;
};

// How a table's fields are found in, and written to, its Parquet files. Array elements and map keys
// and values always match by position.
struct FileConventions {
  enum class MatchBy { kFieldId, kStoredName };
  enum class WriteIds { kNone, kStructFields, kAll };

  // kStoredName prefers the exact name, then ignores case.
  MatchBy match_by = MatchBy::kStoredName;
  WriteIds write_ids = WriteIds::kNone;
  // For kFieldId and a file without ids: the mapping if there is one; else top-level columns are
  // numbered by position if that is allowed; else the file is refused.
  std::optional<std::vector<MappedName>> name_mapping{};
  bool number_by_position = false;
  // If false, files leave identity-partitioned columns out, and a copy found in one is ignored.
  bool stores_partition_columns = true;
};

// A file's identity-partition values by source field. A field that the file lacks reads as its
// constant, else its initial default, else NULL.
using FileConstants = std::map<FieldId, Value>;

// What a table says of one column's bloom filters.
struct BloomFilterRequest {
  bool enabled = true;
  double false_positive_rate = 0.01;
};

struct ParquetOptions {
  // "uncompressed" (or "none"), "snappy", "gzip", "zstd", "lz4", "lz4_raw" or "brotli".
  std::string codec = "zstd";
  std::optional<int> compression_level{};
  // A row group ends at whichever comes first. Small groups keep splicing cheap.
  int64_t row_group_rows = int64_t{128} * 1024;
  int64_t row_group_bytes = int64_t{128} << 20;
  // So does a page. Small pages keep reading one row cheap.
  int64_t page_rows = int64_t{8} * 1024;
  int64_t page_bytes = int64_t{1} << 20;
  // By leaf field.
  std::map<FieldId, BloomFilterRequest> bloom_filters{};
  int64_t bloom_filter_max_bytes = int64_t{1} << 20;
  // Whether other columns get a bloom filter if they look like keys that statistics cannot prune.
  bool key_filters = true;
};

struct WrittenFile {
  std::string path;
  int64_t size_bytes = 0;
  int64_t row_count = 0;
  // For every leaf field. Bounds are as tight as the file allows: formats shorten them. A NaN count
  // is given for every float and double.
  StatsByField stats{};
  // Where each row group starts.
  std::vector<int64_t> split_offsets{};
};

}  // namespace sandur
