// What a session remembers of a table saves reading, and changes no answer.

#include "core/text.h"
#include "fixture.h"
#include "support/counting_storage.h"

namespace sandur::iceberg {
namespace {

using test::CountCalls;

class CacheTest : public IcebergTest {
 protected:
  CacheTest() {
    context_.storage = storage_;
    context_.now_ms = [] { return 1'700'000'000'000; };
    table_ = Open(location_);
  }

  SnapshotPtr Fresh() const {
    const Context context = Context::Local();
    return OpenTable(context, PathOperations(context, location_))->LoadLatest();
  }

  std::string WithId(int64_t id) const {
    const Predicate filter =
        Predicate::Test(Predicate::Op::kIn, Latest()->schema().fields[0], {id});
    const std::string files = Files(Latest(), filter);
    EXPECT_EQ(files, Files(Fresh(), filter));
    return files;
  }

  void AppendNumbered(int first, int count) {
    std::vector<DataFile> files(count, File(""));
    for (int i = 0; i < count; ++i) {
      files[i].path += std::to_string(first + i);
      files[i].stats[1].lower = files[i].stats[1].upper = int64_t{first + i};
    }
    Append(std::move(files));
  }

  std::shared_ptr<test::CountingStorage> storage_ = std::make_shared<test::CountingStorage>();
};

TEST_F(CacheTest, ALongHistoryIsNotListedAndItsManifestsAreMerged) {
  Create(Plain({{"commit.manifest.min-count-to-merge", "10"}}));
  for (int i = 0; i < 103; ++i) AppendNumbered(i, 1);
  EXPECT_LE(Manifests().size(), 11);
  storage_->TakeCalls();
  AppendNumbered(103, 1);
  EXPECT_EQ(CountCalls(storage_->TakeCalls(), "list"), 0);
  EXPECT_EQ(WithId(17), "17");
  EXPECT_EQ(Fresh()->PlanFiles({}).size(), 104);

  const std::shared_ptr<Table> own = table_;
  const Context other = Context::Local();
  table_ = OpenTable(other, PathOperations(other, location_));
  AppendNumbered(104, 1);
  Alter([](TableDefinition& wanted) {
    wanted.properties["write.metadata.compression-codec"] = "gzip";
  });
  AppendNumbered(105, 1);
  table_ = own;
  EXPECT_EQ(Files(Latest()), Files(Fresh()));
  EXPECT_EQ(WithId(105), "105");

  std::filesystem::remove_all(location_);
  EXPECT_EQ(Latest(), nullptr);
}

TEST_F(CacheTest, VersionsShareTheirSnapshots) {
  Create(Plain());
  AppendNumbered(0, 1);
  const MetadataPtr first = Metadata();
  AppendNumbered(1, 1);
  EXPECT_EQ(&Metadata()->history.snapshots.entries()[0], &first->history.snapshots.entries()[0]);

  Json document = ParseJson(SerializeMetadata(*Metadata(), ""));
  document["snapshots"][0]["summary"]["note"] = R"(]}" \)";
  context_.storage->Replace(Metadata()->file, "\xEF\xBB\xBF" + document.dump(2) + "\n");
  AppendNumbered(2, 1);
  const Json written = ParseJson(context_.storage->ReadAll(Metadata()->file));
  EXPECT_EQ(written["snapshots"][0], document["snapshots"][0]);
  EXPECT_EQ(written["snapshots"].size(), 3);
  EXPECT_EQ(written["snapshot-log"].size(), 3);
}

TEST_F(CacheTest, ReadsOnlyTheManifestsThatMayMatch) {
  Create(Plain());
  AppendNumbered(0, 3500);
  AppendNumbered(5000, 2);
  EXPECT_EQ(WithId(1), "1");
  const auto manifests_read = [&] { return CountCalls(storage_->TakeCalls(), "open", "-m0.avro"); };
  EXPECT_EQ(manifests_read(), 2);
  EXPECT_EQ(WithId(3499), "3499");
  EXPECT_EQ(manifests_read(), 1);
  EXPECT_EQ(WithId(4000), "");
  EXPECT_EQ(manifests_read(), 0);

  Commit(Removal("3499"));
  EXPECT_EQ(WithId(3499), "");
  Alter([](TableDefinition& wanted) { wanted.schema.fields[0].type = Type::Of(TypeKind::kLong); });
  EXPECT_EQ(WithId(2000), "2000");
  EXPECT_EQ(WithId(5001), "5001");
}

}  // namespace
}  // namespace sandur::iceberg
