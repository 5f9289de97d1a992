#include "unit/delta/fixture.h"

namespace sandur::delta {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr const char* kMode = "delta.columnMapping.mode";

class StagingTest : public DeltaTest {
 protected:
  static std::string Versions(const SnapshotPtr& snapshot) {
    return Format("{},{}", snapshot->state().min_reader_version,
                  snapshot->state().min_writer_version);
  }

  SnapshotPtr StageCreate(std::vector<Field> fields, Properties properties = {},
                          const std::vector<std::string>& partition_by = {}) const {
    return table_->StageCreate(Define(std::move(fields), std::move(properties), partition_by));
  }

  static std::vector<Field> Nested() {
    const Type point = Type::Struct({Column("x", TypeKind::kInt), Column("y", TypeKind::kFloat)});
    return {Column("id", TypeKind::kInt),
            Column("name", TypeKind::kString),
            {"points", Type::Array(point)},
            {"m", Type::Map(point, Type::Of(TypeKind::kShort))}};
  }

  Field Resolve(const ColumnPath& path) const { return Reopen()->schema().Resolve(path); }
};

TEST_F(StagingTest, ChoosesTheLowestProtocol) {
  const auto with = [&](Properties properties) {
    return Versions(StageCreate(IdAndName(), std::move(properties)));
  };
  EXPECT_EQ(with({}), "1,2");
  EXPECT_EQ(with({{"delta.constraints.positive", "id > 0"}}), "1,3");
  EXPECT_EQ(with({{"delta.enableChangeDataFeed", "true"}}), "1,4");
  EXPECT_EQ(notices_, "");
  EXPECT_EQ(with({{kMode, "id"}, {"delta.minReaderVersion", "1"}}), "2,5");
  EXPECT_THAT(notices_, HasSubstr("Ignored delta.minReaderVersion = 1"));
  EXPECT_THAT(notices_, HasSubstr("Older readers"));
  EXPECT_EQ(with({{kMode, "name"}, {"delta.enableInCommitTimestamps", "true"}}), "2,7");
  EXPECT_EQ(Versions(StageCreate({Column("t", TypeKind::kTimestampNtz)})), "3,7");

  Create(Define(IdAndName(), {{kMode, "name"}, {"delta.minWriterVersion", "5"}}));
  Alter({{"delta.feature.timestampNtz", "supported"}});
  EXPECT_EQ(Actions(1, "protocol").at(0), Json::parse(R"({"minReaderVersion":3,"minWriterVersion":7,
      "readerFeatures":["columnMapping","timestampNtz"],
      "writerFeatures":["appendOnly","changeDataFeed","checkConstraints","columnMapping",
                        "generatedColumns","invariants","timestampNtz"]})"));
  EXPECT_EQ(Latest()->definition().properties,
            (Properties{{"delta.columnMapping.maxColumnId", "2"}, {kMode, "name"}}));
}

TEST_F(StagingTest, ValidatesProperties) {
  Create(Define(IdAndName()));
  const auto set = [&](const std::string& key, const std::string& value) {
    return Stage({{key, value}});
  };
  EXPECT_ERROR(set("delta.apendOnly", "true"), errc::kInvalidProperty, "delta.appendOnly");
  EXPECT_ERROR(set("delta.appendOnly", "yes"), errc::kInvalidProperty, "'true' or 'false'");
  EXPECT_ERROR(set("delta.checkpointInterval", "0"), errc::kInvalidProperty, "from 1");
  EXPECT_ERROR(set("delta.logRetentionDuration", "1 month"), errc::kInvalidProperty, "weeks");
  EXPECT_ERROR(set("delta.columnMapping.maxColumnId", "9"), errc::kInvalidProperty, "maintained");
  EXPECT_ERROR(set("delta.constraints.c", "id > 0"), errc::kInvalidProperty, "ADD CONSTRAINT");
  EXPECT_ERROR(set("delta.dataSkippingStatsColumns", "nope"), errc::kInvalidProperty, "nope");
  EXPECT_ERROR(set(kMode, "id"), errc::kInvalidProperty, "existing table");
  EXPECT_ERROR(set("delta.feature.catalogManaged", "supported"), errc::kUnsupportedTableFeature,
               "catalogManaged");

  Alter({{"DELTA.APPENDONLY", "TRUE"},
         {"delta.schema.autoMerge", "false"},
         {"delta.targetFileSize", "1mb"}});
  EXPECT_EQ(Reopen()->definition().properties, (Properties{{"delta.appendOnly", "true"},
                                                           {"delta.targetFileSize", "1mb"},
                                                           {"sandur.schema.autoMerge", "false"}}));
  EXPECT_TRUE(Latest()->Rules().append_only);
  EXPECT_EQ(Latest()->Rules().target_file_bytes, 1 << 20);
  EXPECT_EQ(Latest()->Rules().parquet.codec, "snappy");
}

TEST_F(StagingTest, KeepsEverythingAboutAField) {
  Field id = Column("id", TypeKind::kLong, false);
  id.identity = Identity{5, 2, 9, true};
  Field note{"note", Type::Struct({{"string", Type::Of(TypeKind::kString)},
                                   {"codes", Type::Array(Type::Text(Declared::kChar, 2))}})};
  note.comment = "it's \"quoted\"";
  note.metadata = {{"owner", "me"}};
  Field name{"name", Type::Text(Declared::kVarchar, 5)};
  name.default_sql = "'x'";
  TableDefinition wanted = Define({id, note, name});
  wanted.checks = {{"positive", "id > 0"}};
  wanted.comment = "about";
  Create(wanted);

  TableDefinition loaded = Reopen()->definition();
  for (TableDefinition* definition : {&wanted, &loaded}) {
    definition->schema = Schema::Numbered(definition->schema.fields);
  }
  EXPECT_TRUE(loaded == wanted);
  EXPECT_THAT(notices_, HasSubstr("allowColumnDefaults"));
  EXPECT_THAT(Actions(0, "metaData").at(0)["schemaString"].get<std::string>(),
              HasSubstr("struct<string:string,codes:array<char(2)>>"));
}

TEST_F(StagingTest, KeepsWhatOtherWritersRecorded) {
  Json metadata = Json::parse(R"({"id":"t","name":"theirs","configuration":{"delta.future":"1"}})");
  metadata["schemaString"] = R"({"type":"struct","fields":[{"name":"a b","type":"long","metadata":
      {"n":[1],"delta.invariants":"{\"expression\":{\"expression\":\"`a b` > 3\"}}"}}]})";
  WriteLog(0, {R"({"protocol":{"minReaderVersion":1,"minWriterVersion":2}})",
               Json{{"metaData", metadata}}.dump()});
  Alter({}, {AddColumn{{}, Column("c", TypeKind::kInt)}});
  EXPECT_THAT(Reopen()->definition().checks,
              ElementsAre(CheckConstraint{"`a b`", "`a b` > 3", true}));
  EXPECT_EQ(Resolve({"a b"}).format_extras.at("n"), "[1]");
  EXPECT_EQ(Actions(1, "metaData").at(0)["name"], "theirs");
  EXPECT_EQ(Actions(1, "metaData").at(0)["configuration"], metadata["configuration"]);
}

