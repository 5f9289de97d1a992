#include "table/deletion_vector.h"
#include "unit/delta/fixture.h"

namespace sandur::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;
using ::testing::SizeIs;

const Properties kVectors = {{"delta.enableDeletionVectors", "true"}};
const Properties kFeed = {{"delta.enableChangeDataFeed", "true"}};

class RowChangesTest : public DeltaTest {
 protected:
  // Hides the same rows of every file.
  Change Thin(const Positions& hidden) const {
    Change change{.operation = Operation::kDelete, .read = Latest()};
    for (const DataFile& file : Latest()->PlanFiles({})) {
      change.thinned.push_back({file, std::make_shared<Positions>(hidden)});
    }
    return change;
  }

  void RemoveAll() {
    Commit({.operation = Operation::kDelete, .removed = Latest()->PlanFiles({})});
  }

  Positions Hidden(const DataFile& file) const {
    return file.deletes.empty() ? Positions()
                                : ReadDeletionVector(*context_.storage, file.deletes.at(0));
  }

  size_t CountVectorFiles() const {
    return std::ranges::count_if(context_.storage->ListNames(folder_.path()),
                                 [](const std::string& name) { return name.ends_with(".bin"); });
  }

  // Like "3 +1 -1 0": the version, and how many files were added, removed and are change files.
  std::vector<std::string> Changes(const AsOf& first, const std::optional<AsOf>& last = {}) const {
    std::vector<std::string> lines;
    for (const CommitChanges& commit : table_->Changes(first, last)) {
      lines.push_back(Format("{} +{} -{} {}", commit.version, commit.added.size(),
                             commit.removed.size(), commit.change_files.size()));
    }
    return lines;
  }
};

TEST_F(RowChangesTest, MergesOnReadOnlyWhereVectorsAreSwitchedOn) {
  Create(Define(IdAndName(), {{"delta.feature.deletionVectors", "supported"}}));
  EXPECT_FALSE(Latest()->Rules().merge_on_read.deletes);
  Alter(kVectors);
  const auto [deletes, updates, merges] = Latest()->Rules().merge_on_read;
  EXPECT_TRUE(deletes && updates && merges);
}

TEST_F(RowChangesTest, VectorsReplaceEachOtherAndRowsKeepTheirIds) {
  Create(Define(IdAndName(), {{"delta.enableDeletionVectors", "true"},
                              {"delta.enableRowTracking", "true"},
                              {"delta.checkpointInterval", "4"}}));
  Append();
  Append();
  Commit(Thin({1}));
  Commit(Thin({1, 7}));
  EXPECT_EQ(CountVectorFiles(), 2);
  EXPECT_EQ(Actions(4, "remove").at(1)["deletionVector"],
            Actions(3, "add").at(1)["deletionVector"]);
  EXPECT_EQ(Actions(4, "add").at(0)["deletionVector"]["sizeInBytes"], 36);
  EXPECT_EQ(Checksum(4)["numFiles"], 2);
  const HistoryEntry entry = table_->History(1).at(0);
  EXPECT_EQ(entry.is_blind_append, false);
  EXPECT_EQ(entry.metrics.at("numDeletionVectorsUpdated"), "2");
  EXPECT_EQ(entry.metrics.at("numRemovedFiles"), "0");

  for (int64_t version = 0; version < 4; ++version) context_.storage->Remove(LogFile(version));
  const std::vector<DataFile> files = Reopen()->PlanFiles({});
  ASSERT_THAT(files, SizeIs(2));
  for (int64_t i = 0; const DataFile& file : files) {
    EXPECT_EQ(Hidden(file), (Positions{1, 7}));
    EXPECT_EQ(file.first_row_id, 10 * i);
    EXPECT_EQ(file.row_version, ++i);
  }
}

TEST_F(RowChangesTest, LargeVectorsGetFilesOfTheirOwn) {
  Create(Define(IdAndName(), kVectors));
  for (int i = 0; i < 3; ++i) Append();
  Positions scattered;
  for (uint64_t i = 0; i < 80'000; ++i) scattered.add(i << 16U);
  Commit(Thin(scattered));
  EXPECT_EQ(CountVectorFiles(), 2);
  for (const DataFile& file : Reopen()->PlanFiles({})) EXPECT_TRUE(Hidden(file) == scattered);
}

TEST_F(RowChangesTest, ThinningWidensStatisticsWithoutRespellingThem) {
  Create(Define(IdAndName(), kVectors));
  const std::string bounds = R"("minValues":{"d":0.12345678901234567890123,"tightBounds":true},)"
                             R"("maxValues":{"s":"\",}\\"},)";
  const std::string stats = R"({"tightBounds":true, )" + bounds + R"("numRecords":10})";
  WriteLog(1, {Json{{"add", {{"path", "a"}, {"size", 1}, {"stats", stats}}}}.dump()});
  Commit(Thin({0}));
  EXPECT_EQ(Actions(2, "add").at(0)["stats"],
            R"({"numRecords":10,)" + bounds + R"("tightBounds":false})");
}

TEST_F(RowChangesTest, ALostAttemptLeavesNoVector) {
  Create(Define(IdAndName(), kVectors));
  Append();
  const Change loser = Thin({2});
  Commit(Thin({1}));
  EXPECT_EQ(table_->TryCommit(loser.read, loser).outcome, CommitAttempt::Outcome::kLostRace);
  // Committing it now would bring the winner's row back.
  EXPECT_ERROR(table_->TryCommit(Latest(), loser), errc::kConcurrentModification, "changed");
  EXPECT_EQ(CountVectorFiles(), 1);
}

