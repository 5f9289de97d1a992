#include "delta/checkpoint_schema.h"

namespace sandur::delta {
namespace {

Field Text(const char* name) { return {name, Type::Of(TypeKind::kString)}; }
Field Int(const char* name) { return {name, Type::Of(TypeKind::kInt)}; }
Field Long(const char* name) { return {name, Type::Of(TypeKind::kLong)}; }
Field Flag(const char* name) { return {name, Type::Of(TypeKind::kBoolean)}; }
Field Texts(const char* name) { return {name, Type::Array(Type::Of(TypeKind::kString))}; }

Field TextMap(const char* name) {
  return {name, Type::Map(Type::Of(TypeKind::kString), Type::Of(TypeKind::kString))};
}

Field Struct(const char* name, std::vector<Field> fields) {
  return {name, Type::Struct(std::move(fields))};
}

Field FileAction(const char* name, std::vector<Field> own) {
  std::vector<Field> fields = {
      Text("path"),
      TextMap("partitionValues"),
      Long("size"),
      Flag("dataChange"),
      Struct("deletionVector", {Text("storageType"), Text("pathOrInlineDv"), Int("offset"),
                                Int("sizeInBytes"), Long("cardinality"), Long("maxRowIndex")}),
      Long("baseRowId"),
      Long("defaultRowCommitVersion")};
  fields.insert(fields.end(), own.begin(), own.end());
  return Struct(name, std::move(fields));
}

}  // namespace

std::vector<Field> CheckpointFields(Scope scope) {
  std::vector<Field> fields = {
      Struct("protocol", {Int("minReaderVersion"), Int("minWriterVersion"), Texts("readerFeatures"),
                          Texts("writerFeatures")}),
      Struct("metaData",
             {Text("id"), Text("name"), Text("description"),
              Struct("format", {Text("provider"), TextMap("options")}), Text("schemaString"),
              Texts("partitionColumns"), TextMap("configuration"), Long("createdTime")}),
      Struct("domainMetadata", {Text("domain"), Text("configuration"), Flag("removed")})};
  if (scope >= Scope::kLiveFiles) {
    fields.push_back(FileAction("add", {Long("modificationTime"), TextMap("tags"),
                                        Text("clusteringProvider"), Text("stats")}));
  }
  if (scope == Scope::kEverything) {
    fields.push_back(
        FileAction("remove", {Long("deletionTimestamp"), Flag("extendedFileMetadata")}));
    fields.push_back(Struct("txn", {Text("appId"), Long("version"), Long("lastUpdated")}));
  }
  return fields;
}

Field SidecarField() {
  return Struct("sidecar",
                {Text("path"), Long("sizeInBytes"), Long("modificationTime"), TextMap("tags")});
}

Field CheckpointMetadataField() {
  return Struct("checkpointMetadata", {Long("version"), TextMap("tags")});
}

}  // namespace sandur::delta
