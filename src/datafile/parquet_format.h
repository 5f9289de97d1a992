#pragma once

#include <cstdint>
#include <string_view>

// The numbers in parquet.thrift: enumerations, and one namespace of field numbers for each struct.
namespace sandur::datafile {

inline constexpr std::string_view kMagic = "PAR1";
inline constexpr std::string_view kSparkVersionKey = "org.apache.spark.version";

enum class Physical : uint8_t {
  kBoolean,
  kInt32,
  kInt64,
  kInt96,
  kFloat,
  kDouble,
  kByteArray,
  kFixed
};
enum class TimeUnit : uint8_t { kMillis = 1, kMicros, kNanos };

// clang-format off
namespace repetition { inline constexpr int kRequired = 0, kOptional = 1, kRepeated = 2; }
namespace encoding {
inline constexpr int kPlain = 0, kPlainDictionary = 2, kRle = 3, kDeltaBinaryPacked = 5,
    kDeltaLengthByteArray = 6, kDeltaByteArray = 7, kRleDictionary = 8, kByteStreamSplit = 9;
}
namespace page_type { inline constexpr int kData = 0, kDictionary = 2, kDataV2 = 3; }
namespace boundary_order { inline constexpr int kUnordered = 0, kAscending = 1, kDescending = 2; }
namespace converted_type {
inline constexpr int kUtf8 = 0, kMap = 1, kMapKeyValue = 2, kList = 3, kEnum = 4, kDecimal = 5,
    kDate = 6, kTimeMillis = 7, kTimeMicros = 8, kTimestampMillis = 9, kTimestampMicros = 10,
    kUint8 = 11, kUint64 = 14, kInt8 = 15, kInt16 = 16, kInt64 = 18, kJson = 19;
}

namespace file_metadata {
inline constexpr int kVersion = 1, kSchema = 2, kNumRows = 3, kRowGroups = 4, kKeyValues = 5,
    kCreatedBy = 6, kColumnOrders = 7, kEncryptionAlgorithm = 8;
}
namespace key_value { inline constexpr int kKey = 1, kValue = 2; }
namespace column_order { inline constexpr int kTypeOrder = 1; }
namespace schema_element {
inline constexpr int kType = 1, kTypeLength = 2, kRepetition = 3, kName = 4, kNumChildren = 5,
    kConvertedType = 6, kScale = 7, kPrecision = 8, kFieldId = 9, kLogicalType = 10;
}
namespace logical_type {
inline constexpr int kString = 1, kMap = 2, kList = 3, kEnum = 4, kDecimal = 5, kDate = 6,
    kTime = 7, kTimestamp = 8, kInteger = 10, kNull = 11, kJson = 12, kUuid = 14, kFloat16 = 15,
    kVariant = 16;
}
namespace decimal_type { inline constexpr int kScale = 1, kPrecision = 2; }
namespace time_type { inline constexpr int kIsAdjustedToUtc = 1, kUnit = 2; }
namespace int_type { inline constexpr int kBitWidth = 1, kIsSigned = 2; }
namespace variant_type { inline constexpr int kVersion = 1; }
namespace row_group {
inline constexpr int kColumns = 1, kTotalByteSize = 2, kNumRows = 3, kFileOffset = 5,
    kTotalCompressedSize = 6, kOrdinal = 7;
}
namespace column_chunk {
inline constexpr int kFilePath = 1, kFileOffset = 2, kMetadata = 3, kOffsetIndexOffset = 4,
    kOffsetIndexLength = 5, kColumnIndexOffset = 6, kColumnIndexLength = 7;
}
namespace column_metadata {
inline constexpr int kType = 1, kEncodings = 2, kPathInSchema = 3, kCodec = 4, kNumValues = 5,
    kUncompressedSize = 6, kCompressedSize = 7, kDataPageOffset = 9, kIndexPageOffset = 10,
    kDictionaryPageOffset = 11, kStatistics = 12, kEncodingStats = 13, kBloomFilterOffset = 14,
    kBloomFilterLength = 15, kSizeStatistics = 16;
}
namespace size_statistics {
inline constexpr int kByteArrayBytes = 1, kRepetitionHistogram = 2, kDefinitionHistogram = 3;
}
namespace statistics {
inline constexpr int kNullCount = 3, kMax = 5, kMin = 6, kIsMaxExact = 7, kIsMinExact = 8,
    kNanCount = 9;
}
namespace encoding_stats { inline constexpr int kPageType = 1, kEncoding = 2, kCount = 3; }
namespace page_header {
inline constexpr int kType = 1, kUncompressedSize = 2, kCompressedSize = 3, kCrc = 4,
    kDataPage = 5, kDictionaryPage = 7, kDataPageV2 = 8;
// In the headers of both kinds of page; the level encodings in a data page's only.
inline constexpr int kNumValues = 1, kEncoding = 2, kDefinitionEncoding = 3,
    kRepetitionEncoding = 4;
}
namespace page_header_v2 {
inline constexpr int kNumValues = 1, kNumNulls = 2, kNumRows = 3, kEncoding = 4,
    kDefinitionBytes = 5, kRepetitionBytes = 6, kIsCompressed = 7;
}
namespace offset_index { inline constexpr int kPageLocations = 1, kByteArrayBytes = 2; }
namespace page_location { inline constexpr int kOffset = 1, kSize = 2, kFirstRow = 3; }
namespace column_index {
inline constexpr int kNullPages = 1, kMinValues = 2, kMaxValues = 3, kBoundaryOrder = 4,
    kNullCounts = 5, kRepetitionHistograms = 6, kDefinitionHistograms = 7;
}
// clang-format on

}  // namespace sandur::datafile
