#include "delta/actions.h"

#include <algorithm>

#include "core/text.h"
#include "delta/paths.h"
#include "delta/properties.h"

namespace sandur::delta {
namespace {

int ParseVersion(const Json& body, std::string_view key) {
  const int64_t version = RequiredInteger(body, key);
  if (version < 0 || version > INT32_MAX) throw Corrupt(Format("`{}` is out of range", key));
  return static_cast<int>(version);
}

FeatureNames ParseFeatures(const Json& list) {
  const std::vector<std::string> names = TextList(list);
  return {names.begin(), names.end()};
}

PartitionValues ParseTextMap(const Json& body, std::string_view key) {
  const Json& map = Member(body, key);
  if (!map.is_null() && !map.is_object()) throw Corrupt(Format("`{}` is not an object", key));
  PartitionValues entries;
  for (auto entry = map.begin(); entry != map.end(); ++entry) {
    if (entry->is_null()) {
      entries.emplace_back(entry.key(), std::nullopt);
    } else {
      entries.emplace_back(entry.key(),
                           entry->is_string() ? entry->get<std::string>() : Dump(*entry));
    }
  }
  return entries;
}

// The members that add, remove and cdc actions share.
Json FileAction(const AddFile& file, bool data_change) {
  Json body;
  body["path"] = file.path;
  body["size"] = file.size;
  body["dataChange"] = data_change;
  Json& values = body["partitionValues"] = Json::object();
  for (const auto& [name, value] : file.partition_values)
    values[name] = value ? Json(*value) : Json();
  if (!file.tags.is_null()) body["tags"] = file.tags;
  if (!file.deletion_vector.is_null()) body["deletionVector"] = file.deletion_vector;
  if (file.base_row_id) body["baseRowId"] = *file.base_row_id;
  if (file.default_row_commit_version) {
    body["defaultRowCommitVersion"] = *file.default_row_commit_version;
  }
  return body;
}

}  // namespace

Protocol ParseProtocol(const Json& body) {
  return {ParseVersion(body, "minReaderVersion"), ParseVersion(body, "minWriterVersion"),
          ParseFeatures(Member(body, "readerFeatures")),
          ParseFeatures(Member(body, "writerFeatures"))};
}

Json ToJson(const Protocol& protocol) {
  Json body;
  body["minReaderVersion"] = protocol.reader_version;
  body["minWriterVersion"] = protocol.writer_version;
  if (protocol.reader_version >= kListingReaderVersion) {
    body["readerFeatures"] = protocol.reader_features;
  }
  if (protocol.writer_version >= kListingWriterVersion) {
    body["writerFeatures"] = protocol.writer_features;
  }
  return body;
}

Metadata ParseMetadata(const Json& body) {
  Metadata metadata;
  metadata.body = body;
  metadata.id = RequiredText(body, "id");
  for (auto& [key, value] : ParseTextMap(body, "configuration")) {
    if (value) metadata.configuration[key] = *std::move(value);
  }
  return metadata;
}

Json DomainAction(const std::string& name, const std::string& configuration) {
  Json body;
  body["domain"] = name;
  body["configuration"] = configuration;
  body["removed"] = false;
  return body;
}

AddFile ParseAddFile(const Json& body) {
  AddFile file;
  file.path = RequiredText(body, "path");
  file.partition_values = ParseTextMap(body, "partitionValues");
  file.size = RequiredCount(body, "size");
  file.modification_time = OptionalInteger(body, "modificationTime").value_or(0);
  file.stats = OptionalText(body, "stats").value_or("");
  file.tags = Member(body, "tags");
  file.deletion_vector = Member(body, "deletionVector");
  file.base_row_id = OptionalCount(body, "baseRowId");
  file.default_row_commit_version = OptionalInteger(body, "defaultRowCommitVersion");
  file.clustering_provider = OptionalText(body, "clusteringProvider");
  return file;
}

Json AddAction(const AddFile& file, bool data_change) {
  Json body = FileAction(file, data_change);
  body["modificationTime"] = file.modification_time;
  if (!file.stats.empty()) body["stats"] = file.stats;
  if (file.clustering_provider) body["clusteringProvider"] = *file.clustering_provider;
  return body;
}

// Statistics are left out: they would copy removed values into the newest commit.
Json RemoveAction(const AddFile& file, bool data_change, int64_t now_ms) {
  Json body = FileAction(file, data_change);
  body["deletionTimestamp"] = now_ms;
  body["extendedFileMetadata"] = true;
  return body;
}

Json ChangeDataAction(const AddFile& file) { return FileAction(file, /*data_change=*/false); }

std::string FileKey(std::string_view path, const Json& deletion_vector) {
  std::string key = DecodePath(path);
  if (deletion_vector.is_null()) return key;
  key += '\0';
  key += RequiredText(deletion_vector, "storageType");
  key += RequiredText(deletion_vector, "pathOrInlineDv");
  if (const auto offset = OptionalInteger(deletion_vector, "offset")) key += Format("@{}", *offset);
  return key;
}

Totals TotalsOf(const AddFiles& files) {
  uint64_t bytes = 0;  // Unsigned, since recorded sizes may be anything.
  for (const auto& file : files) bytes += static_cast<uint64_t>(file->size);
  return {std::ssize(files), static_cast<int64_t>(bytes)};
}

bool Summary::TracksRows() const {
  return IsOn(metadata.configuration, property::kRowTracking) && protocol.Supports("rowTracking");
}

bool Summary::HasCommitTimestamps() const {
  return IsOn(metadata.configuration, property::kInCommitTimestamps) &&
         protocol.Supports("inCommitTimestamp");
}

bool Summary::WritesVectors() const {
  return IsOn(metadata.configuration, property::kDeletionVectors) &&
         protocol.Supports("deletionVectors");
}

}  // namespace sandur::delta
