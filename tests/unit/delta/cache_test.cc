// What a session remembers of a log saves reading, and changes no answer.

#include "delta/replay.h"
#include "fixture.h"
#include "support/counting_storage.h"

namespace sandur::delta {
namespace {

using test::CountCalls;
using ::testing::ElementsAre;

class CacheTest : public DeltaTest {
 protected:
  CacheTest() { StartSession(size_t{64} << 20); }

  void StartSession(size_t cache_bytes) {
    context_.storage = storage_ = std::make_shared<test::CountingStorage>(cache_bytes);
    NextStatement();
  }
  void NextStatement() { table_ = OpenTable(context_, folder_.path()); }

  void AppendStatements(int count) {
    for (int i = 0; i < count; ++i) {
      NextStatement();
      Append();
    }
  }

  static std::string Add(int id) {
    const Json stats = {
        {"numRecords", 1}, {"minValues", {{"id", id}}}, {"maxValues", {{"id", id}}}};
    return Json{{"add", {{"path", Format("f{}", id)}, {"size", 1}, {"stats", stats.dump()}}}}
        .dump();
  }
  static std::string Remove(int id) {
    const Json body = {{"path", Format("f{}", id)}, {"deletionTimestamp", 1'700'000'000'000}};
    return Json{{"remove", body}}.dump();
  }

  std::vector<std::string> WithId(int64_t id) {
    NextStatement();
    const Field field = Latest()->schema().fields[0];
    const Predicate filter = Predicate::Test(Predicate::Op::kIn, field, {id});
    std::vector<std::string> paths = Paths(Latest(), filter);
    EXPECT_EQ(paths, Paths(Reopen(), filter));
    return paths;
  }

