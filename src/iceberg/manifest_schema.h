#pragma once

#include <string>
#include <vector>

#include "iceberg/metadata.h"

namespace sandur::iceberg {

// The specification's field ids in manifest lists and manifests.
namespace field_id {
// manifest_file
inline constexpr int kManifestPath = 500;
inline constexpr int kManifestLength = 501;
inline constexpr int kSpecId = 502;
inline constexpr int kAddedSnapshotId = 503;
inline constexpr int kAddedFiles = 504;
inline constexpr int kExistingFiles = 505;
inline constexpr int kDeletedFiles = 506;
inline constexpr int kPartitions = 507;
inline constexpr int kContainsNull = 509;
inline constexpr int kLowerBound = 510;
inline constexpr int kUpperBound = 511;
inline constexpr int kAddedRows = 512;
inline constexpr int kExistingRows = 513;
inline constexpr int kDeletedRows = 514;
inline constexpr int kManifestSequence = 515;
inline constexpr int kMinSequence = 516;
inline constexpr int kManifestContent = 517;
inline constexpr int kContainsNan = 518;
inline constexpr int kManifestKey = 519;
inline constexpr int kManifestFirstRowId = 520;
// manifest_entry
inline constexpr int kStatus = 0;
inline constexpr int kSnapshotId = 1;
inline constexpr int kDataFile = 2;
inline constexpr int kDataSequence = 3;
inline constexpr int kFileSequence = 4;
// data_file
inline constexpr int kFilePath = 100;
inline constexpr int kFileFormat = 101;
inline constexpr int kPartition = 102;
inline constexpr int kRecordCount = 103;
inline constexpr int kFileSize = 104;
inline constexpr int kBlockSize = 105;
inline constexpr int kColumnSizes = 108;
inline constexpr int kValueCounts = 109;
inline constexpr int kNullCounts = 110;
inline constexpr int kLowerBounds = 125;
inline constexpr int kUpperBounds = 128;
inline constexpr int kFileKey = 131;
inline constexpr int kSplitOffsets = 132;
inline constexpr int kContent = 134;
inline constexpr int kEqualityIds = 135;
inline constexpr int kNanCounts = 137;
inline constexpr int kSortOrderId = 140;
inline constexpr int kFirstRowId = 142;
inline constexpr int kReferencedFile = 143;
inline constexpr int kContentOffset = 144;
inline constexpr int kContentSize = 145;
// Reserved columns: of data files with row lineage, and of position delete files.
inline constexpr int kRowId = 2147483540;
inline constexpr int kLastUpdatedSequence = 2147483539;
inline constexpr int kDeletedFilePath = 2147483546;
}  // namespace field_id

// A spec with the type of each field's values: kNull where the transform or the source is unknown.
struct PartitionLayout {
  PartitionSpec spec;
  std::vector<Type> types;
};

// Source types come from `schema`, or from older schemas for dropped columns.
PartitionLayout LayoutOf(const TableMetadata& metadata, const Schema& schema, int32_t spec_id);

// The bytes that hold any decimal of this precision.
int DecimalWidth(int precision);

// The Avro schemas that we write.
std::string ManifestListSchema(int format_version);
std::string ManifestSchema(int format_version, const PartitionLayout& layout);

}  // namespace sandur::iceberg
