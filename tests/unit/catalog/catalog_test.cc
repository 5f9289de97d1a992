#include "catalog/catalog.h"

#include "catalog/sqlite.h"
#include "support/testing.h"
#include "table/commit.h"

namespace sandur {
namespace {

using catalog::Sqlite;
using testing::ElementsAre;

class CatalogTest : public testing::Test {
 protected:
  void Commit(Table& table, const Change& change) const {
    StagedFiles staged(context_, folder_.path());
    sandur::Commit(context_, table, change, staged);
  }
  static Change Creation(const Table& table) {
    return {.operation = Operation::kCreate,
            .staged = table.StageCreate(
                {.schema = Schema::Numbered({{"id", Type::Of(TypeKind::kInt)}})})};
  }
  // Returns its location.
  std::string Create(const TableName& name, const std::string& format,
                     const std::optional<std::string>& location = {}) const {
    const auto table = catalog_->NewTable(name, format, location);
    Commit(*table, Creation(*table));
    return Load(name)->state().location;
  }
  SnapshotPtr Load(const TableName& name) const {
    return catalog_->FindTable(name)->table->LoadLatest();
  }
  std::vector<Sqlite::Row> Sql(const std::string& sql) const {
    return Sqlite(warehouse_ + "/catalog.db", false).Query(sql);
  }

