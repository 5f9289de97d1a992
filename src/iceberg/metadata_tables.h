#pragma once

#include <optional>
#include <string>

#include "iceberg/manifest_reader.h"
#include "table/row_source.h"

// The metadata tables, with the columns that Spark gives them. Both return null for another name.
namespace sandur::iceberg {

// "snapshots", "history", "refs" and "metadata_log_entries".
RowSourcePtr HistoryTable(const TableMetadata& metadata, const std::string& name);

// "manifests", "files", "data_files", "delete_files" and "partitions" of a snapshot, if there is
// one.
RowSourcePtr FileTable(const ManifestReader& reader, const Schema& schema,
                       const std::optional<SnapshotRecord>& snapshot, const std::string& name);

}  // namespace sandur::iceberg