TEST_F(StagingTest, RefusesWhatDeltaCannotStore) {
  EXPECT_ERROR(StageCreate({Column("a b", TypeKind::kInt)}), errc::kColumnMappingRequired,
               "Create the table with");
  EXPECT_ERROR(StageCreate({Column("u", TypeKind::kUuid)}), errc::kUnsupportedDatatype, "uuid");
  EXPECT_ERROR(StageCreate(IdAndName(), {}, {"id", "name"}), errc::kInvalidPartitioning,
               "at least one column");
  EXPECT_ERROR(StageCreate(Nested(), {}, {"points"}), errc::kInvalidPartitioning, "nested");
  TableDefinition bucketed = Define(IdAndName(), {}, {"id"});
  bucketed.partitioning.fields[0].transform = Transform::Parse("bucket[4]");
  EXPECT_ERROR(table_->StageCreate(bucketed), errc::kInvalidPartitioning, "bucket(4, id)");

  Create(Define(Nested(), {}, {"name"}));
  const auto alter = [&](const SchemaChange& change) { return Stage({}, {change}); };
  const std::string cure =
      "ALTER TABLE {table} SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')";
  EXPECT_ERROR(alter(RenameColumn{{"id"}, "key"}), errc::kColumnMappingRequired, cure);
  EXPECT_ERROR(alter(DropColumn{{"points", "element", "x"}}), errc::kColumnMappingRequired, cure);
  EXPECT_ERROR(alter(DropColumn{{"name"}}), errc::kColumnInUse, "partitioned");
  EXPECT_ERROR(alter(AddColumn{{}, Column("n", TypeKind::kInt, false)}), errc::kInvalidSchemaChange,
               "NOT NULL");
  EXPECT_ERROR(alter(AddColumn{{"m", "key"}, Column("z", TypeKind::kInt)}),
               errc::kInvalidSchemaChange, "key");
  EXPECT_ERROR(alter(SetColumnNullable{{"points", "element", "x"}, false}),
               errc::kInvalidSchemaChange, "inside an array");
  Field defaulted = Column("d", TypeKind::kInt);
  defaulted.default_sql = "1";
  EXPECT_ERROR(alter(AddColumn{{}, defaulted}), errc::kInvalidSchemaChange, "SET DEFAULT");
  TableDefinition sorted = Latest()->definition();
  sorted.sort_order = {{1}};
  EXPECT_ERROR(Latest()->Stage(sorted, StageMode::kAlter), errc::kUnsupportedFeature,
               "only Iceberg");
}

