#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/partitioning.h"

// What manifest lists and manifests hold.
namespace sandur::iceberg {

enum class EntryStatus { kExisting = 0, kAdded = 1, kDeleted = 2 };
enum class Content { kData = 0, kPositionDeletes = 1, kEqualityDeletes = 2 };

struct PartitionSummary {
  bool contains_null = false;
  std::optional<bool> contains_nan{};
  std::optional<std::string> lower{};
  std::optional<std::string> upper{};
};

struct EntryCounts {
  int64_t files = 0;
  int64_t rows = 0;
};

struct ManifestCounts {
  EntryCounts added{};
  EntryCounts existing{};
  EntryCounts deleted{};

  void Add(EntryStatus status, int64_t rows) {
    EntryCounts& counts = *std::array{&existing, &added, &deleted}[static_cast<size_t>(status)];
    ++counts.files;
    counts.rows += rows;
  }
  EntryCounts Live() const { return {added.files + existing.files, added.rows + existing.rows}; }
};

// An entry of a manifest list.
struct ManifestFile {
  std::string path;
  int64_t length = 0;
  int32_t spec_id = 0;
  bool holds_deletes = false;
  int64_t sequence_number = 0;
  int64_t min_sequence_number = 0;
  int64_t added_snapshot_id = 0;
  // Version 1 need not give them.
  std::optional<ManifestCounts> counts{};
  // One for each field of the spec, or empty if unknown.
  std::vector<PartitionSummary> partitions{};
  std::optional<int64_t> first_row_id{};

  bool MayHoldLiveFiles() const { return !counts || counts->Live().files > 0; }
};

// One column's statistics as stored, so that they can be copied without being understood.
struct ColumnMetrics {
  std::optional<int64_t> size{};
  std::optional<int64_t> values{};
  std::optional<int64_t> nulls{};
  std::optional<int64_t> nans{};
  std::optional<std::string> lower{};
  std::optional<std::string> upper{};
};
using Metrics = std::map<FieldId, ColumnMetrics>;

// A data or delete file in a manifest, with everything that it inherits filled in.
struct ManifestEntry {
  EntryStatus status = EntryStatus::kAdded;
  int64_t snapshot_id = 0;
  int64_t data_sequence_number = 0;
  // Early version 2 writers did not record it.
  std::optional<int64_t> file_sequence_number{};

  Content content = Content::kData;
  std::string path{};
  std::string format{};
  int32_t spec_id = 0;
  Partition partition{};
  int64_t record_count = 0;
  int64_t size_bytes = 0;
  Metrics metrics{};
  std::vector<int64_t> split_offsets{};
  std::vector<FieldId> equality_ids{};
  std::optional<int64_t> sort_order_id{};
  std::optional<int64_t> first_row_id{};
  std::optional<std::string> referenced_file{};
  // Set for a deletion vector.
  std::optional<int64_t> content_offset{};
  std::optional<int64_t> content_size{};

  bool IsLive() const { return status != EntryStatus::kDeleted; }
};

}  // namespace sandur::iceberg
