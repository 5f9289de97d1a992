#include <cmath>

#include "core/value_text.h"
#include "unit/delta/fixture.h"

namespace sandur::delta {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::Not;
using Op = Predicate::Op;

class LogTest : public DeltaTest {
 protected:
  static std::string Add(const std::string& path, Json more = Json::object()) {
    more["path"] = path;
    more["size"] = 1;
    return Json{{"add", more}}.dump();
  }

  static std::string Remove(const std::string& path, Json more = Json::object()) {
    more["path"] = path;
    return Json{{"remove", more}}.dump();
  }

  bool Keeps(const std::string& column, Op op, const std::string& value) const {
    const Field& field = Latest()->schema().Resolve({column});
    return !Paths(Latest(), Predicate::Test(op, field, {*ParseValue(value, field.type)})).empty();
  }
};

TEST_F(LogTest, CommitsFilesWithTheirChecksum) {
  EXPECT_EQ(Latest(), nullptr);
  Create(Define(IdAndName()));
  Append();
  Append();
  const std::vector<DataFile> files = Latest()->PlanFiles({});
  Commit({.operation = Operation::kDelete, .removed = {files[0]}, .counts = {.rows_deleted = 10}});

  EXPECT_THAT(Paths(Latest()), ElementsAre(files[1].recorded_path));
  EXPECT_EQ(Paths(Reopen()), Paths(Latest()));
  EXPECT_EQ(Paths(table_->Load(int64_t{2})).size(), 2);
  const Json info = Actions(3, "commitInfo").at(0);
  EXPECT_EQ(info["operation"], "DELETE");
  EXPECT_EQ(info["operationMetrics"]["numDeletedRows"], "10");
  EXPECT_EQ(info["isBlindAppend"], false);
  EXPECT_EQ(Checksum(3)["numFiles"], 1);
  EXPECT_EQ(Checksum(3)["tableSizeBytes"], 100);
  EXPECT_EQ(Checksum(3)["txnId"], info["txnId"]);
  EXPECT_EQ(Checksum(3)["metadata"], Actions(0, "metaData").at(0));
  EXPECT_THAT(Latest()->ReachableFiles(Reach::kThisVersion), Not(Contains(files[0].path)));
  EXPECT_THAT(Latest()->ReachableFiles(Reach::kAllVersions), Contains(files[0].path));
  EXPECT_ERROR(table_->Load(int64_t{4}), errc::kVersionNotFound, "versions 0 to 3");
  EXPECT_ERROR(table_->Load(std::string("main")), errc::kVersionNotFound, "no branches");
}

TEST_F(LogTest, DetectsRacesAndConflicts) {
  Create(Define(IdAndName()));
  Append();
  const SnapshotPtr read = Latest();
  const Change change{
      .operation = Operation::kDelete, .read = read, .removed = read->PlanFiles({})};
  Commit(change);
  EXPECT_EQ(table_->TryCommit(read, change).outcome, CommitAttempt::Outcome::kLostRace);
  table_->Validate(*Latest(), change);
  EXPECT_ERROR(table_->TryCommit(Latest(), change), errc::kConcurrentModification, "removed");
  Alter({{"owner", "me"}});
  EXPECT_ERROR(table_->Validate(*Latest(), change), errc::kConcurrentModification, "metadata");
  Alter({{"delta.minWriterVersion", "3"}});
  EXPECT_ERROR(table_->Validate(*Latest(), change), errc::kConcurrentModification, "protocol");
}

TEST_F(LogTest, NoticesThatTheTableWasMadeAgain) {
  Create(Define(IdAndName()));
  const std::string old_id = Latest()->state().id;
  std::filesystem::remove_all(folder_ / "_delta_log");
  const auto other = OpenTable(context_, folder_.path());
  other->TryCommit(nullptr, {.operation = Operation::kCreate,
                             .staged = other->StageCreate(Define(IdAndName()))});
  EXPECT_NE(Latest()->state().id, old_id);
}

TEST_F(LogTest, CheckpointsHoldTheWholeStateAndDamageFallsBackToTheLog) {
  Create(Define(IdAndName(),
                {{"delta.checkpointInterval", "3"},
                 {"delta.checkpointPolicy", "v2"},
                 {"delta.enableRowTracking", "true"}},
                {"name"}));
  Append({}, {Value()});
  Append({}, {Value("x")});
  Append({}, {Value("y")});
  const std::vector<std::string> paths = Paths(Latest());
  const std::string checkpoint = LogFile(3, "checkpoint.parquet");
  const std::string bytes = context_.storage->ReadAll(checkpoint);
  EXPECT_EQ(
      Json::parse(context_.storage->ReadAll(folder_ / "_delta_log/_last_checkpoint"))["version"],
      3);

  context_.storage->Replace(checkpoint, bytes.substr(0, bytes.size() / 2));
  EXPECT_EQ(Paths(Reopen()), paths);
  EXPECT_THAT(notices_, HasSubstr("damaged checkpoint"));
  for (int version = 0; version < 3; ++version) context_.storage->Remove(LogFile(version));
  EXPECT_ERROR(Paths(Reopen()), errc::kCorruptMetadata, "checkpoint cannot be read");

  context_.storage->Replace(checkpoint, bytes);
  context_.storage->Remove(LogFile(3, "crc"));
  table_ = OpenTable(context_, folder_.path());
  EXPECT_EQ(Paths(Latest()), paths);
  EXPECT_TRUE(IsNull(Latest()->PlanFiles({})[0].partition[0]));
  EXPECT_THAT(Latest()->ReachableFiles(Reach::kAllVersions),
              Contains(Latest()->PlanFiles({})[0].path));
  EXPECT_TRUE(Latest()->Rules().preserves_row_ids);
  Commit({.operation = Operation::kOverwrite,
          .added = {NewFile({}, {Value("z")})},
          .removed = {Latest()->PlanFiles({})[1]}});
  EXPECT_EQ(Actions(4, "add").at(0)["baseRowId"], 30);
  EXPECT_EQ(Actions(4, "remove").at(0)["baseRowId"], 10);
  EXPECT_EQ(Actions(4, "domainMetadata").at(0)["configuration"], R"({"rowIdHighWaterMark":39})");
  EXPECT_EQ(Checksum(4)["numFiles"], 3);
  EXPECT_ERROR(table_->Load(int64_t{1}), errc::kVersionNotFound, "versions 3 to 4");
}

TEST_F(LogTest, RefusesADamagedLog) {
  Create(Define(IdAndName()));
  Append();
  Append();
  const std::string commit = context_.storage->ReadAll(LogFile(1));
  context_.storage->Replace(LogFile(1), commit.substr(0, commit.size() - 20));
  EXPECT_ERROR(Paths(Reopen()), errc::kCorruptMetadata, "1.json is damaged");
  context_.storage->Replace(LogFile(1), commit.substr(0, commit.find('\n') + 1));
  EXPECT_ERROR(Paths(Reopen()), errc::kCorruptMetadata, "checksum says 2 files");
  context_.storage->Replace(LogFile(1), std::string(100'000, '['));
  EXPECT_ERROR(Paths(Reopen()), errc::kCorruptMetadata, "nested too deeply");
  context_.storage->Remove(LogFile(1));
  EXPECT_ERROR(Reopen(), errc::kCorruptMetadata, "version 1 is missing");

  context_.storage->WriteAll(LogFile(1, Format("{:020}.compacted.json", 2)),
                             commit + context_.storage->ReadAll(LogFile(2)));
  EXPECT_EQ(Paths(Reopen()).size(), 2);
}

TEST_F(LogTest, AltersWithoutReadingTheListOfFiles) {
  Create(Define(IdAndName()));
  Append();
  Append();
  context_.storage->Replace(LogFile(1), "unreadable");
  table_ = OpenTable(context_, folder_.path());
  Alter({}, {AddColumn{{}, Column("more", TypeKind::kLong)}});
  EXPECT_EQ(Checksum(3)["numFiles"], 2);
}

TEST_F(LogTest, RefusesUnknownFeaturesByName) {
  Create(Define(IdAndName()));
  WriteLog(1,
           {R"({"protocol":{"minReaderVersion":1,"minWriterVersion":7,"writerFeatures":["odd"]}})",
            R"({"futureAction":{}})"});
  EXPECT_THAT(Paths(Latest()), IsEmpty());
  EXPECT_ERROR(Latest()->Rules(), errc::kUnsupportedTableFeature, "writer feature `odd`");
  EXPECT_ERROR(Stage({{"a", "b"}}), errc::kUnsupportedTableFeature, "writer feature `odd`");
  WriteLog(
      2, {R"({"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["odd"]}})"});
  EXPECT_ERROR(Latest(), errc::kUnsupportedTableFeature, "reader feature `odd`");
}

TEST_F(LogTest, KeysFilesByPathAndDeletionVector) {
  Create(Define(IdAndName(), {{"delta.enableDeletionVectors", "true"}}));
  const Json stored = Json::parse(R"({"deletionVector":{"storageType":"u","offset":4,
      "pathOrInlineDv":"ab^-aqEH.-t@S}K{vb[*k^","sizeInBytes":40,"cardinality":6}})");
  const Json inlined = Json::parse(R"({"deletionVector":{"storageType":"i",
      "pathOrInlineDv":"HelloWorld","sizeInBytes":7,"cardinality":1}})");
  WriteLog(1, {Add("a%20b+c"), Add("d", inlined)});
  WriteLog(2, {Add("a%20b+c", stored), Remove("a b+c"), Remove("d")});

  const std::vector<DataFile> files = Latest()->PlanFiles({});
  ASSERT_EQ(files.size(), 2);
  EXPECT_EQ(files[0].deletes.at(0).inline_bytes, "\x86\x4F\xD2\x6F\xB5\x59\xF7");
  EXPECT_EQ(files[1].path, folder_ / "a b+c");
  EXPECT_EQ(files[1].deletes.at(0).path,
            folder_ / "ab/deletion_vector_d2c639aa-8816-431a-aaf6-d3fe2512ff61.bin");
  EXPECT_EQ(files[1].deletes.at(0).offset, 4);
  Commit({.operation = Operation::kDelete, .removed = {files[1]}});
  EXPECT_EQ(Actions(3, "remove").at(0)["deletionVector"], stored["deletionVector"]);
  EXPECT_THAT(Paths(Reopen()), ElementsAre("d"));
}