  std::shared_ptr<test::CountingStorage> storage_;
};

TEST_F(CacheTest, ALongLogIsNeitherListedNorReadAgain) {
  Create(Define(IdAndName()));
  for (int version = 1; version <= 105; ++version) WriteLog(version, {Add(version)});
  AppendStatements(15);
  storage_->TakeCalls();
  AppendStatements(10);
  const std::vector<std::string> earlier = storage_->TakeCalls();
  AppendStatements(10);
  const std::vector<std::string> later = storage_->TakeCalls();
  EXPECT_EQ(later.size(), earlier.size());
  EXPECT_EQ(CountCalls(later, "list"), 0);
  EXPECT_EQ(CountCalls(later, "open", ".checkpoint.parquet"), 0);
  EXPECT_EQ(CountCalls(later, "write", ".checkpoint.parquet"), 1);
  EXPECT_EQ(Paths(Reopen()).size(), 140);

  WriteLog(141, {Remove(7)});
  WriteLog(142, {Remove(8)});
  EXPECT_EQ(Paths(Latest()).size(), 138);
  WriteLog(144, {Remove(9)});
  EXPECT_ERROR(Latest(), errc::kCorruptMetadata, "version 143 is missing");
}

TEST_F(CacheTest, AListingComesRoundAgain) {
  Create(Define(IdAndName()));
  for (int version = 1; version <= 105; ++version) WriteLog(version, {Add(version)});
  AppendStatements(6);
  WriteLog(120, {Remove(9)});
  now_ms_ += 1001;
  EXPECT_ERROR(Latest(), errc::kCorruptMetadata, "is missing");
}

TEST_F(CacheTest, PlansFromNewCommitsAlone) {
  Create(Define(IdAndName(), {{"delta.checkpointInterval", "2"}}));
  std::vector<std::string> adds;
  for (int id = 0; id < 2100; ++id) adds.push_back(Add(id));
  WriteLog(1, adds);
  Alter({{"owner", "me"}});
  StartSession(size_t{64} << 20);
  EXPECT_THAT(WithId(1500), ElementsAre("f1500"));
  storage_->TakeCalls();

  WriteLog(3, {Add(5000)});
  EXPECT_THAT(WithId(5000), ElementsAre("f5000"));
  WriteLog(4, {Remove(3)});
  EXPECT_THAT(WithId(3), ElementsAre());
  EXPECT_THAT(WithId(1024), ElementsAre("f1024"));
  EXPECT_EQ(CountCalls(storage_->TakeCalls(), "open", ".checkpoint.parquet"), 0);

  StartSession(size_t{64} << 10);
  EXPECT_THAT(WithId(1024), ElementsAre("f1024"));
  storage_->TakeCalls();
  EXPECT_THAT(WithId(2099), ElementsAre("f2099"));
  EXPECT_GT(CountCalls(storage_->TakeCalls(), "open", ".checkpoint.parquet"), 0);
}

TEST_F(CacheTest, ATableThatWasMadeAgainIsReadAgain) {
  for (const int last : {2, 2, 3, 1}) {
    std::filesystem::remove_all(folder_ / "_delta_log");
    Create(Define(IdAndName()));
    now_ms_ += 1;
    for (int version = 1; version <= last; ++version) Append();
    NextStatement();
    EXPECT_EQ(Paths(Latest()).size(), last);
    EXPECT_EQ(Paths(Latest()), Paths(Reopen()));
  }
}

TEST_F(CacheTest, CheckpointsFromMemoryHoldWhatTheCommitsDo) {
  Create(Define(IdAndName(), {{"delta.checkpointInterval", "3"},
                              {"delta.feature.domainMetadata", "supported"}}));
  const auto domain = [](const char* name, bool removed) {
    const Json body = {{"domain", name}, {"configuration", "{}"}, {"removed", removed}};
    return Json{{"domainMetadata", body}}.dump();
  };
  WriteLog(1, {Add(1), Add(2), Add(3), Add(4), domain("a", false), domain("b", false),
               R"({"txn":{"appId":"x","version":1}})", R"({"txn":{"appId":"y","version":1}})"});
  WriteLog(2, {Remove(1), Remove(2)});
  Append();
  WriteLog(4, {Add(1), Remove(3), domain("a", true)});
  WriteLog(5, {R"({"txn":{"appId":"x","version":2}})"});
  Append();

  const LogState state = Replay(Log(context_, folder_.path()), 6, Scope::kEverything);
  EXPECT_THAT(state.sources, ElementsAre(LogFile(6, "checkpoint.parquet")));
  EXPECT_EQ(state.files.size(), 4);
  std::set<std::string> removed;
  for (const auto& tombstone : state.tombstones) removed.insert(tombstone->at("path"));
  EXPECT_THAT(removed, ElementsAre("f2", "f3"));
  EXPECT_EQ(state.summary.domains, (Domains{{"b", "{}"}}));
  EXPECT_EQ(state.transactions.at("x")["version"], 2);
  EXPECT_EQ(state.transactions.at("y")["version"], 1);
}

TEST_F(CacheTest, ReadsStatisticsHoweverTheyAreSpelled) {
  Create(Define(IdAndName()));
  const auto add = [](const char* path, const char* stats) {
    return Json{{"add", {{"path", path}, {"size", 1}, {"stats", stats}}}}.dump();
  };
  WriteLog(
      1, {add("spaced", R"( { "maxValues" : { "name" : "}\"{" , "id" : 5 } , "numRecords" : 1 } )"),
          add("escaped", R"({"other":[{"id":99}],"maxValues":{"\u0069d":5}})"),
          add("cut", R"({"numRecords":1,"maxValues":{"id":5)"),
          add("trailing", R"({"numRecords":1,"maxValues":{"id":5}} 1)"),
          add("nested", R"({"maxValues":{"name":{"id":5},"id":[5]}})"),
          add("null", R"({"maxValues":{"id":null},"minValues":null})")});
  EXPECT_THAT(WithId(9), ElementsAre("cut", "trailing", "nested", "null"));
}

}  // namespace
}  // namespace sandur::delta
