#pragma once

#include <map>
#include <optional>
#include <string>

#include "iceberg/manifest_schema.h"
#include "io/portable_storage.h"
#include "table/snapshot.h"

namespace sandur::catalog {

// What it takes to read and write the data files of one version, with no catalog and no metadata.
struct DetachedTable {
  struct IcebergFolders {
    std::string data;
    std::map<int32_t, iceberg::PartitionLayout> by_spec{};
  };

  // Without its storage.
  TableState state;
  StorageAt files;
  std::optional<IcebergFolders> iceberg_folders{};
};

DetachedTable Detach(const Snapshot& table);
// It gives its state and new paths, and throws if it is asked for more.
SnapshotPtr AsSnapshot(DetachedTable table);

}  // namespace sandur::catalog
