#pragma once

#include <cstdint>
#include <functional>
#include <string>

#include "table/snapshot.h"

// The table properties that take effect. A value of the wrong form is kInvalidProperty.
namespace sandur::iceberg {

inline constexpr const char* kFormatVersion = "format-version";
inline constexpr const char* kDataPath = "write.data.path";
inline constexpr const char* kMetadataPath = "write.metadata.path";
inline constexpr const char* kMetadataCodec = "write.metadata.compression-codec";
inline constexpr const char* kParquetCodec = "write.parquet.compression-codec";
inline constexpr const char* kSplitSize = "read.split.target-size";
inline constexpr const char* kNameMapping = "schema.name-mapping.default";
// Followed by a job's id. Unlike a snapshot's summary, a property outlives the snapshot.
inline constexpr const char* kAppVersionPrefix = "sandur.txn.";

WriteRules WriteRulesOf(const Properties& properties);
// A bad value that another engine stored counts as false, or as the default rate.
std::map<FieldId, BloomFilterRequest> BloomFiltersOf(const TableDefinition& definition);

struct CommitOptions {
  bool merge_manifests = true;
  int64_t min_manifests_to_merge = 100;
  int64_t manifest_bytes = int64_t{8} << 20;
  int64_t previous_versions = 100;
  bool delete_old_metadata = false;
};
CommitOptions CommitOptionsOf(const Properties& properties);

// Which statistics a manifest keeps for a column.
struct MetricsMode {
  bool counts = true;
  // Code points or bytes of a bound. Zero means no bounds.
  size_t bound_length = 16;
};
// For every primitive field.
std::map<FieldId, MetricsMode> MetricsModesOf(const TableDefinition& definition);

// Checks the properties whose values differ from `before`, so that a bad value which another engine
// stored does not block unrelated changes.
void ValidateProperties(const Properties& before, const TableDefinition& after);
// Renames or removes the per-column properties of renamed and dropped columns.
void FollowColumns(const Schema& before, const Schema& after, Properties& properties);

}  // namespace sandur::iceberg