  test::TempFolder folder_;
  std::string warehouse_ = folder_ / "warehouse";
  Context context_ = Context::Local();
  std::shared_ptr<Catalog> catalog_ = OpenEmbeddedCatalog(context_, warehouse_);
  TableName t_{"default", "t"};
  TableName u_{"default", "u"};
};

class EveryFormatTest : public CatalogTest, public testing::WithParamInterface<std::string> {};
INSTANTIATE_TEST_SUITE_P(Catalog, EveryFormatTest, testing::Values("iceberg", "delta"));

TEST_F(CatalogTest, CreatesNothingUntilTheFirstWrite) {
  EXPECT_THAT(catalog_->ListNamespaces(), ElementsAre("default"));
  EXPECT_THAT(catalog_->ListTables("DEFAULT"), ElementsAre());
  EXPECT_FALSE(catalog_->FindTable(t_));
  EXPECT_EQ(catalog_->NewTable(t_, "iceberg", {})->LoadLatest(), nullptr);
  const auto read_only = OpenEmbeddedCatalog(Context::Local({}, true), warehouse_);
  EXPECT_ERROR(read_only->CreateNamespace("a", {}), errc::kReadOnly, "read-only");
  EXPECT_FALSE(std::filesystem::exists(warehouse_));

  Create(t_, "iceberg");
  EXPECT_THAT(read_only->ListTables("default"), ElementsAre("t"));
  EXPECT_ERROR(read_only->DropTable(t_), errc::kReadOnly, "read-only");
  EXPECT_FALSE(OpenEmbeddedCatalog(Context::Local({{"sandur.catalog.name", "other"}}), warehouse_)
                   ->FindTable(t_));
  Sql("PRAGMA user_version = 2");
  EXPECT_ERROR(catalog_->FindTable(t_), errc::kCatalogError, "layout version 2");
  context_.storage->Replace(warehouse_ + "/catalog.db", std::string(5000, 'x'));
  EXPECT_ERROR(catalog_->FindTable(t_), errc::kCatalogError, "not a database");
}

TEST_F(CatalogTest, KeepsNamespaces) {
  catalog_->CreateNamespace("Été", {{"comment", "c"}, {"location", folder_ / "there/"}});
  catalog_->CreateNamespace("éTÉ.b", {});
  EXPECT_THAT(catalog_->ListNamespaces(), ElementsAre("default", "Été", "Été.b"));
  EXPECT_EQ(catalog_->FindNamespace("été"),
            (Properties{{"comment", "c"}, {"location", folder_ / "there"}}));
  EXPECT_ERROR(catalog_->CreateNamespace("ÉTÉ", {}), errc::kSchemaAlreadyExists, "Été");
  EXPECT_ERROR(catalog_->CreateNamespace("a..b", {}), errc::kInvalidName, "name");
  EXPECT_ERROR(catalog_->DropNamespace("été"), errc::kSchemaNotEmpty, "CASCADE");
  EXPECT_ERROR(catalog_->DropNamespace("default"), errc::kUnsupportedFeature, "default");
  EXPECT_ERROR(catalog_->ListTables("defualt"), errc::kSchemaNotFound, "did you mean");
  catalog_->DropNamespace("été.B");
  EXPECT_EQ(Create({"été", "../x'"}, "iceberg"), folder_ / "there/%2E.%2Fx%27");
  EXPECT_ERROR(catalog_->DropNamespace("été"), errc::kSchemaNotEmpty, "not empty");
}

TEST_P(EveryFormatTest, SharesOneSetOfNamesAndNeverAFolder) {
  EXPECT_EQ(Create(t_, GetParam()), warehouse_ + "/default/t");
  EXPECT_EQ(catalog_->FindTable({"DEFAULT", "T"})->name.table, "t");
  EXPECT_FALSE(catalog_->FindTable(t_)->external);
  for (const char* format : {"iceberg", "delta"}) {
    EXPECT_ERROR(Create({"default", "T"}, format), errc::kTableOrViewAlreadyExists, "default.t");
    EXPECT_ERROR(Create(u_, format, warehouse_ + "/default/t"), errc::kLocationAlreadyExists,
                 "already holds");
  }
  catalog_->RenameTable(t_, u_);
  EXPECT_THAT(Create(t_, GetParam()), testing::StartsWith(warehouse_ + "/default/t-"));
  EXPECT_ERROR(catalog_->RenameTable(t_, {"default", "U"}), errc::kTableOrViewAlreadyExists,
               "default.u");
  catalog_->RenameTable(t_, {"default", "T"});
  EXPECT_THAT(catalog_->ListTables("default"), ElementsAre("T", "u"));

  catalog_->DropTable(u_);
  EXPECT_ERROR(catalog_->DropTable(u_), errc::kTableOrViewNotFound, "default.u");
  catalog_->RegisterTable(u_, GetParam(), warehouse_ + "/default/t");
  EXPECT_TRUE(catalog_->FindTable(u_)->external);
  EXPECT_EQ(Load(u_)->Rules().append_only, false);
  EXPECT_ERROR(catalog_->RegisterTable({"default", "v"}, GetParam(), folder_ / "none"),
               errc::kPathNotFound, "none");
}

TEST_P(EveryFormatTest, OnlyOneRacingCreatorWins) {
  const auto winner = catalog_->NewTable(t_, GetParam(), folder_ / "here");
  const auto same_folder = catalog_->NewTable(u_, "iceberg", folder_ / "here");
  const auto same_name = catalog_->NewTable(t_, "delta", {});
  Commit(*winner, Creation(*winner));
  EXPECT_ERROR(Commit(*same_folder, Creation(*same_folder)), errc::kLocationAlreadyExists,
               "default.t");
  EXPECT_ERROR(Commit(*same_name, Creation(*same_name)), errc::kTableOrViewAlreadyExists,
               "default.t");
  EXPECT_EQ(same_name->LoadLatest(), nullptr);
  EXPECT_EQ(OpenTableByPath(context_, GetParam(), folder_ / "here")->LoadLatest()->state().id,
            Load(t_)->state().id);
}

TEST_F(CatalogTest, ConcurrentAppendsAllLand) {
  const std::string location = Create(t_, "iceberg");
  const auto table = catalog_->FindTable(t_)->table;
  Workers(4).ForEach(12, [&](size_t i) {
    Commit(*table, {.read = table->LoadLatest(),
                    .added = {{.path = "/" + std::to_string(i), .row_count = 1}}});
  });
  EXPECT_EQ(Load(t_)->PlanFiles({}).size(), 12);
  // Losers leave nothing: a metadata file, a list and a manifest for each append.
  EXPECT_EQ(context_.storage->ListNames(location + "/metadata").size(), 1 + 12 * 3);
  const auto row =
      Sql("SELECT catalog_name, metadata_location, previous_metadata_location FROM iceberg_tables")
          .at(0);
  EXPECT_THAT(row, ElementsAre("spark_catalog", testing::HasSubstr("/00012-"),
                               testing::HasSubstr("/00011-")));
}

TEST_F(CatalogTest, RegisteringNeverForksAnIcebergTable) {
  const auto by_path = OpenTableByPath(context_, "iceberg", folder_ / "hadoop");
  Commit(*by_path, Creation(*by_path));
  catalog_->RegisterTable(t_, "iceberg", folder_ / "hadoop");
  Commit(*catalog_->FindTable(t_)->table,
         {.read = Load(t_), .added = {{.path = "/a", .row_count = 1}}});
  EXPECT_EQ(by_path->LoadLatest()->PlanFiles({}).size(), 1);

  const std::string managed = Create(u_, "iceberg");
  EXPECT_ERROR(catalog_->RegisterTable({"default", "v"}, "iceberg", managed),
               errc::kLocationAlreadyExists, "default.u");
}

TEST_F(CatalogTest, StoresLooseFiles) {
  const std::vector<Field> fields =
      Schema::Numbered(
          {{"a", Type::Array(Type::Of(TypeKind::kByte)), false}, {"b", Type::Decimal(5, 2)}})
          .fields;
  catalog_->RegisterFiles(t_, {"csv", "/data/*.csv", fields, {{"header", "true"}}});
  catalog_->RegisterFiles(u_, {"json", "/data"});
  const FileSourceSpec files = *catalog_->FindTable(t_)->files;
  EXPECT_EQ(files.location, "/data/*.csv");
  EXPECT_EQ(files.options, (Properties{{"header", "true"}}));
  EXPECT_TRUE(files.fields == fields);
  EXPECT_FALSE(catalog_->FindTable(u_)->files->fields);
  EXPECT_THAT(Sql("SELECT * FROM iceberg_tables"), ElementsAre());
}

TEST_F(CatalogTest, OpensTheOlderJdbcLayout) {
  context_.storage->WriteAll(warehouse_ + "/catalog.db", "");
  Sql("CREATE TABLE iceberg_tables (catalog_name, table_namespace, table_name, metadata_location, "
      "previous_metadata_location)");
  Sql("INSERT INTO iceberg_tables VALUES ('spark_catalog', 'a.b', 'Tx', '/m', NULL), "
      "('spark_catalog', 'a.b', 'tX', '/m', NULL)");
  const auto read_only = OpenEmbeddedCatalog(Context::Local({}, true), warehouse_);
  EXPECT_THAT(read_only->ListNamespaces(), ElementsAre("a", "a.b", "default"));
  EXPECT_EQ(read_only->FindTable({"A.B", "tX"})->name.table, "tX");
  EXPECT_ERROR(read_only->FindTable({"a.b", "tx"}), errc::kAmbiguousReference, "exactly");
  EXPECT_EQ(Create({"a", "t"}, "iceberg"), warehouse_ + "/a/t");
}

}  // namespace
}  // namespace sandur
