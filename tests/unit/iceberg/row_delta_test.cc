#include "fixture.h"
#include "table/deletion_vector.h"

namespace sandur::iceberg {
namespace {

using testing::IsSupersetOf;

class RowDeltaTest : public IcebergTest {
 protected:
  Change Thinning(const std::map<std::string, std::vector<uint32_t>>& hidden) const {
    Change change{.operation = Operation::kDelete, .read = Latest()};
    for (const auto& [name, rows] : hidden) {
      change.thinned.push_back({Removal(name).removed.at(0),
                                std::make_shared<const Positions>(rows.size(), rows.data())});
    }
    return change;
  }
  std::vector<DeleteSource> DeletesOf(const std::string& name) const {
    return Removal(name).removed.at(0).deletes;
  }
  size_t CountFiles() const {
    const std::filesystem::recursive_directory_iterator entries(location_);
    return std::ranges::count_if(entries,
                                 [](const auto& entry) { return entry.is_regular_file(); });
  }
  void ExpireAllButCurrent() {
    Tamper([](Json& document) {
      for (const char* key : {"snapshots", "snapshot-log"}) {
        document[key] = Json::array({document[key].back()});
      }
    });
  }
};

class MergeOnReadTest : public RowDeltaTest, public testing::WithParamInterface<int> {
 protected:
  void SetUp() override {
    Create(Plain({{"format-version", std::to_string(GetParam())}}, {By(2)}));
    Append({File("a", 0, {"p"}), File("b", 10, {"q"})});
  }
};
INSTANTIATE_TEST_SUITE_P(Iceberg, MergeOnReadTest, testing::Values(2, 3));

TEST_P(MergeOnReadTest, NewDeletesReplaceAFilesOwnAndLeaveWithIt) {
  const std::string kind = GetParam() == 2 ? "position-delete-files" : "dvs";
  Alter([](TableDefinition& wanted) { wanted.partitioning.fields = {By(1, "bucket[2]")}; });
  Commit(Thinning({{"a", {1}}, {"b", {2, 3}}}));
  EXPECT_THAT(Summary(), IsSupersetOf(Properties{{"operation", "delete"},
                                                 {"added-" + kind, "2"},
                                                 {"changed-partition-count", "2"},
                                                 {"total-position-deletes", "3"}}));
  const std::vector<DeleteSource> of_b = DeletesOf("b");

  Change update = Thinning({{"a", {1, 5}}});
  update.added = {File("c", 0, {int64_t{0}})};
  Commit(update);
  EXPECT_THAT(Summary(), IsSupersetOf(Properties{{"operation", "overwrite"},
                                                 {"removed-" + kind, "1"},
                                                 {"total-delete-files", "2"},
                                                 {"total-position-deletes", "4"},
                                                 {"total-records", "30"}}));
  ASSERT_EQ(DeletesOf("a").size(), 1);
  EXPECT_EQ(DeletesOf("b"), of_b);
  const ManifestEntry entry = Entries().at(NameOf(DeletesOf("a")[0].path));
  EXPECT_EQ(entry.spec_id, 0);
  EXPECT_EQ(entry.partition, Partition{"p"});
  EXPECT_EQ(entry.size_bytes, std::filesystem::file_size(entry.path));

  Commit(Removal("a"));
  EXPECT_THAT(Summary(), IsSupersetOf(Properties{{"total-delete-files", "1"},
                                                 {"total-position-deletes", "2"}}));
}

TEST_P(MergeOnReadTest, ConflictsOnlyOverTheSameFile) {
  const Change same = Thinning({{"a", {2}}});
  const Change other = Thinning({{"b", {2}}});
  const Change removal = Removal("a");
  Commit(Thinning({{"a", {1}}}));
  EXPECT_ERROR(Commit(same), errc::kConcurrentModification, "data/a");
  EXPECT_ERROR(Commit(removal), errc::kConcurrentModification, "data/a");
  Commit(other);
  const Change late = Thinning({{"b", {2, 3}}});
  Commit(Removal("b"));
  EXPECT_ERROR(Commit(late), errc::kConcurrentModification, "data/b");
}

TEST_P(MergeOnReadTest, ALostRaceLeavesNoDeleteFile) {
  const Change change = Thinning({{"a", {1}}, {"b", {1}}});
  Append({File("c", 0, {"p"})});
  const size_t before = CountFiles();
  EXPECT_EQ(table_->TryCommit(change.read, change).outcome, CommitAttempt::Outcome::kLostRace);
  EXPECT_EQ(CountFiles(), before);
}

TEST_P(MergeOnReadTest, DeleteManifestsAreMergedApartFromData) {
  Alter([](TableDefinition& wanted) {
    wanted.properties["commit.manifest.min-count-to-merge"] = "2";
  });
  Commit(Thinning({{"a", {1}}}));
  Commit(Thinning({{"b", {1}}}));
  const std::string files = Files(Latest());
  Append({File("c", 0, {"p"})});
  EXPECT_EQ(Manifests().size(), 3);
  EXPECT_EQ(Files(Latest()), files + " c");
}

TEST_F(RowDeltaTest, AVectorReplacesPositionDeletesFromBeforeAnUpgrade) {
  Create(Plain());
  Append({File("a")});
  Commit(Thinning({{"a", {1}}}));
  const Change change = Thinning({{"a", {1, 4}}});
  Alter([](TableDefinition& wanted) { wanted.properties["format-version"] = "3"; });
  Commit(change);
  EXPECT_EQ(ReadDeletionVector(*context_.storage, DeletesOf("a").at(0)), *change.thinned[0].hidden);
  EXPECT_THAT(Summary(), IsSupersetOf(Properties{{"removed-position-delete-files", "1"},
                                                 {"total-delete-files", "1"}}));
}

TEST_F(RowDeltaTest, MergeOnReadIsPerStatementAndNeedsVersion2) {
  Create(Plain({{"format-version", "1"}, {"write.update.mode", "Merge-On-Read"}}));
  EXPECT_FALSE(Latest()->Rules().merge_on_read.updates);
  Alter([](TableDefinition& wanted) { wanted.properties["format-version"] = "2"; });
  const auto [deletes, updates, merges] = Latest()->Rules().merge_on_read;
  EXPECT_EQ(std::tuple(deletes, updates, merges), std::tuple(false, true, false));
}

TEST_F(RowDeltaTest, AJobsVersionOutlivesAltersAndSnapshots) {
  Create(Plain());
  const auto write = [&](const char* job, int64_t version, const char* file) {
    return Change{.read = Latest(), .added = {File(file)}, .app_transaction = {{job, version}}};
  };
  const Change twin = write("job", 7, "twin");
  const Change stranger = write("other", 1, "b");
  Commit(write("job", 7, "a"));
  EXPECT_ERROR(Commit(twin), errc::kConcurrentModification, "'job'");
  Commit(stranger);
  Alter([](TableDefinition& wanted) { wanted.properties = {{"owner", "me"}}; });
  ExpireAllButCurrent();
  EXPECT_EQ(Latest()->AppVersion("job"), 7);
  EXPECT_EQ(Latest()->AppVersion("jo"), std::nullopt);
  EXPECT_EQ(Latest()->definition().properties, (Properties{{"owner", "me"}}));

  Commit({.read = Latest(), .app_transaction = {{"job", 8}}});
  EXPECT_EQ(Latest()->AppVersion("job"), 8);
  EXPECT_EQ(Files(Latest()), "a b");
}

TEST_F(RowDeltaTest, ChangesNeedTheParentUnlessTheyOnlyAppend) {
  Create(Plain({{"commit.manifest.min-count-to-merge", "1"}}));
  for (const char* name : {"a", "b", "c"}) Append({File(name)});
  ExpireAllButCurrent();
  const int64_t oldest = *Latest()->state().version;
  Change rewrite = Removal("a");
  rewrite.operation = Operation::kRewrite;
  rewrite.added = {File("d")};
  Commit(rewrite);
  Commit(Removal("b"));

  std::string text;
  for (const CommitChanges& commit : table_->Changes(oldest, {})) {
    for (const DataFile& file : commit.added) text += "+" + NameOf(file.path);
    for (const DataFile& file : commit.removed) text += "-" + NameOf(file.path);
    text += ";";
  }
  EXPECT_EQ(text, "+c;;-b;");
  EXPECT_ERROR(table_->Changes(kMainBranch, oldest), errc::kVersionNotFound, "not an ancestor");
  EXPECT_ERROR(table_->Changes(AsOfTimestamp{0}, {}), errc::kChangesNotRecorded, "expired");
  ExpireAllButCurrent();
  EXPECT_ERROR(table_->Changes(kMainBranch, {}), errc::kChangesNotRecorded, "expired");
}

}  // namespace
}  // namespace sandur::iceberg
