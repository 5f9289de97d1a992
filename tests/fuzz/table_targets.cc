// An input is every metadata file of one table, each after a line that names it.

#include <ranges>

#include "core/schema_change.h"
#include "delta/delta_table.h"
#include "fuzz/memory_storage.h"
#include "fuzz/samples.h"
#include "fuzz/targets.h"
#include "iceberg/iceberg_table.h"
#include "iceberg/path_operations.h"
#include "io/avro_file.h"
#include "io/compression.h"
#include "table/deletion_vector.h"

namespace sandur::fuzz {
namespace {

constexpr const char* kLocation = "/t";
constexpr std::string_view kFileMark = "\n#FILE ";
constexpr int64_t kAvroMarkBytes = 16;

std::string Pack(const Files& files) {
  std::string packed;
  for (const auto& [path, bytes] : files) packed.append(kFileMark).append(path + "\n" + bytes);
  return packed;
}

Files Unpack(std::string_view packed) {
  Files files;
  for (const auto range : std::views::split(packed, kFileMark)) {
    const std::string_view part(range);
    if (const size_t end = part.find('\n'); end != std::string_view::npos) {
      files[std::string(part.substr(0, end))] = part.substr(end + 1);
    }
  }
  return files;
}

// A deflated Avro file of one block, stored plain so that a mutation changes one value.
std::string Inflated(const std::string& file) {
  const std::string mark = file.substr(file.size() - kAvroMarkBytes);
  avro::Decoder block(std::string_view(file).substr(file.find(mark) + kAvroMarkBytes));
  const Properties metadata = avro::Reader(file).metadata();
  avro::Writer plain(metadata.at("avro.schema"), metadata, "null");
  for (int64_t count = block.Long(); count > 1; --count) plain.Next();
  plain.Next().Fixed(Decompress(Compression::kDeflate, block.Bytes()));
  return plain.Finish();
}

void Append(Table& table, int count) {
  const SnapshotPtr base = table.LoadLatest();
  base->Rules();
  DataFile file{.size_bytes = 100, .row_count = 10, .spec_id = base->definition().partitioning.id};
  file.partition.resize(base->definition().partitioning.fields.size());
  for (const auto& [id, field] : FieldsById(base->schema().fields)) {
    if (!field->type.IsNested())
      file.stats[id] = ColumnStats::Constant(SampleValue(field->type), 10);
  }
  Change change{.read = base};
  for (int i = 0; i < count; ++i) {
    file.path = base->NewDataPath(file.partition, file.spec_id);
    change.added.push_back(file);
  }
  table.TryCommit(base, change);
}

void RemoveAFile(Table& table) {
  const SnapshotPtr base = table.LoadLatest();
  base->Rules();
  std::vector<DataFile> files = base->PlanFiles({});
  if (files.empty()) return;
  table.TryCommit(base, {.operation = Operation::kDelete, .read = base, .removed = {files[0]}});
}

void ThinAFile(Table& table) {
  const SnapshotPtr base = table.LoadLatest();
  if (!base->Rules().merge_on_read.deletes) return;
  const std::vector<DataFile> files = base->PlanFiles({});
  if (files.empty()) return;
  table.TryCommit(base, {.operation = Operation::kDelete,
                         .read = base,
                         .thinned = {{files[0], std::make_shared<Positions>(Positions{0})}},
                         .app_transaction = AppTransaction{"a", 2}});
}

void AddAColumn(Table& table) {
  const SnapshotPtr base = table.LoadLatest();
  TableDefinition wanted = base->definition();
  wanted.schema = Apply(wanted.schema, AddColumn{{}, {"more", Type::Of(TypeKind::kLong)}});
  table.TryCommit(base, {Operation::kAlter, base, base->Stage(wanted, StageMode::kAlter)});
}

void ScanMetadataTable(const Snapshot& snapshot, const char* name) {
  const RowSourcePtr source = snapshot.MetadataTable(name);
  if (!source) return;
  ScanRequest request;
  request.columns.append_range(std::views::iota(size_t{0}, source->schema().fields.size()));
  const ScanPtr scan = source->Plan(request);
  for (size_t split = 0; split < scan->split_count(); ++split) {
    for (const auto rows = scan->Open(split); rows->Next();) continue;
  }
}

void Exercise(Table& table, Steps& steps) {
  SnapshotPtr latest;
  steps.Try([&] {
    latest = table.LoadLatest();
    if (!latest) throw Error(errc::kTableOrViewNotFound, "there is no table");
  });
  if (!latest) return;
  steps.Try([&] { latest->PlanFiles(FilterOnEverything(latest->schema())); });
  steps.Try([&] { latest->ReachableFiles(Reach::kAllVersions); });
  steps.Try([&] { table.SchemaHistory(); });
  steps.Try([&] {
    for (const HistoryEntry& entry : table.History(2)) {
      table.Load(entry.version)->PlanFiles({});
      table.Load(AsOfTimestamp{entry.timestamp_ms});
    }
  });
  steps.Try([&] { latest->AppVersion("a"); });
  steps.Try([&] {
    if (latest->Rules().records_changes) table.Changes(AsOfTimestamp{0}, std::nullopt);
  });
  for (const char* name : {"history", "refs", "snapshots", "manifests", "files", "partitions"}) {
    steps.Try([&] { ScanMetadataTable(*latest, name); });
  }
  steps.Try([&] { ThinAFile(table); });
  steps.Try([&] { RemoveAFile(table); });
  steps.Try([&] { Append(table, 1); });
  steps.Try([&] { AddAColumn(table); });
}

void Fill(Table& table, Properties properties, const char* transform) {
  TableDefinition definition{.schema = SampleSchema(), .properties = std::move(properties)};
  definition.partitioning.fields.push_back(
      {definition.schema.Resolve({"day"}).id, Transform::Parse(transform)});
  table.TryCommit(nullptr, {.operation = Operation::kCreate,
                            .staged = table.StageCreate(std::move(definition))});
  Append(table, 2);
}

std::shared_ptr<Table> OpenIceberg(Files& files) {
  const Context context = MemoryContext(files);
  return iceberg::OpenTable(context, iceberg::PathOperations(context, kLocation));
}

std::shared_ptr<Table> OpenDelta(Files& files) {
  return delta::OpenTable(MemoryContext(files), kLocation);
}

std::string IcebergSeed(const char* version, const char* transform) {
  Files files;
  Fill(*OpenIceberg(files),
       {{"format-version", version},
        {"write.delete.mode", *version == '1' ? "copy-on-write" : "merge-on-read"}},
       transform);
  for (auto& [path, bytes] : files) {
    if (path.ends_with(".avro")) bytes = Inflated(bytes);
  }
  return Pack(files);
}

std::string DeltaSeed(Properties properties, bool with_checksums) {
  Files files;
  Fill(*OpenDelta(files), std::move(properties), "identity");
  RemoveAFile(*OpenDelta(files));
  if (!with_checksums)
    std::erase_if(files, [](const auto& file) { return file.first.ends_with(".crc"); });
  return Pack(files);
}

// Actions that only other writers make.
constexpr std::string_view kForeignCommit = R"(
#FILE /t/_delta_log/00000000000000000003.json
{"txn":{"appId":"a","version":1,"lastUpdated":5}}
{"domainMetadata":{"domain":"delta.clustering","configuration":"{\"clusteringColumns\":[[\"id\"]]}"}}
{"add":{"path":"a%20b","size":1,"partitionValues":{"day":"2024-02-29"},"deletionVector":{"storageType":"i","pathOrInlineDv":"HelloWorld","sizeInBytes":7,"cardinality":1}}}
{"add":{"path":"file:/c","size":1,"tags":{"k":"v"},"deletionVector":{"storageType":"u","pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","offset":1,"sizeInBytes":40,"cardinality":6}}})";

std::vector<std::string> IcebergSeeds() {
  return {IcebergSeed("1", "identity"), IcebergSeed("2", "bucket[4]"), IcebergSeed("3", "month")};
}

std::vector<std::string> DeltaSeeds() {
  return {
      DeltaSeed({{"delta.enableDeletionVectors", "true"}, {"delta.enableChangeDataFeed", "true"}},
                false)
          .append(kForeignCommit),
      DeltaSeed({{"delta.columnMapping.mode", "name"},
                 {"delta.enableRowTracking", "true"},
                 {"delta.enableInCommitTimestamps", "true"}},
                true),
      DeltaSeed({{"delta.checkpointInterval", "2"}, {"delta.checkpointPolicy", "v2"}}, false)};
}

template <auto Open>
void Read(std::string_view input, Steps& steps) {
  Files files = Unpack(input);
  Exercise(*Open(files), steps);
}

}  // namespace

Target IcebergTarget() { return {"iceberg", IcebergSeeds, Read<OpenIceberg>, true}; }
Target DeltaTarget() { return {"delta", DeltaSeeds, Read<OpenDelta>, true}; }

}  // namespace sandur::fuzz
