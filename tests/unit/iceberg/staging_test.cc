#include "fixture.h"
#include "iceberg/single_value.h"

namespace sandur::iceberg {
namespace {

class StagingTest : public IcebergTest {
 protected:
  // Like "1000:id_bucket:bucket[4]", for each field.
  std::string Spec() const {
    const SnapshotPtr latest = Latest();
    std::string text;
    for (const PartitionField& field : latest->definition().partitioning.fields) {
      text += std::format("{}{}:{}:{}", text.empty() ? "" : " ", field.field_id, field.name,
                          field.transform.ToString());
    }
    return text;
  }
  void AddField(const PartitionField& field) {
    Alter([&](TableDefinition& wanted) { wanted.partitioning.fields.push_back(field); });
  }
  void DropFirstField() {
    Alter([](TableDefinition& wanted) {
      wanted.partitioning.fields.erase(wanted.partitioning.fields.begin());
    });
  }
  void Set(const std::string& key, const std::string& value) {
    Alter([&](TableDefinition& wanted) { wanted.properties[key] = value; });
  }
  void Retype(const std::string& column, const Type& type) {
    Evolve(SetColumnType{{column}, type});
  }
};

TEST_F(StagingTest, PromotesOnlyWhatOldFilesAllow) {
  const Type point = Type::Struct({Column("k", TypeKind::kInt)});
  Create({.schema = Schema::Numbered({Column("b", TypeKind::kByte),
                                      Column("f", TypeKind::kFloat),
                                      {"d", Type::Decimal(5, 2)},
                                      {"v", Type::Text(Declared::kChar, 3)},
                                      Column("day", TypeKind::kDate),
                                      {"m", Type::Map(point, point)}})});
  EXPECT_EQ(Latest()->schema().fields[0].type.kind, TypeKind::kInt);
  EXPECT_EQ(Latest()->schema().fields[0].type.declared, Declared::kTinyint);
  EXPECT_EQ(Metadata()->properties.at("sandur.column.4.type"), "char(3)");
  EXPECT_EQ(Latest()->definition().properties,
            (Properties{{"write.parquet.compression-codec", "zstd"}}));
  Retype("b", Type::Of(TypeKind::kShort));
  Retype("f", Type::Of(TypeKind::kDouble));
  Retype("d", Type::Decimal(9, 2));
  Retype("v", Type::Text(Declared::kVarchar, 5));
  for (const auto& [column, type] :
       std::vector<std::pair<std::string, Type>>{{"b", Type::Of(TypeKind::kByte)},
                                                 {"b", Type::Of(TypeKind::kDouble)},
                                                 {"f", Type::Of(TypeKind::kFloat)},
                                                 {"d", Type::Decimal(10, 3)},
                                                 {"v", Type::Text(Declared::kVarchar, 4)},
                                                 {"day", Type::Of(TypeKind::kTimestampNtz)}}) {
    EXPECT_ERROR(Retype(column, type), errc::kInvalidSchemaChange, "int to bigint");
  }
  Retype("v", Type::Of(TypeKind::kString));
  EXPECT_FALSE(Metadata()->properties.contains("sandur.column.4.type"));
  EXPECT_ERROR(
      Alter([](TableDefinition& wanted) { wanted.schema.Resolve({"m", "key", "k"}).name = "j"; }),
      errc::kInvalidSchemaChange, "map keys");
  Evolve(AddColumn{{"m", "value"}, Column("z", TypeKind::kInt)});
  EXPECT_EQ(Latest()->schema().Resolve({"m", "value", "z"}).id, 11);
  EXPECT_ERROR(Evolve(AddColumn{{}, Column("n", TypeKind::kInt, false)}),
               errc::kInvalidSchemaChange, "DEFAULT");
  EXPECT_ERROR(Evolve(AddColumn{{}, Column("m.key", TypeKind::kInt)}), errc::kColumnAlreadyExists,
               "m.key");
  EXPECT_ERROR(Evolve(AddColumn{{}, Column("i", TypeKind::kDayTimeInterval)}),
               errc::kUnsupportedDatatype, "interval");
  EXPECT_EQ(Latest()->state().version, std::nullopt);
}

TEST_F(StagingTest, EvolvesSpecsWithJavasIdsAndNames) {
  EXPECT_ERROR(Create(Plain({}, {By(3, "day"), By(3, "hour")})), errc::kInvalidPartitioning,
               "redundant");
  EXPECT_ERROR(Create(Plain({}, {By(2, "day")})), errc::kInvalidPartitioning, "type string");
  Create(Plain({}, {By(1, "bucket[4]"), By(3, "day")}));
  AddField(By(3, "hour"));
  AddField(By(2, "truncate[2]"));
  EXPECT_ERROR(AddField(By(1, "bucket[4]")), errc::kInvalidPartitioning, "redundant");
  EXPECT_ERROR(Evolve(DropColumn{{"id"}}), errc::kColumnInUse, "DROP PARTITION FIELD id_bucket");
  DropFirstField();
  EXPECT_ERROR(Evolve(AddColumn{{}, Column("id_bucket", TypeKind::kInt)}),
               errc::kInvalidPartitioning, "same name");
  AddField(By(1, "bucket[4]"));
  EXPECT_EQ(
      Spec(),
      "1001:ts_day:day 1002:ts_hour:hour 1003:name_trunc_2:truncate[2] 1000:id_bucket:bucket[4]");
  Alter([](TableDefinition& wanted) { wanted.partitioning.fields.pop_back(); });
  EXPECT_EQ(Metadata()->spec_id, 3);
}

TEST_F(StagingTest, Version1VoidsDroppedFields) {
  Create(Plain({{"format-version", "1"}}, {By(2), By(3, "year")}));
  DropFirstField();
  EXPECT_EQ(Spec(), "1000:name:void 1001:ts_year:year");
  AddField(By(2));
  EXPECT_EQ(Spec(), "1000:name_1000:void 1001:ts_year:year 1002:name:identity");
  EXPECT_EQ(Metadata()->document["partition-spec"].size(), 3);
}

TEST_F(StagingTest, FilesOfAnOldSpecOutliveItsColumn) {
  Create(Plain({}, {By(2)}));
  Append({File("a", 0, {"p"}), File("b", 0, {"q"})});
  DropFirstField();
  Evolve(DropColumn{{"name"}});
  Change rewrite = Removal("a");
  rewrite.added = rewrite.removed;
  rewrite.added[0].path = File("c").path;
  Commit(rewrite);
  EXPECT_EQ(Files(Latest()), "b c");
  EXPECT_EQ(Entries().at("c").spec_id, 0);
  EXPECT_EQ(Summary().at("operation"), "overwrite");
}

TEST_F(StagingTest, GuardsSortOrderAndIdentifierFields) {
  Create(Plain());
  const auto identify = [&](FieldId id) {
    Alter([&](TableDefinition& wanted) { wanted.identifier_fields = {id}; });
  };
  const auto order = [&](std::vector<SortField> fields) {
    Alter([&](TableDefinition& wanted) { wanted.sort_order = fields; });
    return Metadata()->sort_order_id;
  };
  EXPECT_ERROR(identify(1), errc::kInvalidSchemaChange, "NOT NULL");
  EXPECT_ERROR(identify(4), errc::kInvalidSchemaChange, "double");
  Evolve(SetColumnNullable{{"id"}, false});
  identify(1);
  EXPECT_ERROR(Evolve(SetColumnNullable{{"id"}, true}), errc::kInvalidSchemaChange, "NOT NULL");
  EXPECT_ERROR(Evolve(DropColumn{{"id"}}), errc::kColumnInUse, "identifier");
  EXPECT_ERROR(order({{2, Transform::Parse("day")}}), errc::kInvalidPartitioning, "order by");
  EXPECT_EQ(order({{.source_id = 2, .descending = true}}), 1);
  EXPECT_ERROR(Evolve(DropColumn{{"name"}}), errc::kColumnInUse, "sort order");
  EXPECT_EQ(order({}), 0);
  EXPECT_EQ(order({{.source_id = 2, .descending = true}}), 1);
  EXPECT_EQ(Latest()->state().derived_properties.at("sort-order"), "name DESC NULLS FIRST");
}

TEST_F(StagingTest, ValidatesPropertiesAndFollowsColumns) {
  Create(Plain({{"schema.name-mapping.default",
                 R"([{"field-id":1,"names":["id"]},{"field-id":4,"names":["x"]}])"},
                {"write.metadata.metrics.column.id", "full"},
                {"write.metadata.metrics.column.x", "none"},
                {"write.parquet.row-group-limit", "7"},
                {"read.split.target-size", "9"},
                {"write.data.path", "elsewhere/"}}));
  EXPECT_EQ(Latest()->Rules().parquet.row_group_rows, 7);
  EXPECT_EQ(Latest()->state().split_bytes, 9);
  EXPECT_THAT(Latest()->NewDataPath({}, 0), testing::StartsWith(location_ + "/elsewhere/"));
  for (const auto& [key, value] : Properties{{"format-version", "1"},
                                             {"write.target-file-size-bytes", "1mb"},
                                             {"write.parquet.compression-codec", "zip"},
                                             {"current-snapshot-id", "1"},
                                             {"write.metadata.metrics.column.nope", "full"},
                                             {"sandur.column.1.type", "tinyint"},
                                             {"write.metadata.metrics.default", "truncate(0)"},
                                             {"write.metadata.path", "/m"}}) {
    EXPECT_ERROR(Set(key, value), errc::kInvalidProperty, key);
  }
  Evolve(RenameColumn{{"id"}, "key"});
  Evolve(DropColumn{{"x"}});
  Evolve(AddColumn{{}, Column("x", TypeKind::kInt)});
  const Properties properties = Latest()->definition().properties;
  EXPECT_EQ(properties.at("write.metadata.metrics.column.key"), "full");
  EXPECT_FALSE(properties.contains("write.metadata.metrics.column.x"));
  EXPECT_EQ(
      properties.at("schema.name-mapping.default"),
      R"([{"field-id":1,"names":["id","key"]},{"field-id":4,"names":["x"]},{"field-id":5,"names":[]}])");
}

TEST_F(StagingTest, ConstraintsAndAnnotationsSurviveOtherEngines) {
  TableDefinition definition{
      .schema =
          Schema::Numbered({Column("date", TypeKind::kDate),
                            Column("n", TypeKind::kShort),
                            {"s", Type::Array(Type::Struct({Column("n", TypeKind::kInt)}))}})};
  definition.schema.fields[1].metadata = {{"unit", "m"}};
  definition.checks = {{"a", "`Date` > DATE '2020-01-01' OR CAST('date' AS date) IS NULL"},
                       {"b", "s[n].n > 1 /* n */"}};
  Create(definition);
  EXPECT_EQ(Latest()->definition().checks, definition.checks);
  EXPECT_ERROR(Evolve(DropColumn{{"date"}}), errc::kColumnInUse, "constraint a");

  Tamper([](Json& document) {
    Json& fields = document["schemas"][0]["fields"];
    fields[0]["name"] = "the day";
    fields[1]["type"] = "long";
    fields[2]["type"]["element"]["fields"][0]["name"] = "inner";
  });
  EXPECT_EQ(Latest()->definition().checks[0].sql,
            "`the day` > DATE '2020-01-01' OR CAST('date' AS date) IS NULL");
  EXPECT_EQ(Latest()->definition().checks[1].sql, "s[n].inner > 1 /* n */");
  EXPECT_EQ(Latest()->schema().fields[1].type.declared, Declared::kNone);
  EXPECT_EQ(Latest()->schema().fields[1].metadata, (Properties{{"unit", "m"}}));

  Tamper([](Json& document) { document["schemas"][0]["fields"].erase(0); });
  Evolve(RenameColumn{{"n"}, "m"});
  EXPECT_EQ(Latest()->definition().checks,
            (std::vector<CheckConstraint>{{"b", "s[m].inner > 1 /* n */"}}));
}

TEST_F(StagingTest, DefaultsNeedVersion3) {
  Field field = Column("n", TypeKind::kInt, false);
  field.initial_default = field.write_default = int64_t{7};
  EXPECT_EQ(table_->StageCreate({.schema = Schema::Numbered({field})})->state().min_writer_version,
            3);
  Create(Plain());
  EXPECT_ERROR(Evolve(AddColumn{{}, field}), errc::kUnsupportedTableFeature,
               "'format-version' = '3'");
  Set("format-version", "3");
  Evolve(AddColumn{{}, field});
  EXPECT_EQ(Metadata()->document["schemas"][1]["fields"][4]["initial-default"], 7);
  EXPECT_ERROR(
      Alter([](TableDefinition& wanted) { wanted.schema.fields[4].initial_default = int64_t{8}; }),
      errc::kInvalidSchemaChange, "initial default");
}

TEST(SingleValue, RoundTripsTheSpecificationsJson) {
  for (const auto& [type, json] : std::vector<std::pair<Type, Json>>{
           {Type::Of(TypeKind::kBoolean), true},
           {Type::Of(TypeKind::kLong), INT64_MIN},
           {Type::Of(TypeKind::kFloat), 1.5},
           {Type::Decimal(4, 2), "14.20"},
           {Type::Of(TypeKind::kDate), "2017-11-16"},
           {Type::Of(TypeKind::kTime), "22:31:08.123456"},
           {Type::Of(TypeKind::kTimestampNtz), "1969-12-31T22:31:08.123456"},
           {Type::Of(TypeKind::kTimestamp), "2017-11-16T22:31:08.000000+00:00"},
           {Type::Of(TypeKind::kTimestampNanos), "1969-11-16T22:31:08.123456789+00:00"},
           {Type::Of(TypeKind::kUuid), "f79c3e09-677c-4bbd-a479-3f349cb785e7"},
           {Type::Of(TypeKind::kBinary), "000102FF"}}) {
    const Value value = ValueFromJson(json, type);
    EXPECT_EQ(ValueToJson(value, type), json);
    EXPECT_TRUE(ValueFromBytes(ValueToBytes(value, type), type) == value) << json;
  }
  EXPECT_ERROR(ValueToJson(HUGE_VAL, Type::Of(TypeKind::kDouble)), errc::kInvalidDefaultValue,
               "double");
}

TEST_F(StagingTest, RequirementsCoverWhatTheUpdatesAssume) {
  Create(Plain());
  const MetadataPtr base = Metadata();
  const auto hold = [&](const TableMetadata* made_for, const Update& update) {
    return std::ranges::all_of(RequirementsOf(made_for, {update}), [&](const Requirement& each) {
      return Holds(each, Metadata().get());
    });
  };
  EXPECT_TRUE(hold(base.get(), SetSnapshotRef{kMainBranch, 1}));
  EXPECT_FALSE(hold(nullptr, AssignUuid{"u"}));
  Append({File("a")});
  AddField(By(1));
  EXPECT_FALSE(hold(base.get(), SetSnapshotRef{kMainBranch, 1}));
  EXPECT_FALSE(hold(base.get(), AddSpec{}));
  EXPECT_TRUE(hold(base.get(), AddSchema{}));
}

}  // namespace
}  // namespace sandur::iceberg
