#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/partitioning.h"
#include "iceberg/json.h"
#include "iceberg/shared_list.h"
#include "io/storage.h"

namespace sandur::iceberg {

inline constexpr int kNewestFormatVersion = 3;
inline constexpr const char* kMainBranch = "main";

// An entry of `snapshots`.
struct SnapshotRecord {
  int64_t id = 0;
  std::optional<int64_t> parent_id{};
  int64_t sequence_number = 0;
  int64_t timestamp_ms = 0;
  std::optional<int32_t> schema_id{};
  // Version 1 may list its manifests here instead of in a file.
  std::optional<std::string> manifest_list{};
  std::vector<std::string> manifests{};
  Properties summary{};
  // Row lineage, from version 3.
  int64_t first_row_id = 0;
  int64_t added_rows = 0;
};

SnapshotRecord SnapshotFromJson(const Json& json);
Json SnapshotToJson(const SnapshotRecord& snapshot, int format_version);

// `snapshots` and `snapshot-log`.
struct SnapshotHistory {
  SharedList snapshots;
  SharedList log;
};

// One version of a table's metadata. The document and history are the truth, so that what we do not
// understand is carried forward; the other members are read from them.
struct TableMetadata {
  // Fills in what version 1 may leave out. Throws kCorruptMetadata or kUnsupportedTableFeature.
  // `lists` stands in for those that `json` lacks.
  explicit TableMetadata(Json json, SnapshotHistory lists = {});

  // Without what is in `history`.
  Json document;
  SnapshotHistory history;
  // Where it was read from. Empty until it is committed.
  std::string file;
  // Set if the table was copied or moved: the folder that stands in for `location`.
  std::optional<std::string> moved_to;

  int format_version = 0;
  std::string uuid;
  std::string location;
  int64_t last_sequence_number = 0;
  int64_t last_updated_ms = 0;
  int64_t next_row_id = 0;
  FieldId last_column_id = 0;
  FieldId last_partition_id = 0;
  int32_t schema_id = 0;
  int32_t spec_id = 0;
  int32_t sort_order_id = 0;
  std::optional<int64_t> current_snapshot_id;
  std::map<int32_t, PartitionSpec> specs;
  std::map<int32_t, std::vector<SortField>> sort_orders;
  Properties properties;

  const Json& SchemaJson(int32_t id) const;
  // The newest schema that has all these fields, or null.
  const Json* FindSchemaWith(const std::vector<FieldId>& ids) const;
  std::optional<SnapshotRecord> FindSnapshot(int64_t id) const;
  std::optional<SnapshotRecord> CurrentSnapshot() const;
  std::map<int64_t, SnapshotRecord> SnapshotsById() const;
  // Of each entry of "snapshots", "statistics" or "partition-statistics".
  std::vector<int64_t> SnapshotIdsIn(const char* list) const;

  // Where a recorded path is read from. A moved table has no place for a remote or relative path
  // outside its recorded location.
  std::optional<std::string> TryResolve(const std::string& recorded) const;
  std::string Resolve(const std::string& recorded) const;
  // Where new files go, as they are to be recorded.
  std::string DataFolder() const;
  std::string MetadataFolder() const;
};

using MetadataPtr = std::shared_ptr<const TableMetadata>;

// Reads the whole file, but parses no snapshot that the storage's cache has in the same words.
MetadataPtr ReadMetadata(const Storage& storage, const std::string& file);
// The contents of a file with this name, which tells whether to compress.
std::string SerializeMetadata(const TableMetadata& metadata, const std::string& file);
// ".metadata.json", or ".gz.metadata.json" if the table asks for compression.
std::string MetadataSuffix(const TableMetadata& metadata);

}  // namespace sandur::iceberg