TEST_F(StagingTest, WidensTypes) {
  Create(Define(Nested()));
  const auto retype = [](ColumnPath path, Type type) {
    return std::vector<SchemaChange>{SetColumnType{std::move(path), std::move(type)}};
  };
  EXPECT_ERROR(Stage({}, retype({"id"}, Type::Of(TypeKind::kLong))), errc::kInvalidSchemaChange,
               "delta.enableTypeWidening");
  Alter({{"delta.enableTypeWidening", "true"}});
  EXPECT_ERROR(Stage({}, retype({"id"}, Type::Decimal(11, 2))), errc::kInvalidSchemaChange,
               "Delta widens");
  EXPECT_ERROR(Stage({}, retype({"name"}, Type::Text(Declared::kVarchar, 3))),
               errc::kInvalidSchemaChange, "Delta widens");
  Alter({}, retype({"m", "value"}, Type::Of(TypeKind::kInt)));
  Alter({}, retype({"m", "value"}, Type::Decimal(12, 2)));
  EXPECT_EQ(Json::parse(Resolve({"m"}).format_extras.at("delta.typeChanges")), Json::parse(R"json([
      {"fromType":"short","toType":"integer","fieldPath":"value"},
      {"fromType":"integer","toType":"decimal(12,2)","fieldPath":"value"}])json"));
}

TEST_F(StagingTest, ReadsAcrossRecordedChangesOnlyIfTheyLoseNothing) {
  Create(Define(IdAndName()));
  const auto record = [&](int64_t version, const std::string& type) {
    Json metadata = Actions(0, "metaData").at(0);
    metadata["schemaString"] =
        Format(R"({{"type":"struct","fields":[{{"name":"n","type":"{0}",)"
               R"("metadata":{{"delta.typeChanges":[{{"fromType":"byte","toType":"{0}"}}]}}}}]}})",
               type);
    WriteLog(version, {Json{{"metaData", metadata}}.dump()});
  };
  record(1, "decimal(4,1)");
  EXPECT_EQ(ToString(Reopen()->schema().fields.at(0).type), "decimal(4,1)");
  record(2, "decimal(3,1)");
  EXPECT_ERROR(Reopen(), errc::kUnsupportedTableFeature, "from tinyint to decimal(3,1)");
}

TEST_F(StagingTest, AddsNoColumnOnceIdsRunOut) {
  Create(Define(IdAndName(), {{"delta.columnMapping.mode", "name"}}));
  Json metadata = Actions(0, "metaData").at(0);
  metadata["configuration"]["delta.columnMapping.maxColumnId"] = "2147483647";
  WriteLog(1, {Json{{"metaData", metadata}}.dump()});
  EXPECT_ERROR(Stage({}, {AddColumn{{}, Column("c", TypeKind::kInt)}}), errc::kLimitExceeded,
               "every column id");
}

