#pragma once

#include <string>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/manifest_schema.h"
#include "io/avro_file.h"

namespace sandur::iceberg {

// Encodes one manifest of the uncommitted `snapshot`. The arguments must outlive the writer.
class ManifestWriter {
 public:
  ManifestWriter(const TableMetadata& metadata, const PartitionLayout& layout,
                 const SnapshotRecord& snapshot, bool holds_deletes);

  // An added entry inherits its sequence numbers; any other keeps its own.
  void Add(const ManifestEntry& entry);
  ManifestFile WriteTo(Storage& storage, const std::string& path);

 private:
  int format_version_;
  const PartitionLayout& layout_;
  avro::Writer file_;
  ManifestFile manifest_;
  ManifestCounts counts_;
  std::vector<ColumnStats> partitions_;
};

// Every manifest must have its counts.
std::string EncodeManifestList(const TableMetadata& metadata, const SnapshotRecord& snapshot,
                               const std::vector<ManifestFile>& manifests);

}  // namespace sandur::iceberg
