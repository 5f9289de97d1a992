#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"
#include "delta/protocol.h"

namespace sandur::delta {

namespace property {
inline constexpr const char* kAppendOnly = "delta.appendOnly";
inline constexpr const char* kChangeDataFeed = "delta.enableChangeDataFeed";
inline constexpr const char* kCheckpointInterval = "delta.checkpointInterval";
inline constexpr const char* kCodec = "delta.parquet.compression.codec";
inline constexpr const char* kDeletionVectors = "delta.enableDeletionVectors";
inline constexpr const char* kInCommitTimestamps = "delta.enableInCommitTimestamps";
inline constexpr const char* kIndexedColumnCount = "delta.dataSkippingNumIndexedCols";
inline constexpr const char* kKeyFilters = "sandur.parquet.key-filters";
inline constexpr const char* kMappingMode = "delta.columnMapping.mode";
inline constexpr const char* kMaxColumnId = "delta.columnMapping.maxColumnId";
inline constexpr const char* kMinReaderVersion = "delta.minReaderVersion";
inline constexpr const char* kMinWriterVersion = "delta.minWriterVersion";
inline constexpr const char* kRowGroupRows = "sandur.parquet.row-group-rows";
inline constexpr const char* kRowIdColumn = "delta.rowTracking.materializedRowIdColumnName";
inline constexpr const char* kRowTracking = "delta.enableRowTracking";
inline constexpr const char* kRowTrackingSuspended = "delta.rowTrackingSuspended";
inline constexpr const char* kRowVersionColumn =
    "delta.rowTracking.materializedRowCommitVersionColumnName";
inline constexpr const char* kStatsColumns = "delta.dataSkippingStatsColumns";
inline constexpr const char* kStringPrefixLength = "delta.dataSkippingStringPrefixLength";
inline constexpr const char* kSymlinkManifests =
    "delta.compatibility.symlinkFormatManifest.enabled";
inline constexpr const char* kTargetFileSize = "delta.targetFileSize";
inline constexpr const char* kTimestampsSinceMs = "delta.inCommitTimestampEnablementTimestamp";
inline constexpr const char* kTimestampsSinceVersion = "delta.inCommitTimestampEnablementVersion";
inline constexpr const char* kTombstoneRetention = "delta.deletedFileRetentionDuration";
inline constexpr const char* kTransactionRetention = "delta.setTransactionRetentionDuration";
inline constexpr const char* kTypeWidening = "delta.enableTypeWidening";
inline constexpr const char* kVariantShredding = "delta.enableVariantShredding";

inline constexpr std::string_view kConstraintPrefix = "delta.constraints.";
inline constexpr std::string_view kFeaturePrefix = "delta.feature.";
}  // namespace property

enum class MappingMode { kNone, kName, kId };

bool IsOn(const Properties& configuration, std::string_view key);
MappingMode MappingModeOf(const Properties& configuration);
bool RecordsChanges(const Properties& configuration);
bool WantsV2Checkpoints(const Properties& configuration);
// For a duration such as "interval 1 week".
std::optional<int64_t> GetDurationMs(const Properties& configuration, const std::string& key);
// The name of the CHECK constraint that a property with this key holds, if it holds one.
std::optional<std::string> ConstraintName(std::string_view key);

// A list such as "a, b.c, `d e`".
std::vector<ColumnPath> ParseColumnList(std::string_view text);

struct StagedProperties {
  Properties configuration;
  // What the instructions among the properties asked for.
  ProtocolRequest request;
};

// Checks and respells the properties of `wanted` that differ from `current`, and takes out the
// instructions. Properties that only the format may set keep their current values; unless the
// table is `fresh`, an attempt to change one is refused.
StagedProperties StageProperties(const Properties& current, const Properties& wanted, bool fresh);

}  // namespace sandur::delta
