#include "fixture.h"
#include "iceberg/manifest_writer.h"
#include "iceberg/metrics.h"

namespace sandur::iceberg {
namespace {

using testing::IsSupersetOf;
using Op = Predicate::Op;

class TableTest : public IcebergTest {
 protected:
  Predicate Where(const std::string& column, Op op, Value value) const {
    return Predicate::Test(op, Latest()->schema().Resolve({column}), {std::move(value)});
  }

  // Commits delete files, as a merge-on-read engine would.
  void AddDeletes(std::vector<ManifestEntry> entries, int32_t spec_id) {
    const MetadataPtr base = Metadata();
    const int64_t sequence = base->last_sequence_number + 1;
    const std::string stem = std::format("{}/metadata/deletes-{}", location_, sequence);
    const SnapshotRecord snapshot{.id = sequence,
                                  .parent_id = base->current_snapshot_id,
                                  .sequence_number = sequence,
                                  .timestamp_ms = context_.now_ms(),
                                  .manifest_list = stem + "-list.avro",
                                  .first_row_id = base->next_row_id};
    const PartitionLayout layout = LayoutOf(*base, Latest()->schema(), spec_id);
    ManifestWriter writer(*base, layout, snapshot, true);
    for (ManifestEntry& entry : entries) {
      if (entry.format.empty()) entry.format = entry.content_offset ? "PUFFIN" : "PARQUET";
      entry.record_count = 1;
      writer.Add(entry);
    }
    std::vector<ManifestFile> manifests = Manifests();
    manifests.push_back(writer.WriteTo(*context_.storage, stem + ".avro"));
    context_.storage->WriteAll(*snapshot.manifest_list,
                               EncodeManifestList(*base, snapshot, manifests));
    PathOperations(context_, location_)
        ->Commit({base, {}, {AddSnapshot{snapshot}, SetSnapshotRef{kMainBranch, snapshot.id}}});
  }
};

class EveryVersionTest : public TableTest, public testing::WithParamInterface<int> {};
INSTANTIATE_TEST_SUITE_P(Iceberg, EveryVersionTest, testing::Values(1, 2, 3));

TEST_P(EveryVersionTest, AppendsPrunesAndRemoves) {
  Create(Plain({{"format-version", std::to_string(GetParam())}}, {By(2)}));
  EXPECT_EQ(Latest()->state().version, std::nullopt);
  EXPECT_EQ(Latest()->Rules().preserves_row_ids, GetParam() == 3);
  Append({File("a", 0, {"p"}), File("b", 10, {Value()})});
  const int64_t first = *Latest()->state().version;
  Append({File("c", 20, {"q"})});
  const std::string untouched = Manifests().front().path;
  EXPECT_EQ(Files(Latest()), "a b c");
  EXPECT_EQ(Files(Latest(), Where("id", Op::kGreater, int64_t{9})), "b c");
  EXPECT_EQ(Files(Latest(), Where("name", Op::kIn, "p")), "a");

  Commit(Removal("a"));
  EXPECT_EQ(Files(Latest()), "b c");
  EXPECT_EQ(Files(table_->Load(first)), "a b");
  EXPECT_EQ(Manifests().front().path, untouched);
  EXPECT_THAT(Summary(), IsSupersetOf(Properties{{"operation", "delete"},
                                                 {"deleted-records", "10"},
                                                 {"total-records", "20"},
                                                 {"total-files-size", "200"}}));
  const auto entries = Entries();
  EXPECT_EQ(entries.at("a").status, EntryStatus::kDeleted);
  EXPECT_EQ(entries.at("a").snapshot_id, Latest()->state().version);
  EXPECT_EQ(entries.at("b").status, EntryStatus::kExisting);
  EXPECT_EQ(entries.at("b").snapshot_id, first);
  EXPECT_EQ(entries.at("b").data_sequence_number, GetParam() == 1 ? 0 : 1);
  EXPECT_EQ(entries.at("b").metrics.at(1).lower, std::string("\x0a\0\0\0", 4));
  EXPECT_EQ(entries.at("b").first_row_id, GetParam() == 3 ? std::optional(10) : std::nullopt);
  EXPECT_EQ(Metadata()->document.contains("schema"), GetParam() == 1);

  // A manifest that its partition summary rules out is not even opened.
  std::filesystem::remove(untouched);
  EXPECT_EQ(Files(Latest(), Where("name", Op::kIn, "p")), "");
  EXPECT_ERROR(Files(Latest()), errc::kPathNotFound, untouched);
}

TEST_P(EveryVersionTest, MergesSmallManifestsKeepingOrderAndNumbers) {
  Create(Plain({{"format-version", std::to_string(GetParam())},
                {"commit.manifest.min-count-to-merge", "3"}}));
  for (const char* name : {"a", "b", "c", "d", "e", "f"}) Append({File(name)});
  EXPECT_EQ(Manifests().size(), 2);
  EXPECT_EQ(Files(Latest()), "a b c d e f");
  EXPECT_EQ(Entries().at("c").data_sequence_number, GetParam() == 1 ? 0 : 3);
  EXPECT_EQ(Entries().at("c").first_row_id, GetParam() == 3 ? std::optional(20) : std::nullopt);
  EXPECT_EQ(Summary().at("total-data-files"), "6");
}

TEST_F(TableTest, UpgradeNumbersOldRowsAtTheNextCommit) {
  Create(Plain({{"format-version", "1"}}));
  Append({File("a")});
  Alter([](TableDefinition& wanted) { wanted.properties["format-version"] = "3"; });
  EXPECT_EQ(Latest()->PlanFiles({}).at(0).row_version, std::nullopt);
  Change rewrite = Removal("a");
  rewrite.added = {File("c")};
  Append({File("b")});
  EXPECT_EQ(Entries().at("b").first_row_id, 0);
  EXPECT_EQ(Entries().at("a").first_row_id, 10);
  EXPECT_EQ(Latest()->PlanFiles({}).at(0).row_version, 0);
  EXPECT_ERROR(Commit(rewrite), errc::kConcurrentModification, "data/a");
  EXPECT_EQ(Metadata()->next_row_id, 20);
}

TEST_F(TableTest, CompactionLosesNoDeleteThatOvertakesIt) {
  Create(Plain({}, {By(2)}));
  Append({File("a", 0, {"p"}), File("b", 0, {"q"})});
  const auto compaction = [&](const std::string& from, DataFile to) {
    Change change = Removal(from);
    change.operation = Operation::kCompact;
    change.added = {std::move(to)};
    return change;
  };
  const auto delete_keys = [&](const std::string& path) {
    AddDeletes({{.content = Content::kEqualityDeletes,
                 .path = path,
                 .partition = {"p"},
                 .equality_ids = {1}}},
               0);
  };
  delete_keys("/applied");
  Change change = compaction("a", File("c", 0, {"p"}));
  delete_keys("/later");
  Commit(change);
  EXPECT_EQ(Files(Latest()), "b c[later]");
  EXPECT_EQ(Entries().at("applied").status, EntryStatus::kDeleted);
  EXPECT_EQ(Entries().at("c").file_sequence_number, 4);
  EXPECT_EQ(Manifests().front().min_sequence_number, 2);
  EXPECT_EQ(Summary().at("operation"), "replace");

  // Positions mean nothing in another file.
  change = compaction("c", File("d", 0, {"p"}));
  AddDeletes({{.content = Content::kPositionDeletes, .path = "/rows", .partition = {"p"}}}, 0);
  EXPECT_ERROR(Commit(change), errc::kConcurrentModification, "data/c");

  // Nor does a partition's delete reach into another spec.
  Alter([](TableDefinition& wanted) { wanted.partitioning.fields.clear(); });
  change = compaction("c", File("d"));
  delete_keys("/latest");
  EXPECT_ERROR(Commit(change), errc::kConcurrentModification, "data/c");
  Commit(compaction("c", File("d")));
  EXPECT_EQ(Files(Latest()), "b d");
  EXPECT_EQ(Summary().at("total-delete-files"), "0");
}

TEST_F(TableTest, AttachesDeletesByPartitionAndSequence) {
  Create(Plain({{"format-version", "3"}}));
  Alter([](TableDefinition& wanted) { wanted.partitioning.fields = {By(2)}; });
  Append({File("a", 0, {"p"}), File("b", 0, {"p"}), File("c", 0, {"q"})});
  constexpr Content kPositions = Content::kPositionDeletes;
  AddDeletes({{.content = kPositions, .path = "/pos", .partition = {"p"}},
              {.content = kPositions,
               .path = "/own",
               .partition = {"q"},
               .referenced_file = File("c").path},
              {.content = Content::kEqualityDeletes,
               .path = "/eq",
               .partition = {"p"},
               .equality_ids = {4}}},
             1);
  Append({File("d", 0, {"p"})});
  EXPECT_EQ(Files(Latest()), "a[eq,pos] b[eq,pos] c[own] d");

  const Change stale = Removal("a");
  AddDeletes({{.content = kPositions,
               .path = "/dv",
               .partition = {"p"},
               .referenced_file = File("a").path,
               .content_offset = 4,
               .content_size = 40}},
             1);
  AddDeletes({{.content = Content::kEqualityDeletes, .path = "/all", .equality_ids = {1}}}, 0);
  Evolve(DropColumn{{"x"}});
  EXPECT_EQ(Files(Latest()), "a[all,dv,eq] b[all,eq,pos] c[all,own] d[all]");
  EXPECT_EQ(Latest()->PlanFiles({})[0].deletes[2].key_fields.at(0).name, "x");
  EXPECT_ERROR(Commit(stale), errc::kConcurrentModification, "data/a");

  Commit(Removal("a"));
  EXPECT_EQ(Entries().at("dv").status, EntryStatus::kDeleted);
  EXPECT_THAT(Summary(),
              IsSupersetOf(Properties{{"removed-dvs", "1"}, {"total-delete-files", "4"}}));
  Commit(Removal("c"));
  EXPECT_EQ(Entries().at("own").status, EntryStatus::kDeleted);
  EXPECT_EQ(Files(Latest()), "b[all,eq,pos] d[all]");

  AddDeletes({{.content = kPositions, .path = "/orc", .format = "orc", .partition = {"p"}}}, 1);
  EXPECT_ERROR(Files(Latest()), errc::kUnsupportedTableFeature, "ORC");
}

TEST_F(TableTest, StoresPartitionValuesOfEveryType) {
  const std::vector<std::pair<Type, Value>> cases = {
      {Type::Of(TypeKind::kBoolean), true},
      {Type::Of(TypeKind::kFloat), -0.5},
      {Type::Of(TypeKind::kDouble), std::nan("")},
      {Type::Decimal(20, 2), Int128{-1}},
      {Type::Of(TypeKind::kDate), int64_t{-1}},
      {Type::Of(TypeKind::kTimestampNtz), int64_t{-1}},
      {Type::Of(TypeKind::kBinary), "\xff/"},
      {Type::Of(TypeKind::kString), "../" + std::string(300, '%')},
      {Type::Of(TypeKind::kUuid), "f79c3e09-677c-4bbd-a479-3f349cb785e7"}};
  TableDefinition definition;
  DataFile file = File("a");
  file.stats.clear();
  for (const auto& [type, value] : cases) {
    const FieldId id = ++definition.schema.last_field_id;
    definition.schema.fields.push_back({std::format("{} é", id), type, true, id});
    definition.partitioning.fields.push_back(By(id));
    file.partition.push_back(value);
  }
  Create(definition);
  file.path = Latest()->NewDataPath(file.partition, 0);
  context_.storage->WriteAll(file.path, "");
  EXPECT_EQ(std::ranges::count(file.path.substr(location_.size()), '/'), cases.size() + 2);
  Append({file});
  const Partition stored = Latest()->PlanFiles({}).at(0).partition;
  for (size_t i = 0; i < cases.size(); ++i)
    EXPECT_TRUE(Compare(stored[i], cases[i].second) == 0) << i;
  EXPECT_EQ(Manifests()[0].partitions[2].contains_nan, true);
  EXPECT_EQ(Manifests()[0].partitions[2].lower, std::nullopt);
}

TEST_F(TableTest, KeepsMetricsByModeAndReadsThemAfterPromotion) {
  Create(Plain({{"write.metadata.metrics.default", "truncate(2)"},
                {"write.metadata.metrics.column.ts", "counts"}}));
  DataFile file = File("a", -20);
  file.stats[2] = {.lower = "ééé", .upper = "ééé"};
  file.stats[3] = {.lower = int64_t{1}, .upper = int64_t{2}, .null_count = 3};
  file.stats[4] = {.lower = 0.0, .upper = -0.0, .nan_count = 1};
  Append({file});
  const Metrics metrics = Entries().at("a").metrics;
  EXPECT_EQ(metrics.at(2).lower, "éé");
  EXPECT_EQ(metrics.at(2).upper, "éê");
  EXPECT_EQ(metrics.at(3).lower, std::nullopt);
  EXPECT_EQ(metrics.at(3).nulls, 3);
  EXPECT_EQ(metrics.at(4).lower->back(), '\x80');
  EXPECT_EQ(metrics.at(4).upper->back(), '\0');

  Evolve(SetColumnType{{"id"}, Type::Of(TypeKind::kLong)});
  EXPECT_EQ(Files(Latest(), Where("id", Op::kIn, int64_t{-11})), "a");
  EXPECT_EQ(Files(Latest(), Where("id", Op::kIn, int64_t{-10})), "");

  EXPECT_EQ(TrustedStats({.nulls = 0}, {Type::Of(TypeKind::kDouble), true}).null_count,
            std::nullopt);
  EXPECT_FALSE(TrustedStats({.lower = std::string(16, 'a')}, {Type::Of(TypeKind::kUuid)}).lower);
  const StatsColumn binary{Type::Of(TypeKind::kBinary)};
  EXPECT_EQ(MetricsOf({.upper = "a\xff\xff"}, binary, {true, 2}).upper, "b");
  EXPECT_EQ(MetricsOf({.upper = "\xff\xff\xff"}, binary, {true, 2}).upper, std::nullopt);
}

TEST_F(TableTest, TravelsAndCarriesForwardWhatItDoesNotKnow) {
  int64_t now = 5000;
  context_.now_ms = [&] { return now; };
  table_ = Open(location_);
  Create(Plain());
  Append({File("a")});
  const int64_t first = *Latest()->state().version;
  Tamper([&](Json& document) {
    document["refs"]["audit"] = {{"snapshot-id", first}, {"type", "branch"}};
    document["refs"]["v1"] = {{"snapshot-id", first}, {"type", "tag"}};
    document["refs"]["main"]["max-snapshot-age-ms"] = 7;
    document["future"] = {1, 2};
  });
  now = 1000;
  Evolve(RenameColumn{{"id"}, "key"});
  Append({File("b")});
  EXPECT_EQ(Files(table_->Load(AsOfTimestamp{5000})), "a");
  EXPECT_EQ(Files(table_->Load(AsOfTimestamp{5001})), "a b");
  EXPECT_EQ(table_->Load("v1")->schema().fields[0].name, "id");
  EXPECT_EQ(table_->Load("audit")->schema().fields[0].name, "key");
  EXPECT_ERROR(table_->Load(AsOfTimestamp{4999}), errc::kVersionNotFound,
               "starts at 1970-01-01 00:00:05");
  EXPECT_ERROR(table_->Load("nope"), errc::kVersionNotFound, "audit, main, v1");
  EXPECT_EQ(Metadata()->document["future"], Json({1, 2}));
  EXPECT_EQ(Metadata()->document["refs"]["main"]["max-snapshot-age-ms"], 7);
}

TEST_F(TableTest, ListsCommitsAndSchemasEvenAfterMetadataExpires) {
  int64_t now = 0;
  context_.now_ms = [&] { return now; };
  table_ = Open(location_);
  Create(Plain());
  for (const char* name : {"key", "id", "other"}) {
    now += 1000;
    Append({File(name)});
    now += 1000;
    Evolve(RenameColumn{{Latest()->schema().fields[0].name}, name});
  }
  const std::vector<HistoryEntry> commits = table_->History(2);
  ASSERT_EQ(commits.size(), 2);
  EXPECT_EQ(commits[0].read_version, commits[1].version);
  EXPECT_EQ(commits[1].metrics.at("total-records"), "20");

  const auto schemas = [&] {
    std::string text;
    for (const SchemaVersion& each : table_->SchemaHistory()) {
      text += std::format("{}:{}@{} ", each.version, each.schema.fields[0].name,
                          each.timestamp_ms.value_or(-1));
    }
    return text;
  };
  EXPECT_EQ(schemas(), "0:id@0 1:key@2000 0:id@4000 2:other@6000 ");
  for (int i = 1; i < 7; ++i)
    std::filesystem::remove(std::format("{}/metadata/v{}.metadata.json", location_, i));
  EXPECT_EQ(schemas(), "0:id@1000 1:key@3000 2:other@-1 ");
}

TEST_F(TableTest, ALostRaceLeavesNothingAndAnAlterKeepsNewSnapshots) {
  Create(Plain());
  const SnapshotPtr stale = Latest();
  TableDefinition wanted = stale->definition();
  wanted.comment = "c";
  const Change alter{Operation::kAlter, stale, stale->Stage(wanted, StageMode::kAlter)};
  Append({File("a")});
  const auto before = context_.storage->ListNames(location_ + "/metadata");
  EXPECT_EQ(table_->TryCommit(stale, {.read = stale, .added = {File("b")}}).outcome,
            CommitAttempt::Outcome::kLostRace);
  EXPECT_EQ(context_.storage->ListNames(location_ + "/metadata"), before);

  // ALTER reads no manifest list.
  const std::string list = *Metadata()->CurrentSnapshot()->manifest_list;
  std::filesystem::rename(list, list + ".away");
  Commit(alter);
  std::filesystem::rename(list + ".away", list);
  EXPECT_EQ(Files(Latest()), "a");
  EXPECT_EQ(Latest()->definition().comment, "c");

  Alter([](TableDefinition& next) { next.partitioning.fields = {By(1)}; });
  Alter([](TableDefinition& next) { next.partitioning.fields = {}; });
  EXPECT_ERROR(Commit(alter), errc::kConcurrentModification, "definition");
}

TEST_F(TableTest, ReplaceKeepsHistoryAndIdsOfNamesakes) {
  Create(Plain({{"owner", "me"}}, {By(2)}));
  Append({File("a", 0, {"p"})});
  const SnapshotPtr read = Latest();
  const SnapshotPtr staged = read->Stage(
      {.schema = Schema::Numbered({Column("new", TypeKind::kInt), Column("id", TypeKind::kInt)})},
      StageMode::kReplace);
  DataFile file = File("b");
  file.spec_id = staged->definition().partitioning.id;
  Commit({.operation = Operation::kReplace,
          .read = read,
          .staged = staged,
          .added = {file},
          .removed = read->PlanFiles({})});
  EXPECT_EQ(Files(Latest()), "b");
  EXPECT_EQ(Files(table_->Load(*read->state().version)), "a");
  EXPECT_EQ(Latest()->schema().fields[0].id, 5);
  EXPECT_EQ(Latest()->schema().fields[1].id, 1);
  EXPECT_EQ(Latest()->definition().properties.at("owner"), "me");
  EXPECT_EQ(Summary().at("total-records"), "10");
  EXPECT_THAT(Latest()->ReachableFiles(Reach::kThisVersion), testing::SizeIs(4));
}

TEST_F(TableTest, ReachesEveryFileEvenBeyondTheMetadataLog) {
  Create(Plain({{"write.metadata.previous-versions-max", "1"},
                {"write.metadata.compression-codec", "gzip"}}));
  for (const char* name : {"a", "b", "c"}) Append({File(name)});
  Commit(Removal("a"));
  std::vector<std::string> expected = {File("a").path, File("b").path, File("c").path};
  for (const std::string& name : context_.storage->ListNames(location_ + "/metadata")) {
    expected.push_back(location_ + "/metadata/" + name);
  }
  EXPECT_EQ(Latest()->ReachableFiles(Reach::kAllVersions), expected);
  EXPECT_EQ(NameOf(Latest()->state().metadata_location), "v5.gz.metadata.json");

  Alter([](TableDefinition& next) {
    next.properties["write.metadata.delete-after-commit.enabled"] = "true";
  });
  EXPECT_FALSE(std::filesystem::exists(location_ + "/metadata/v4.gz.metadata.json"));
}

TEST_F(TableTest, ByPathOnlyTheHadoopLayoutInPlaceIsWritable) {
  Create(Plain());
  Append({File("a")});
  EXPECT_EQ(context_.storage->ReadAll(location_ + "/metadata/version-hint.text"), "2");
  EXPECT_ERROR(Open(Metadata()->file)->LoadLatest()->Rules(), errc::kReadOnly, "one version");
  std::filesystem::create_directory_symlink(location_, folder_ / "link");
  EXPECT_EQ(Open(folder_ / "link")->LoadLatest()->Rules().parquet.codec, "zstd");

  std::filesystem::copy(location_, folder_ / "copy", std::filesystem::copy_options::recursive);
  const SnapshotPtr copy = Open(folder_ / "copy")->LoadLatest();
  EXPECT_EQ(copy->PlanFiles({}).at(0).path, folder_ / "copy/data/a");
  EXPECT_EQ(copy->PlanFiles({}).at(0).recorded_path, File("a").path);
  EXPECT_ERROR(copy->Rules(), errc::kReadOnly, "copied or moved");

  const std::string metadata = location_ + "/metadata/";
  const std::string suffix = "-f79c3e09-677c-4bbd-a479-3f349cb785e7.metadata.json";
  std::filesystem::rename(metadata + "v2.metadata.json", metadata + "00001" + suffix);
  EXPECT_ERROR(Latest(), errc::kCorruptMetadata, "cannot tell");
  std::filesystem::rename(metadata + "v1.metadata.json", metadata + "00000" + suffix);
  EXPECT_EQ(Files(Latest()), "a");
  EXPECT_ERROR(Append({File("b")}), errc::kReadOnly, "catalog");

  std::filesystem::rename(metadata + "00001" + suffix, metadata + "last.metadata.json");
  EXPECT_ERROR(Latest(), errc::kCorruptMetadata, "last.metadata.json carries no version");
  std::filesystem::remove(metadata + "00000" + suffix);
  EXPECT_EQ(Files(Latest()), "a");
}

TEST_F(TableTest, DerivesMissingCountersAndTakesIdsOfAllBits) {
  Create(Plain({{"format-version", "3"}}));
  Append({File("a")});
  Tamper([](Json& document) {
    document.erase("next-row-id");
    document.erase("last-sequence-number");
    document["current-snapshot-id"] = document["snapshots"][0]["snapshot-id"] = UINT64_MAX - 1;
    document["refs"]["main"]["snapshot-id"] = UINT64_MAX - 1;
  });
  EXPECT_EQ(Latest()->state().version, -2);
  Append({File("b")});
  EXPECT_EQ(Entries().at("b").first_row_id, 10);
  EXPECT_EQ(Entries().at("b").data_sequence_number, 2);
}

TEST_F(TableTest, FindsMovedFilesHoweverTheirStoreIsSpelled) {
  Create(Plain());
  const auto resolve = [&](const char* location, const std::string& file) {
    Tamper([&](Json& document) { document["location"] = location; });
    return Metadata()->TryResolve(file);
  };
  EXPECT_EQ(resolve("s3://bucket/t/", "s3a://bucket/t/a"), location_ + "/a");
  EXPECT_EQ(resolve("/w/t", "hdfs://server:8020/w/t/a"), location_ + "/a");
  EXPECT_EQ(resolve("hdfs://server:8020/w/t", "/w/t/a"), location_ + "/a");
  EXPECT_EQ(resolve("s3://bucket/t", "s3://other/t/a"), std::nullopt);
  EXPECT_EQ(resolve("s3://bucket/t", "s3://bucket/t2/a"), std::nullopt);
}

TEST_F(TableTest, RefusesDamagedAndUnsupportedMetadata) {
  Create(Plain());
  Append({File("a")});
  const std::string manifest = Manifests()[0].path;
  const std::string bytes = context_.storage->ReadAll(manifest);
  context_.storage->Replace(manifest, bytes.substr(0, bytes.size() - 1));
  EXPECT_ERROR(Files(Latest()), errc::kCorruptFile, manifest);
  context_.storage->Replace(manifest,
                            bytes.substr(0, bytes.find(bytes.substr(bytes.size() - 16)) + 16));
  EXPECT_ERROR(Files(Latest()), errc::kCorruptMetadata, "fewer entries");

  const MetadataPtr good = Metadata();
  const auto load_with = [&](const std::string& pointer, const Json& value) {
    Json document = ParseJson(SerializeMetadata(*good, ""));
    document[Json::json_pointer(pointer)] = value;
    context_.storage->Replace(good->file, document.dump());
    return Latest();
  };
  EXPECT_ERROR(load_with("/format-version", 4), errc::kUnsupportedTableFeature, "version 4");
  EXPECT_ERROR(load_with("/schemas/0/fields/0/type", "geometry"), errc::kUnsupportedTableFeature,
               "geometry");
  EXPECT_ERROR(load_with("/schemas/0/fields/0/id", 2), errc::kCorruptMetadata, "two fields");
  EXPECT_ERROR(load_with("/current-snapshot-id", 1), errc::kCorruptMetadata, "main branch");
  EXPECT_ERROR(load_with("/snapshots/0/snapshot-id", 1.5), errc::kCorruptMetadata, "integer");
  for (const char* counter : {"/last-sequence-number", "/snapshots/0/timestamp-ms"}) {
    EXPECT_ERROR(load_with(counter, INT64_MAX), errc::kCorruptMetadata, "out of range");
  }
  EXPECT_ERROR(load_with("/schemas/0/schema-id", INT32_MAX), errc::kCorruptMetadata,
               "out of range");
  EXPECT_ERROR(load_with("/properties/encryption.key-id", "k"), errc::kUnsupportedTableFeature,
               "encrypted");
  context_.storage->Replace(good->file, std::string(100'000, '['));
  EXPECT_ERROR(Latest(), errc::kCorruptMetadata, "deeply");
}

}  // namespace
}  // namespace sandur::iceberg