TEST_F(LogTest, RecordsPartitionValuesAsText) {
  Create(Define({Column("id", TypeKind::kInt),
                 Column("s", TypeKind::kString),
                 {"d", Type::Decimal(8, 3)},
                 Column("t", TypeKind::kTimestamp)},
                {}, {"s", "d", "t"}));
  const Partition partition = {Value("../a:b"), Value(Int128{2500}), Value(int64_t{-1})};
  Append({}, partition);
  const Json add = Actions(1, "add").at(0);
  EXPECT_EQ(add["partitionValues"],
            Json::parse(R"({"s":"../a:b","d":"2.500","t":"1969-12-31T23:59:59.999999Z"})"));
  EXPECT_THAT(add["path"].get<std::string>(), HasSubstr("s=..%252Fa%253Ab/d=2.500/"));
  EXPECT_TRUE(Reopen()->PlanFiles({}).at(0).partition == partition);
  EXPECT_FALSE(Keeps("s", Op::kIn, "other"));
  EXPECT_ERROR(NewFile({}, {Value("\xff"), Value(), Value()}), errc::kIncompatibleDataForTable,
               "UTF-8");
}

TEST_F(LogTest, WritesStatisticsThatNoReaderCanMisread) {
  Create(Define(
      {Column("s", TypeKind::kString),
       Column("nan", TypeKind::kDouble),
       Column("inf", TypeKind::kDouble),
       {"d", Type::Decimal(30, 12)},
       Column("t", TypeKind::kTimestamp),
       Column("late", TypeKind::kInt)},
      {{"delta.dataSkippingNumIndexedCols", "5"}, {"delta.dataSkippingStringPrefixLength", "2"}}));
  Append({{1, {.lower = "abc", .upper = "xyz", .null_count = 3}},
          {2, {.lower = 1.0, .upper = 2.0, .nan_count = 1}},
          {3, {.lower = 1.5, .upper = HUGE_VAL, .nan_count = 0}},
          {4, {.lower = Int128{0}, .upper = Int128{987654321987654321}}},
          {5, {.lower = int64_t{-1}, .upper = int64_t{1}}},
          {6, ColumnStats::Constant(int64_t{1}, 10)}});
  EXPECT_EQ(Actions(1, "add").at(0)["stats"],
            R"({"numRecords":10,"minValues":{"s":"ab","inf":1.5,"d":0.000000000000,)"
            R"("t":"1969-12-31T23:59:59.999Z"},"maxValues":{"s":"xz","d":987654.321987654321,)"
            R"("t":"1970-01-01T00:00:00.001Z"},"nullCount":{"s":3}})");
}

