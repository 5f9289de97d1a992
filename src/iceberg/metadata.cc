#include "iceberg/metadata.h"

#include <algorithm>
#include <bit>
#include <limits>
#include <ranges>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/properties.h"
#include "iceberg/schema_json.h"
#include "io/compression.h"
#include "io/file_cache.h"
#include "io/location.h"
#include "io/s3/address.h"
#include "io/store_path.h"

namespace sandur::iceberg {
namespace {

constexpr const char* kGzipSuffix = ".gz.metadata.json";
constexpr size_t kMemoryPerJsonByte = 6;

void Default(Json& document, const char* key, Json value) {
  if (FindMember(document, key) == nullptr) document[key] = std::move(value);
}

void FillInVersion1(Json& document) {
  if (FindMember(document, "schemas") == nullptr) {
    Json schema = Member(document, "schema");
    Default(schema, "schema-id", 0);
    document["current-schema-id"] = schema["schema-id"];
    document["schemas"] = Json::array({std::move(schema)});
  }
  if (FindMember(document, "partition-specs") == nullptr) {
    const Json spec = {{"spec-id", 0}, {"fields", Member(document, "partition-spec")}};
    document["partition-specs"] = Json::array({spec});
    document["default-spec-id"] = 0;
  }
}

// Old writers leave these out, and later versions require them.
void FillInDefaults(Json& document) {
  if (ListAt(document, "sort-orders").empty()) {
    const Json unsorted = {{"order-id", 0}, {"fields", Json::array()}};
    document["sort-orders"] = Json::array({unsorted});
  }
  Default(document, "default-sort-order-id", 0);
  Default(document, "properties", Json::object());
  Default(document, "refs", Json::object());
  if (ListAt(document, "metadata-log").empty()) document["metadata-log"] = Json::array();
}

void MoveOut(Json& document, const char* key, SharedList& list) {
  if (!ListAt(document, key).empty()) {
    list = {};
    for (Json& entry : document[key]) list.Append(std::move(entry));
  }
  document.erase(key);
}

// For writers that forget a counter: what it must at least be, by the snapshots.
void FillInCounters(Json& document, const SharedList& snapshots, int format_version) {
  if ((format_version < 2 || FindMember(document, "last-sequence-number") != nullptr) &&
      (format_version < 3 || FindMember(document, "next-row-id") != nullptr)) {
    return;
  }
  constexpr int64_t kMost = INT64_MAX / 2;
  int64_t sequence_number = 0;
  int64_t row_id = 0;
  for (const Json& snapshot : snapshots.entries()) {
    const auto number = [&](const char* key) {
      return std::clamp<int64_t>(OptionalLongAt(snapshot, key).value_or(0), 0, kMost);
    };
    sequence_number = std::max(sequence_number, number("sequence-number"));
    row_id = std::max(row_id, number("first-row-id") + number("added-rows"));
  }
  if (format_version >= 2) Default(document, "last-sequence-number", sequence_number);
  if (format_version >= 3) Default(document, "next-row-id", row_id);
}

std::optional<int64_t> CurrentSnapshotId(Json& document) {
  std::optional<int64_t> id = OptionalLongAt(document, "current-snapshot-id");
  if (id == -1) id.reset();
  if (const Json* main = FindMember(document["refs"], kMainBranch)) {
    if (id != LongAt(*main, "snapshot-id")) {
      throw Corrupt("`current-snapshot-id` disagrees with the main branch");
    }
  } else if (id) {
    document["refs"][kMainBranch] = {{"snapshot-id", *id}, {"type", "branch"}};
  }
  return id;
}

// One spelling for the variations that writers record.
std::string Normalized(std::string_view location) {
  while (location.starts_with("./")) location.remove_prefix(2);
  while (location.size() > 1 && location.ends_with('/')) location.remove_suffix(1);
  return SchemeOf(location) == "file" ? LocalPath(location) : std::string(location);
}

std::optional<std::string> FindMove(const Storage& storage, const TableMetadata& metadata) {
  const std::string folder = ParentOf(metadata.file);
  if (BaseName(folder) != "metadata") return {};
  // Metadata that is kept elsewhere does not tell where the table lies.
  if (Normalized(metadata.MetadataFolder()) != JoinPath(Normalized(metadata.location), "metadata"))
    return {};
  std::string actual = Normalized(ParentOf(folder));
  const std::string recorded = Normalized(metadata.location);
  if (recorded == actual) return {};
  if ((recorded.starts_with('/') || s3::IsLocation(recorded)) &&
      storage.Canonical(recorded) == storage.Canonical(actual)) {
    return {};
  }
  return actual;
}

std::string FolderFor(const TableMetadata& metadata, const char* property, const char* standard) {
  std::string folder = GetText(metadata.properties, property).value_or(standard);
  while (folder.size() > 1 && folder.ends_with('/')) folder.pop_back();
  if (folder.starts_with('/') || !SchemeOf(folder).empty()) return folder;
  return JoinPath(metadata.location, folder);
}

// A commit counts on from these numbers, which must leave it room.
template <typename Integer>
Integer WithRoom(Integer number, std::string_view what) {
  if (number <= std::numeric_limits<Integer>::max() / 4 * 3) return number;
  throw Corrupt(Format("`{}` is out of range", what));
}

TableMetadata ParseMetadata(std::string_view text, const SnapshotHistory& earlier) {
  SnapshotHistory history;
  std::string others = "{";
  JsonScanner in(text);
  in.Take("\xEF\xBB\xBF");  // A byte order mark.
  in.Members([&](std::string_view key) {
    const bool is_list = in.Rest().starts_with('[');
    if (is_list && key == R"("snapshots")") {
      history.snapshots = SharedList::Parse(in, earlier.snapshots);
    } else if (is_list && key == R"("snapshot-log")") {
      history.log = SharedList::Parse(in, earlier.log);
    } else {
      others.append(others.size() > 1 ? "," : "").append(key).append(":").append(in.Value());
    }
  });
  // The parser can tell what is wrong with it.
  if (in.failed() || !in.Rest().empty()) return TableMetadata(ParseJson(text));
  return TableMetadata(ParseJson(others + "}"), std::move(history));
}

// Each version is a little longer than the last. Asked for the same size, the allocator reuses its
// memory instead of mapping more.
size_t RoomFor(size_t bytes) { return std::bit_ceil(bytes); }

size_t TextBytes(const SnapshotHistory& history) {
  return history.snapshots.text_bytes() + history.log.text_bytes();
}

}  // namespace

SnapshotRecord SnapshotFromJson(const Json& json) {
  SnapshotRecord snapshot{.id = LongAt(json, "snapshot-id"),
                          .parent_id = OptionalLongAt(json, "parent-snapshot-id"),
                          .sequence_number = OptionalLongAt(json, "sequence-number").value_or(0),
                          .timestamp_ms = WithRoom(LongAt(json, "timestamp-ms"), "timestamp-ms"),
                          .schema_id = OptionalIntAt(json, "schema-id"),
                          .manifest_list = OptionalTextAt(json, "manifest-list"),
                          .summary = PropertiesAt(json, "summary"),
                          .first_row_id = OptionalLongAt(json, "first-row-id").value_or(0),
                          .added_rows = OptionalLongAt(json, "added-rows").value_or(0)};
  if (!snapshot.manifest_list && FindMember(json, "manifests") == nullptr) {
    throw Corrupt(Format("snapshot {} has no manifest list", snapshot.id));
  }
  for (const Json& path : ListAt(json, "manifests")) snapshot.manifests.push_back(AsText(path));
  return snapshot;
}

Json SnapshotToJson(const SnapshotRecord& snapshot, int format_version) {
  Json json = {{"snapshot-id", snapshot.id},
               {"timestamp-ms", snapshot.timestamp_ms},
               {"summary", snapshot.summary}};
  if (snapshot.manifest_list) json["manifest-list"] = *snapshot.manifest_list;
  if (snapshot.parent_id) json["parent-snapshot-id"] = *snapshot.parent_id;
  if (snapshot.schema_id) json["schema-id"] = *snapshot.schema_id;
  if (format_version >= 2) json["sequence-number"] = snapshot.sequence_number;
  if (format_version >= 3) {
    json["first-row-id"] = snapshot.first_row_id;
    json["added-rows"] = snapshot.added_rows;
  }
  return json;
}

TableMetadata::TableMetadata(Json json, SnapshotHistory lists)
    : document(std::move(json)),
      history(std::move(lists)),
      format_version(IntAt(document, "format-version")) {
  if (format_version < 1 || format_version > kNewestFormatVersion) {
    throw Error(errc::kUnsupportedTableFeature,
                Format("Iceberg format version {} is not supported; versions 1 to {} are",
                       format_version, kNewestFormatVersion));
  }
  if (format_version == 1) FillInVersion1(document);
  FillInDefaults(document);
  MoveOut(document, "snapshots", history.snapshots);
  MoveOut(document, "snapshot-log", history.log);
  FillInCounters(document, history.snapshots, format_version);

  uuid = OptionalTextAt(document, "table-uuid").value_or("");
  location = TextAt(document, "location");
  if (format_version >= 2) last_sequence_number = LongAt(document, "last-sequence-number");
  if (format_version >= 3) next_row_id = LongAt(document, "next-row-id");
  last_updated_ms = LongAt(document, "last-updated-ms");
  last_column_id = IntAt(document, "last-column-id");
  schema_id = IntAt(document, "current-schema-id");
  spec_id = IntAt(document, "default-spec-id");
  sort_order_id = IntAt(document, "default-sort-order-id");
  current_snapshot_id = CurrentSnapshotId(document);
  properties = PropertiesAt(document, "properties");

  last_partition_id = std::max(OptionalIntAt(document, "last-partition-id").value_or(0),
                               kFirstPartitionFieldId - 1);
  for (const Json& entry : ListAt(document, "partition-specs")) {
    const PartitionSpec spec = SpecFromJson(entry);
    for (const PartitionField& field : spec.fields) {
      last_partition_id = std::max(last_partition_id, field.field_id);
    }
    specs[WithRoom(spec.id, "spec-id")] = spec;
  }
  document["last-partition-id"] = last_partition_id;
  for (const Json& entry : ListAt(document, "sort-orders")) {
    sort_orders[WithRoom(IntAt(entry, "order-id"), "order-id")] = SortFieldsFromJson(entry);
  }
  WithRoom(last_sequence_number, "last-sequence-number");
  WithRoom(next_row_id, "next-row-id");
  WithRoom(last_updated_ms, "last-updated-ms");
  WithRoom(last_partition_id, "last-partition-id");
  for (const Json& entry : ListAt(document, "schemas")) {
    WithRoom(OptionalIntAt(entry, "schema-id").value_or(0), "schema-id");
  }
  if (!specs.contains(spec_id)) throw Corrupt("the default partition spec is missing");
  if (sort_order_id != 0 && !sort_orders.contains(sort_order_id)) {
    throw Corrupt("the default sort order is missing");
  }
}

const Json& TableMetadata::SchemaJson(int32_t id) const {
  for (const Json& schema : ListAt(document, "schemas")) {
    if (OptionalIntAt(schema, "schema-id").value_or(0) == id) return schema;
  }
  throw Corrupt(Format("schema {} is missing from {}", id, file));
}

const Json* TableMetadata::FindSchemaWith(const std::vector<FieldId>& ids) const {
  const auto has_all = [&](const Json& json) {
    const Schema schema{FieldsFromJson(json)};
    return std::ranges::all_of(ids, [&](FieldId id) { return schema.Find(id) != nullptr; });
  };
  if (const Json& current = SchemaJson(schema_id); has_all(current)) return &current;
  for (const Json& schema : ListAt(document, "schemas") | std::views::reverse) {
    if (has_all(schema)) return &schema;
  }
  return nullptr;
}

std::optional<SnapshotRecord> TableMetadata::FindSnapshot(int64_t id) const {
  for (const Json& snapshot : history.snapshots.entries() | std::views::reverse) {
    if (LongAt(snapshot, "snapshot-id") == id) return SnapshotFromJson(snapshot);
  }
  return std::nullopt;
}

std::optional<SnapshotRecord> TableMetadata::CurrentSnapshot() const {
  if (!current_snapshot_id) return std::nullopt;
  std::optional<SnapshotRecord> snapshot = FindSnapshot(*current_snapshot_id);
  if (!snapshot) throw Corrupt(Format("the current snapshot is missing from {}", file));
  return snapshot;
}

std::map<int64_t, SnapshotRecord> TableMetadata::SnapshotsById() const {
  std::map<int64_t, SnapshotRecord> snapshots;
  for (const Json& json : history.snapshots.entries()) {
    snapshots.emplace(LongAt(json, "snapshot-id"), SnapshotFromJson(json));
  }
  return snapshots;
}

std::vector<int64_t> TableMetadata::SnapshotIdsIn(const char* list) const {
  std::vector<int64_t> ids;
  const auto add = [&](const Json& entry) { ids.push_back(LongAt(entry, "snapshot-id")); };
  if (std::string_view(list) == "snapshots")
    std::ranges::for_each(history.snapshots.entries(), add);
  std::ranges::for_each(ListAt(document, list), add);
  return ids;
}

std::optional<std::string> TableMetadata::TryResolve(const std::string& recorded) const {
  std::string path = Normalized(recorded);
  if (!moved_to) return path;
  const std::string root = Normalized(location);
  if (path == root) return moved_to;
  if (const auto rest = RelativeTo(WithoutStore(path), WithoutStore(root))) {
    return JoinPath(*moved_to, *rest);
  }
  if (path.starts_with('/')) return path;
  return std::nullopt;
}

std::string TableMetadata::Resolve(const std::string& recorded) const {
  if (auto path = TryResolve(recorded)) return *std::move(path);
  throw Error(errc::kPathNotFound,
              Format("the table in {} was copied from {}, but its file {} lies outside that folder",
                     moved_to.value_or(""), location, recorded));
}

std::string TableMetadata::DataFolder() const { return FolderFor(*this, kDataPath, "data"); }

std::string TableMetadata::MetadataFolder() const {
  return FolderFor(*this, kMetadataPath, "metadata");
}

MetadataPtr ReadMetadata(const Storage& storage, const std::string& file) {
  const std::shared_ptr<InputFile> input = storage.Open(file);
  std::string text;
  text.reserve(RoomFor(input->size()));
  text.resize(input->size());
  input->ReadAt(0, text);
  try {
    if (IsGzip(text)) text = Decompress(Compression::kGzip, text);
    FileCache& cache = CacheOf(storage);
    const std::string folder = ParentOf(file);
    auto earlier = cache.Find<SnapshotHistory>(folder);
    if (!earlier) earlier = std::make_shared<const SnapshotHistory>();
    auto metadata = std::make_shared<TableMetadata>(ParseMetadata(text, *earlier));
    cache.Keep(folder, std::shared_ptr<const SnapshotHistory>(metadata, &metadata->history),
               text.size() * kMemoryPerJsonByte);
    metadata->file = file;
    metadata->moved_to = FindMove(storage, *metadata);
    return metadata;
  } catch (const Error& error) {
    throw InFile(error, file);
  }
}

std::string SerializeMetadata(const TableMetadata& metadata, const std::string& file) {
  std::string text = DumpJson(metadata.document);
  constexpr size_t kKeyBytes = 64;
  text.reserve(RoomFor(text.size() + TextBytes(metadata.history) + kKeyBytes));
  text.pop_back();
  metadata.history.log.AppendTextTo(text += R"(,"snapshot-log":)");
  metadata.history.snapshots.AppendTextTo(text += R"(,"snapshots":)");
  text += '}';
  if (file.ends_with(kGzipSuffix)) return Compress(Compression::kGzip, text);
  return text;
}

std::string MetadataSuffix(const TableMetadata& metadata) {
  const bool gzip = ToLower(GetText(metadata.properties, kMetadataCodec).value_or("")) == "gzip";
  return gzip ? kGzipSuffix : ".metadata.json";
}

}  // namespace sandur::iceberg
