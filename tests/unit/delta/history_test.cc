#include "unit/delta/fixture.h"

namespace sandur::delta {
namespace {

using ::testing::ElementsAre;

class HistoryTest : public DeltaTest {
 protected:
  // Like "2 id,name", with a star if the ids are stable and a question mark if it has no time.
  std::vector<std::string> Schemas() const {
    std::vector<std::string> schemas;
    for (const SchemaVersion& entry : table_->SchemaHistory()) {
      schemas.push_back(Format("{}{}{} {}", entry.version, entry.has_stable_ids ? "*" : "",
                               entry.timestamp_ms ? "" : "?",
                               Join(NamesOf(entry.schema.fields), ",")));
    }
    return schemas;
  }

  void AddLong(const std::string& name) {
    Alter({}, {AddColumn{{}, Column(name, TypeKind::kLong)}});
  }
};

TEST_F(HistoryTest, ListsCommitsWhateverTheyRecord) {
  EXPECT_TRUE(table_->History(1).empty());
  Create(Define(IdAndName()));
  Append();
  WriteLog(2, {R"({"txn":{"appId":"a","version":1}})"});
  WriteLog(3, {R"({"commitInfo":{"operation":7,"readVersion":"x","job":{"jobId":1},)"
               R"("operationParameters":{"by":["a"]}}})"});

  const std::vector<HistoryEntry> history = table_->History(3);
  ASSERT_EQ(history.size(), 3);
  EXPECT_EQ(history[0].operation, "7");
  EXPECT_EQ(history[0].read_version, std::nullopt);
  EXPECT_EQ(history[0].job, (Properties{{"jobId", "1"}}));
  EXPECT_EQ(history[0].parameters, (Properties{{"by", R"(["a"])"}}));
  EXPECT_EQ(history[1].operation, std::nullopt);
  EXPECT_EQ(history[2].operation, "WRITE");
  EXPECT_EQ(history[2].is_blind_append, true);
  EXPECT_EQ(history[2].metrics.at("numOutputRows"), "10");
  for (const HistoryEntry& entry : history) {
    EXPECT_EQ(table_->Load(AsOfTimestamp{entry.timestamp_ms})->state().version, entry.version);
  }
}

TEST_F(HistoryTest, ListsOnlyChangesOfSchema) {
  Create(Define({Column("id", TypeKind::kInt), {"xs", Type::Array(Type::Of(TypeKind::kInt))}}));
  Append();
  AddLong("a");
  Alter({{"owner", "me"}});
  Alter({{"delta.columnMapping.mode", "name"}});
  Alter({}, {RenameColumn{{"a"}, "b"}});
  EXPECT_THAT(Schemas(), ElementsAre("0 id,xs", "2 id,xs,a", "4 id,xs,a", "5* id,xs,b"));
}

TEST_F(HistoryTest, DoesNotGuessAcrossAGapBehindACheckpoint) {
  Create(Define(IdAndName(),
                {{"delta.checkpointInterval", "3"}, {"delta.enableInCommitTimestamps", "true"}}));
  const int64_t created = now_ms_;
  for (const char* name : {"a", "b", "c", "d"}) {
    now_ms_ += 10;
    AddLong(name);
  }
  context_.storage->Remove(LogFile(1));
  EXPECT_THAT(Schemas(), ElementsAre("3? id,name,a,b,c", "4 id,name,a,b,c,d"));
  EXPECT_EQ(table_->Load(AsOfTimestamp{created})->state().version, 0);
  EXPECT_ERROR(table_->Load(AsOfTimestamp{created + 15}), errc::kVersionNotFound, "1 is missing");
  EXPECT_ERROR(table_->Load(int64_t{2}), errc::kCorruptMetadata, "1 is missing");
}

}  // namespace
}  // namespace sandur::delta