TEST_F(StagingTest, TurnsColumnMappingOnAndOff) {
  Create(Define(Nested(), {{"delta.dataSkippingStatsColumns", "id"}}, {"name"}));
  Append({}, {Value("x")});
  Alter({{kMode, "name"}});
  EXPECT_EQ(Latest()->definition().properties.at("delta.columnMapping.maxColumnId"), "8");
  Alter({}, {RenameColumn{{"id"}, "the key"}, RenameColumn{{"name"}, "label"}, DropColumn{{"m"}}});
  Alter({}, {AddColumn{{}, Column("m", TypeKind::kInt)}});
  EXPECT_EQ(Resolve({"the key"}).physical_name, "id");
  EXPECT_THAT(Resolve({"m"}).physical_name, StartsWith("col-"));
  EXPECT_EQ(Resolve({"m"}).id, 9);
  EXPECT_LT(Resolve({"points", "element"}).id, 0);
  EXPECT_EQ(Actions(3, "metaData").at(0)["partitionColumns"], Json::array({"label"}));
  EXPECT_EQ(Latest()->definition().properties.at("delta.dataSkippingStatsColumns"), "`the key`");
  EXPECT_ERROR(Stage({{kMode, "none"}}), errc::kColumnMappingRequired, "Rename the column");
  Alter({}, {RenameColumn{{"the key"}, "key"}});

  const SnapshotPtr staged = Stage({{kMode, "none"}});
  EXPECT_TRUE(staged->state().needs_rewrite);
  EXPECT_EQ(staged->schema().Resolve({"m"}).id, 9);
  Change change{.operation = Operation::kAlter,
                .read = Latest(),
                .staged = staged,
                .added = {NewFile({{1, ColumnStats::Constant(int64_t{7}, 10)}}, {Value("x")})}};
  EXPECT_ERROR(table_->TryCommit(Latest(), change), errc::kConcurrentModification, "added");
  change.removed = Latest()->PlanFiles({});
  Commit(change);
  EXPECT_EQ(Resolve({"key"}).physical_name, "");
  EXPECT_EQ(Actions(6, "add").at(0)["partitionValues"], (Json{{"label", "x"}}));
  EXPECT_THAT(Actions(6, "add").at(0)["stats"].get<std::string>(),
              HasSubstr(R"("minValues":{"key":7})"));
}

TEST_F(StagingTest, ReplacesColumnsByNameAndTablesAfresh) {
  Create(Define(IdAndName(), {{kMode, "id"}}));
  const SnapshotPtr first = Latest();
  Alter({}, {ReplaceColumns{{Column("extra", TypeKind::kInt), Column("id", TypeKind::kInt)}}});
  EXPECT_EQ(Resolve({"id"}).physical_name, first->schema().fields[0].physical_name);
  EXPECT_EQ(Resolve({"extra"}).id, 3);

  Commit({.operation = Operation::kReplace,
          .staged = Latest()->Stage(Define(IdAndName(), {{kMode, "id"}}), StageMode::kReplace)});
  EXPECT_EQ(Resolve({"id"}).id, 4);
  EXPECT_EQ(Latest()->state().id, first->state().id);
}

TEST_F(StagingTest, ProtectsClusteringColumns) {
  EXPECT_ERROR(Create(Define(IdAndName(), {{"delta.feature.clustering", "supported"}}, {"name"})),
               errc::kInvalidPartitioning, "clustered");
  Create(Define(IdAndName(), {{kMode, "name"}, {"delta.feature.clustering", "supported"}}));
  const Json columns = Json::array({Json::array({Resolve({"name"}).physical_name})});
  WriteLog(1, {Json{{"domainMetadata",
                     {{"domain", "delta.clustering"},
                      {"configuration", Json{{"clusteringColumns", columns}}.dump()}}}}
                   .dump()});
  EXPECT_ERROR(Stage({}, {DropColumn{{"name"}}}), errc::kColumnInUse, "clustered");
  Alter({}, {RenameColumn{{"name"}, "label"}});
  Alter({{kMode, "none"}});
  EXPECT_THAT(Reopen()->state().clustering_columns, ElementsAre("label"));
}

}  // namespace
}  // namespace sandur::delta