TEST_F(LogTest, PrunesExactlyAndConservatively) {
  Create(Define({Column("n", TypeKind::kLong), Column("t", TypeKind::kTimestamp),
                 Column("f", TypeKind::kFloat), Column("s", TypeKind::kString)},
                {{"delta.enableTypeWidening", "true"}}));
  const std::string cut(32, 'a');
  const std::string bounds =
      R"({"n":9007199254740993,"t":"2024-01-01T00:00:00.123Z","f":0.1,"s":")" + cut + "\"}";
  WriteLog(1, {Add("a", {{"stats", R"({"numRecords":2,"minValues":)" + bounds + R"(,"maxValues":)" +
                                       bounds + "}"}})});
  EXPECT_TRUE(Keeps("n", Op::kIn, "9007199254740993"));
  EXPECT_FALSE(Keeps("n", Op::kIn, "9007199254740992"));
  EXPECT_TRUE(Keeps("t", Op::kIn, "2024-01-01 00:00:00.123999"));
  EXPECT_FALSE(Keeps("t", Op::kIn, "2024-01-01 00:00:00.124"));
  EXPECT_TRUE(Keeps("s", Op::kIn, cut + "z"));
  EXPECT_FALSE(Keeps("s", Op::kIn, "b"));
  EXPECT_TRUE(Keeps("f", Op::kGreater, "5"));  // There may be a NaN.
  Alter({}, {SetColumnType{{"f"}, Type::Of(TypeKind::kDouble)}});
  EXPECT_TRUE(Keeps("f", Op::kIn, "0.10000000149011612"));
  EXPECT_FALSE(Keeps("f", Op::kIn, "0.2"));
}

