#include "iceberg/manifest_schema.h"

#include <cctype>

#include "core/text.h"
#include "iceberg/schema_json.h"

namespace sandur::iceberg {
namespace {

// Avro schemas are built as text, since only our own names and numbers go into them.
using Members = std::vector<std::string>;

constexpr const char* kBoolean = R"("boolean")";
constexpr const char* kInt = R"("int")";
constexpr const char* kLong = R"("long")";
constexpr const char* kString = R"("string")";
constexpr const char* kBytes = R"("bytes")";

std::string Required(int id, std::string_view name, std::string_view type) {
  return Format(R"({{"name":"{}","type":{},"field-id":{}}})", name, type, id);
}

std::string Optional(int id, std::string_view name, std::string_view type) {
  return Format(R"({{"name":"{}","type":["null",{}],"default":null,"field-id":{}}})", name, type,
                id);
}

std::string Record(std::string_view name, const Members& members) {
  return Format(R"({{"type":"record","name":"{}","fields":[{}]}})", name, Join(members, ","));
}

std::string List(int element_id, std::string_view type) {
  return Format(R"({{"type":"array","items":{},"element-id":{}}})", type, element_id);
}

// Keyed by field id; the value's id follows the key's.
std::string Map(int key_id, std::string_view type) {
  const std::string entry =
      Record(Format("k{}_v{}", key_id, key_id + 1),
             {Required(key_id, "key", kInt), Required(key_id + 1, "value", type)});
  return Format(R"({{"type":"array","logicalType":"map","items":{}}})", entry);
}

std::string Fixed(FieldId id, int size, std::string_view annotation) {
  return Format(R"({{"type":"fixed","name":"fixed_{}","size":{}{}}})", static_cast<uint32_t>(id),
                size, annotation);
}

std::string Timestamp(std::string_view unit, bool utc) {
  return Format(R"({{"type":"long","logicalType":"timestamp-{}","adjust-to-utc":{}}})", unit, utc);
}

std::string PartitionType(const PartitionField& field, const Type& type) {
  switch (type.kind) {
    case TypeKind::kBoolean:
      return kBoolean;
    case TypeKind::kInt:
      return kInt;
    case TypeKind::kLong:
      return kLong;
    case TypeKind::kFloat:
      return R"("float")";
    case TypeKind::kDouble:
      return R"("double")";
    case TypeKind::kString:
      return kString;
    case TypeKind::kBinary:
      return kBytes;
    case TypeKind::kDate:
      return R"({"type":"int","logicalType":"date"})";
    case TypeKind::kTime:
      return R"({"type":"long","logicalType":"time-micros"})";
    case TypeKind::kTimestamp:
    case TypeKind::kTimestampNtz:
      return Timestamp("micros", type.kind == TypeKind::kTimestamp);
    case TypeKind::kTimestampNanos:
    case TypeKind::kTimestampNtzNanos:
      return Timestamp("nanos", type.kind == TypeKind::kTimestampNanos);
    case TypeKind::kUuid:
      return Fixed(field.field_id, 16, R"(,"logicalType":"uuid")");
    case TypeKind::kFixed:
      return Fixed(field.field_id, type.length, "");
    case TypeKind::kDecimal:
      return Fixed(field.field_id, DecimalWidth(type.precision),
                   Format(R"(,"logicalType":"decimal","precision":{},"scale":{})", type.precision,
                          type.scale));
    default:
      throw Error(errc::kUnsupportedTableFeature,
                  Format("cannot write the partition field {} with the transform {}",
                         QuoteName(field.name), field.transform.ToString()));
  }
}

// Readers go by id, but Avro refuses a name that is not an identifier.
std::string AvroName(const PartitionField& field) {
  std::string name;
  for (const unsigned char c : field.name) {
    if (name.empty() && std::isdigit(c) != 0) name += '_';
    name += c < 0x80 && (std::isalnum(c) != 0 || c == '_') ? std::string(1, static_cast<char>(c))
                                                           : Format("_x{:X}", c);
  }
  return name == field.name ? name : Format("{}_{}", name, static_cast<uint32_t>(field.field_id));
}

std::string DataFileRecord(int version, const PartitionLayout& layout) {
  Members partition;
  for (size_t i = 0; i < layout.types.size(); ++i) {
    const PartitionField& field = layout.spec.fields[i];
    partition.push_back(
        Optional(field.field_id, AvroName(field), PartitionType(field, layout.types[i])));
  }
  Members members;
  const auto add = [&](const Members& more) { members.append_range(more); };
  if (version >= 2) add({Required(field_id::kContent, "content", kInt)});
  add({Required(field_id::kFilePath, "file_path", kString),
       Required(field_id::kFileFormat, "file_format", kString),
       Required(field_id::kPartition, "partition", Record("r102", partition)),
       Required(field_id::kRecordCount, "record_count", kLong),
       Required(field_id::kFileSize, "file_size_in_bytes", kLong)});
  if (version == 1) add({Required(field_id::kBlockSize, "block_size_in_bytes", kLong)});
  add({Optional(field_id::kColumnSizes, "column_sizes", Map(117, kLong)),
       Optional(field_id::kValueCounts, "value_counts", Map(119, kLong)),
       Optional(field_id::kNullCounts, "null_value_counts", Map(121, kLong)),
       Optional(field_id::kNanCounts, "nan_value_counts", Map(138, kLong)),
       Optional(field_id::kLowerBounds, "lower_bounds", Map(126, kBytes)),
       Optional(field_id::kUpperBounds, "upper_bounds", Map(129, kBytes)),
       Optional(field_id::kFileKey, "key_metadata", kBytes),
       Optional(field_id::kSplitOffsets, "split_offsets", List(133, kLong))});
  if (version >= 2) add({Optional(field_id::kEqualityIds, "equality_ids", List(136, kInt))});
  add({Optional(field_id::kSortOrderId, "sort_order_id", kInt)});
  if (version >= 3) add({Optional(field_id::kFirstRowId, "first_row_id", kLong)});
  if (version >= 2) add({Optional(field_id::kReferencedFile, "referenced_data_file", kString)});
  if (version >= 3) {
    add({Optional(field_id::kContentOffset, "content_offset", kLong),
         Optional(field_id::kContentSize, "content_size_in_bytes", kLong)});
  }
  return Record("r2", members);
}

Type SourceType(const TableMetadata& metadata, const Schema& schema, FieldId id) {
  if (const Field* source = schema.Find(id)) return source->type;
  const Json* older = metadata.FindSchemaWith({id});
  return older != nullptr ? Schema{FieldsFromJson(*older)}.Find(id)->type : Type{};
}

}  // namespace

PartitionLayout LayoutOf(const TableMetadata& metadata, const Schema& schema, int32_t spec_id) {
  const auto spec = metadata.specs.find(spec_id);
  if (spec == metadata.specs.end()) throw Corrupt(Format("partition spec {} is missing", spec_id));
  PartitionLayout layout{spec->second, {}};
  for (const PartitionField& field : layout.spec.fields) {
    const Transform::Kind kind = field.transform.kind;
    Type type = kind == Transform::Kind::kUnknown
                    ? Type{}
                    : field.transform.ResultType(SourceType(metadata, schema, field.source_id));
    if (kind == Transform::Kind::kVoid && type.kind == TypeKind::kNull) type.kind = TypeKind::kInt;
    layout.types.push_back(std::move(type));
  }
  return layout;
}

int DecimalWidth(int precision) {
  return static_cast<int>(DecimalToBytes(PowerOfTen(precision) - 1).size());
}

std::string ManifestListSchema(int format_version) {
  const auto count = format_version == 1 ? Optional : Required;
  const std::string summary =
      Record("r508", {Required(field_id::kContainsNull, "contains_null", kBoolean),
                      Optional(field_id::kContainsNan, "contains_nan", kBoolean),
                      Optional(field_id::kLowerBound, "lower_bound", kBytes),
                      Optional(field_id::kUpperBound, "upper_bound", kBytes)});
  Members members = {Required(field_id::kManifestPath, "manifest_path", kString),
                     Required(field_id::kManifestLength, "manifest_length", kLong),
                     Required(field_id::kSpecId, "partition_spec_id", kInt)};
  const auto add = [&](const Members& more) { members.append_range(more); };
  if (format_version >= 2) {
    add({Required(field_id::kManifestContent, "content", kInt),
         Required(field_id::kManifestSequence, "sequence_number", kLong),
         Required(field_id::kMinSequence, "min_sequence_number", kLong)});
  }
  add({Required(field_id::kAddedSnapshotId, "added_snapshot_id", kLong),
       count(field_id::kAddedFiles, "added_files_count", kInt),
       count(field_id::kExistingFiles, "existing_files_count", kInt),
       count(field_id::kDeletedFiles, "deleted_files_count", kInt),
       count(field_id::kAddedRows, "added_rows_count", kLong),
       count(field_id::kExistingRows, "existing_rows_count", kLong),
       count(field_id::kDeletedRows, "deleted_rows_count", kLong),
       Optional(field_id::kPartitions, "partitions", List(508, summary)),
       Optional(field_id::kManifestKey, "key_metadata", kBytes)});
  if (format_version >= 3) add({Optional(field_id::kManifestFirstRowId, "first_row_id", kLong)});
  return Record("manifest_file", members);
}

std::string ManifestSchema(int format_version, const PartitionLayout& layout) {
  Members members = {Required(field_id::kStatus, "status", kInt)};
  if (format_version == 1) {
    members.push_back(Required(field_id::kSnapshotId, "snapshot_id", kLong));
  } else {
    members.push_back(Optional(field_id::kSnapshotId, "snapshot_id", kLong));
    members.push_back(Optional(field_id::kDataSequence, "sequence_number", kLong));
    members.push_back(Optional(field_id::kFileSequence, "file_sequence_number", kLong));
  }
  members.push_back(
      Required(field_id::kDataFile, "data_file", DataFileRecord(format_version, layout)));
  return Record("manifest_entry", members);
}

}  // namespace sandur::iceberg