TEST_F(RowChangesTest, RemembersEachJobsLastWrite) {
  Create(Define(IdAndName(), {{"delta.checkpointInterval", "3"}}));
  const Change rival{.read = Latest(), .app_transaction = AppTransaction{"a", 1}};
  Commit({.app_transaction = AppTransaction{"b", 5}});
  table_->Validate(*Latest(), rival);
  Commit({.app_transaction = AppTransaction{"a", 1}});
  EXPECT_ERROR(table_->Validate(*Latest(), rival), errc::kConcurrentModification, "'a'");
  Commit({.app_transaction = AppTransaction{"a", 2}});
  EXPECT_THAT(Checksum(3)["setTransactions"], SizeIs(2));

  context_.storage->Remove(LogFile(3, "crc"));
  for (int64_t version = 0; version < 3; ++version) context_.storage->Remove(LogFile(version));
  EXPECT_EQ(Reopen()->AppVersion("a"), 2);
  EXPECT_EQ(Reopen()->AppVersion("b"), 5);
  EXPECT_EQ(Reopen()->AppVersion("c"), std::nullopt);

  Alter({{"delta.setTransactionRetentionDuration", "interval 1 hour"}});
  EXPECT_EQ(Reopen()->AppVersion("a"), 2);
  now_ms_ += 3'600'000;
  EXPECT_EQ(Reopen()->AppVersion("a"), std::nullopt);
}

TEST_F(RowChangesTest, ListsOnlyFilesThatChangeRows) {
  Create(Define(IdAndName(), kVectors));
  Alter(kFeed);
  Append();
  Commit(Thin({3}));
  Commit(
      {.operation = Operation::kRewrite, .added = {NewFile()}, .removed = Latest()->PlanFiles({})});
  Commit({.operation = Operation::kUpdate, .added = {NewFile()}, .change_files = {NewFile()}});
  Commit(
      {.operation = Operation::kMerge, .added = {NewFile()}, .removed = Latest()->PlanFiles({})});
  EXPECT_THAT(Changes(1), ElementsAre("1 +0 -0 0", "2 +1 -0 0", "3 +1 -1 0", "4 +0 -0 0",
                                      "5 +0 -0 1", "6 +0 -0 0"));
  const CommitChanges thinned = table_->Changes(3, 3).at(0);
  EXPECT_EQ(Hidden(thinned.removed.at(0)), Positions());
  EXPECT_EQ(Hidden(thinned.added.at(0)), Positions{3});

  EXPECT_ERROR(Changes(7), errc::kVersionNotFound, "no version 7");
  EXPECT_ERROR(Changes(3, 2), errc::kVersionNotFound, "after its end");
  EXPECT_ERROR(Changes(0), errc::kChangesNotRecorded, "version 0");
  Alter({{"delta.enableChangeDataFeed", "false"}});
  Alter(kFeed);
  EXPECT_ERROR(Changes(2), errc::kChangesNotRecorded, "version 7");
}

TEST_F(RowChangesTest, ARangeOfTimesHoldsTheCommitsWithinIt) {
  now_ms_ = 100;
  Create(Define(IdAndName(), {{"delta.enableChangeDataFeed", "true"},
                              {"delta.enableInCommitTimestamps", "true"}}));
  for (now_ms_ = 200; now_ms_ <= 300; now_ms_ += 100) Append();
  EXPECT_THAT(Changes(AsOfTimestamp{0}), SizeIs(3));
  EXPECT_THAT(Changes(AsOfTimestamp{101}, AsOfTimestamp{299}), ElementsAre("1 +1 -0 0"));
  EXPECT_THAT(Changes(AsOfTimestamp{200}, AsOfTimestamp{200}), ElementsAre("1 +1 -0 0"));
  EXPECT_THAT(Changes(AsOfTimestamp{201}, AsOfTimestamp{299}), IsEmpty());
  EXPECT_ERROR(Changes(AsOfTimestamp{301}), errc::kVersionNotFound, "its commits are from");
}

TEST_F(RowChangesTest, ABareRemoveGetsItsPartitionFromTheAdd) {
  Create(Define(IdAndName(), kFeed, {"name"}));
  Append({}, {Value("x")});
  WriteLog(2, {Json{{"remove", {{"path", Paths(Latest()).at(0)}, {"dataChange", true}}}}.dump()});
  const DataFile removed = table_->Changes(2, 2).at(0).removed.at(0);
  EXPECT_EQ(removed.partition, Partition{Value("x")});
  EXPECT_EQ(removed.size_bytes, 100);
}

TEST_F(RowChangesTest, ReadsChangesAcrossRenamesButNotRewrites) {
  Create(Define({Column("id", TypeKind::kInt), Column("a", TypeKind::kInt),
                 Column("name", TypeKind::kString)},
                kFeed, {"name"}));
  Append({}, {Value("x")});
  Alter({{"delta.columnMapping.mode", "name"}});
  Alter({}, {RenameColumn{{"name"}, "label"}, DropColumn{{"a"}}});
  RemoveAll();
  const std::vector<CommitChanges> commits = table_->Changes(1, {});
  EXPECT_THAT(NamesOf(commits.at(0).snapshot->schema().fields), ElementsAre("id", "label"));
  EXPECT_EQ(commits.at(0).added.at(0).partition, Partition{Value("x")});

  Commit({.operation = Operation::kReplace,
          .staged = Latest()->Stage(Define({Column("id", TypeKind::kString)}, kFeed),
                                    StageMode::kReplace)});
  EXPECT_ERROR(Changes(1), errc::kChangesNotRecorded, "schema of version 5");
  EXPECT_THAT(Changes(1, 4), SizeIs(4));
  EXPECT_THAT(Changes(5), SizeIs(1));
}

}  // namespace
}  // namespace sandur::delta