TEST_F(LogTest, DistrustsTheTieBreakerOfOlderSpark) {
  Create(Define(IdAndName()));
  WriteLog(1, {Add("a", {{"stats", R"({"numRecords":1,"maxValues":{"name":"ab?\ufffd"}})"}})});
  EXPECT_TRUE(Keeps("name", Op::kIn, "ab\U0001F600"));
  EXPECT_FALSE(Keeps("name", Op::kIn, "ac"));
}

TEST_F(LogTest, NumbersExistingRowsWhenTrackingBegins) {
  const Properties tracking = {{"delta.enableRowTracking", "true"}};
  Create(Define(IdAndName()));
  Append();
  Append();
  WriteLog(3, {Add("uncounted")});
  EXPECT_ERROR(Alter(tracking), errc::kPathNotFound, "uncounted");
  WriteLog(4, {Remove("uncounted")});
  Alter({{"delta.feature.rowTracking", "supported"}});
  Append();
  EXPECT_FALSE(Latest()->Rules().preserves_row_ids);
  Alter(tracking);
  Append();

  std::map<int64_t, int64_t> versions;
  for (const DataFile& file : Reopen()->PlanFiles({}))
    versions[file.first_row_id.value()] = file.row_version.value();
  EXPECT_EQ(versions, (std::map<int64_t, int64_t>{{0, 6}, {10, 7}, {20, 7}, {30, 8}}));
  EXPECT_EQ(Actions(7, "add").at(0)["dataChange"], false);
  const std::string hidden = Latest()->Rules().lineage.value().row_id.name;
  EXPECT_ERROR(Stage({}, {AddColumn{{}, Column(hidden, TypeKind::kLong)}}), errc::kInvalidName,
               "row tracking");
}

TEST_F(LogTest, TravelsByInCommitTimestamps) {
  Create(Define(IdAndName()));
  const int64_t created = Latest()->state().modified_ms;
  now_ms_ = 1000;  // A clock that is far behind.
  Alter({{"delta.enableInCommitTimestamps", "true"}});
  now_ms_ = created + 50;
  Append();
  Append();
  EXPECT_EQ(Latest()->definition().properties.at("delta.inCommitTimestampEnablementVersion"), "1");
  EXPECT_EQ(Actions(1, "commitInfo").at(0)["inCommitTimestamp"], created + 1);
  EXPECT_EQ(Checksum(3)["inCommitTimestampOpt"], created + 51);
  const auto version_at = [&](int64_t ms) {
    return table_->Load(AsOfTimestamp{ms})->state().version;
  };
  EXPECT_EQ(version_at(created), 0);
  EXPECT_EQ(version_at(created + 49), 1);
  EXPECT_EQ(version_at(created + 50), 2);
  EXPECT_EQ(version_at(created + 51), 3);
  EXPECT_ERROR(version_at(created - 1), errc::kVersionNotFound, "its commits are from");
  EXPECT_ERROR(version_at(created + 52), errc::kVersionNotFound, "its commits are from");
}

TEST_F(LogTest, CommitsChangeFiles) {
  Create(Define(IdAndName(), {{"delta.enableChangeDataFeed", "true"}}, {"name"}));
  EXPECT_TRUE(Latest()->Rules().records_changes);
  DataFile changes = NewFile({}, {Value("x")});
  changes.path = Latest()->NewChangePath(changes.partition);
  Commit({.operation = Operation::kUpdate, .change_files = {changes}});
  EXPECT_THAT(Actions(1, "cdc").at(0)["path"].get<std::string>(),
              HasSubstr("_change_data/name=x/cdc-"));
  EXPECT_EQ(Actions(1, "cdc").at(0)["dataChange"], false);
  EXPECT_THAT(Paths(Latest()), IsEmpty());
}

}  // namespace
}  // namespace sandur::delta
