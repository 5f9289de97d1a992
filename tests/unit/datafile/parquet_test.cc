#include <arrow/api.h>
#include <arrow/io/api.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/page_index.h>
#include <parquet/statistics.h>

#include <fstream>

#include "core/calendar.h"
#include "core/text.h"
#include "datafile/splicer.h"
#include "datafile/thrift.h"
#include "model.h"

namespace sandur::datafile::test {
namespace {

using enum TypeKind;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using WriterTest = FileTest;
using ReaderTest = FileTest;

Batch OneColumn(const std::shared_ptr<arrow::DataType>& type, const std::string& values) {
  const auto array = FromJson(type, values);
  return arrow::RecordBatch::Make(arrow::schema({arrow::field("c", type)}), array->length(),
                                  {array});
}

std::shared_ptr<parquet::FileMetaData> Footer(const std::string& path) {
  return parquet::ParquetFileReader::OpenFile(path)->metadata();
}

TEST_F(WriterTest, RandomRowsInSlicesReadBackWithExactStatistics) {
  const std::vector<std::string> codecs = {"none", "snappy",  "gzip",  "ZSTD",
                                           "lz4",  "lz4_raw", "brotli"};
  for (uint64_t seed = 1; seed <= 70 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const FileLayout layout{.fields = random.MakeFields(5, 3),
                            .conventions = kById,
                            .options = {.codec = codecs[seed % codecs.size()],
                                        .row_group_rows = 250,
                                        .page_bytes = 64 << random.Below(8)}};
    const std::vector<Cell> rows = random.MakeRows(layout.fields, 300);
    const Batch batch = ToBatch(rows, layout.fields);
    ParquetWriter writer(context_, NewPath(), layout);
    const int64_t longest = random.OneIn(3) ? 3 : 200;
    for (int64_t first = 0, count = 0; first < batch->num_rows(); first += count) {
      count = random.Below(longest);
      writer.Write(batch->Slice(first, count));
    }
    const WrittenFile file = writer.Finish();
    EXPECT_TRUE(SameRows(Read(file.path, layout.fields, kById), batch));
    EXPECT_TRUE(SameRows(ReadForeign(file.path, layout.fields), batch));
    EXPECT_EQ(Describe(file.stats), Describe(StatsOf(rows, layout.fields)));
    EXPECT_EQ(file.size_bytes, context_.storage->Open(file.path)->size());
    EXPECT_THAT(file.split_offsets, ElementsAre(4, Footer(file.path)->RowGroup(1)->file_offset()));
  }
}

TEST_F(WriterTest, StoresTypesAndIdsAsTheFormatsAsk) {
  FileLayout layout{
      .fields = Schema::Numbered(
                    {Column("a", Type::Decimal(9, 2)), Column("b", Type::Decimal(18, 2)),
                     Column("c", Type::Decimal(19, 2)), Column("t", kTimestamp),
                     Column("n", kTimestampNtz), Column("l", Type::Array(Type::Of(kUuid), false)),
                     Column("v", kVariant), Column("u", kNull)})
                    .fields,
      .conventions = kById};
  layout.fields[0].nullable = false;
  layout.fields[0].physical_name = "col-1";
  const Batch rows =
      FromJson(layout.fields, R"([["1.00", null, "-1.00", 1, 2, [], ["m", "v"], null]])");
  const std::string path = Write(layout, rows).path;
  EXPECT_TRUE(SameRows(Read(path, layout.fields, kById), rows));
  const std::string schema = Footer(path)->schema()->ToString();
  for (const char* line :
       {"required int32 field_id=1 col-1 (Decimal(precision=9, scale=2))",
        "optional int64 field_id=2 b", "fixed_len_byte_array(9) field_id=3 c",
        "t (Timestamp(isAdjustedToUTC=true, timeUnit=micro",
        "n (Timestamp(isAdjustedToUTC=false, timeUnit=micro", "repeated group field_id=-1 list",
        "required fixed_len_byte_array(16) field_id=9 element (UUID)", "v (Variant(1))",
        "required binary field_id=-1 metadata"}) {
    EXPECT_THAT(schema, HasSubstr(line));
  }
  EXPECT_THAT(schema, ::testing::Not(HasSubstr(" u ")));
  layout.conventions.write_ids = FileConventions::WriteIds::kStructFields;
  EXPECT_THAT(Footer(Write(layout, rows).path)->schema()->ToString(),
              ::testing::AllOf(HasSubstr("field_id=6 l"), HasSubstr("field_id=-1 element")));
}

TEST_F(WriterTest, UsesADictionaryOnlyWhileItPays) {
  const FileLayout layout{
      .fields = {Column("few", kString), Column("unique", kLong), Column("later_unique", kString)}};
  constexpr int64_t kRows = 100'000;
  std::vector<std::vector<Value>> values(3);
  for (int64_t i = 0; i < kRows; ++i) {
    values[0].push_back(i % 7 == 0 ? Value() : Format("a longer value {}", i % 3000));
    values[1].emplace_back(i);
    values[2].emplace_back(Format("{:040}", i < kRows / 2 ? i % 2 : i));
  }
  arrow::ArrayVector columns;
  for (size_t i = 0; i < values.size(); ++i)
    columns.push_back(ArrayOf(values[i], layout.fields[i].type));
  const Batch rows = arrow::RecordBatch::Make(ToArrow(layout.fields), kRows, columns);
  const std::string path = Write(layout, rows).path;
  EXPECT_TRUE(SameRows(ReadForeign(path, layout.fields), rows));
  const auto footer = Footer(path);
  const auto group = footer->RowGroup(0);
  using enum parquet::Encoding::type;
  EXPECT_THAT(group->ColumnChunk(0)->encodings(), ElementsAre(PLAIN_DICTIONARY, RLE));
  EXPECT_THAT(group->ColumnChunk(1)->encodings(), ElementsAre(PLAIN, RLE));
  EXPECT_THAT(group->ColumnChunk(2)->encodings(), ElementsAre(PLAIN_DICTIONARY, PLAIN, RLE));
  const auto file = parquet::ParquetFileReader::OpenFile(path);
  const auto index = std::static_pointer_cast<parquet::Int64ColumnIndex>(
      file->GetPageIndexReader()->RowGroup(0)->GetColumnIndex(1));
  EXPECT_EQ(index->boundary_order(), parquet::BoundaryOrder::Ascending);
  ASSERT_EQ(index->min_values().size(), 13);
  for (int64_t page = 0; page < 13; ++page) {
    EXPECT_EQ(index->min_values()[page], page * 8192);
    EXPECT_EQ(index->max_values()[page], std::min((page + 1) * 8192, kRows) - 1);
  }
}

TEST_F(WriterTest, GivesNoBoundsThatWouldHideANaNAndShortensLongOnes) {
  const FileLayout layout{.fields = {Column("x", kDouble, 1), Column("s", kString, 2)},
                          .options = {.row_group_rows = 2}};
  const std::string text(5000, 'm');
  const WrittenFile file = Write(
      layout, FromJson(layout.fields,
                       Format(R"([[1, "{}"], [NaN, null], [0.0, null], [-0.0, null]])", text)));
  const auto footer = Footer(file.path);
  EXPECT_FALSE(footer->RowGroup(0)->ColumnChunk(0)->statistics()->HasMinMax());
  EXPECT_FALSE(footer->RowGroup(0)->ColumnChunk(0)->GetColumnIndexLocation());
  EXPECT_TRUE(footer->RowGroup(1)->ColumnChunk(0)->GetColumnIndexLocation());
  EXPECT_TRUE(std::signbit(std::get<double>(file.stats.at(1).lower.value())));
  EXPECT_EQ(file.stats.at(1).upper, Value(1.0));
  EXPECT_EQ(file.stats.at(2).lower, Value(text.substr(0, 256)));
  EXPECT_EQ(file.stats.at(2).upper, Value(text.substr(0, 255) + "n"));
  EXPECT_EQ(footer->RowGroup(0)->ColumnChunk(1)->statistics()->is_max_value_exact(), false);
}

TEST_F(WriterTest, EndsRowGroupsBySizeOrOnRequest) {
  const FileLayout layout{.fields = {Column("s", kString)}, .options = {.row_group_bytes = 1000}};
  const Batch rows = arrow::RecordBatch::Make(
      ToArrow(layout.fields), 25, {Repeat(std::string(96, 'x'), Type::Of(kString), 25)});
  ParquetWriter writer(context_, NewPath(), layout);
  writer.Write(rows);
  EXPECT_EQ(writer.BufferedBytes(), 500);
  writer.EndRowGroup();
  EXPECT_EQ(writer.BufferedBytes(), 0);
  EXPECT_EQ(writer.Finish().split_offsets.size(), 3);
  EXPECT_EQ(ReadForeign(Write(layout, rows->Slice(0, 0)).path, layout.fields)->num_rows(), 0);
}

TEST_F(WriterTest, RefusesWhatItCannotStoreAndLeavesNoFile) {
  Field required = Column("x", kInt);
  required.nullable = false;
  const std::vector<Field> nested = {Column("s", Type::Struct({required}))};
  EXPECT_ERROR(Write({.fields = {required}, .options = {.row_group_rows = 1}},
                     FromJson({required}, "[[1], [null]]")),
               errc::kNotNullConstraintViolation, "column x");
  EXPECT_ERROR(Write({.fields = nested}, FromJson(nested, "[[[null]]]")),
               errc::kNotNullConstraintViolation, "column s.x");
  const std::vector<Field> fixed = {Column("f", Type{.kind = kFixed, .length = 2})};
  EXPECT_ERROR(Write({.fields = fixed}, FromJson(fixed, R"([["abc"]])")),
               errc::kIncompatibleDataForTable, "2 bytes");
  EXPECT_ERROR(Write({.fields = fixed}, FromJson({required}, "[[1]]")), errc::kInternalError,
               "int32");
  EXPECT_ERROR(Write({.fields = {Column("e", Type::Struct({}))}}, nullptr),
               errc::kUnsupportedDatatype, "without fields");
  EXPECT_ERROR(Write({.fields = fixed, .options = {.codec = "lzo"}}, nullptr),
               errc::kInvalidProperty, "lzo");
  EXPECT_ERROR(Write({.fields = fixed, .options = {.compression_level = 99}}, nullptr),
               errc::kInvalidProperty, "level 99");
  EXPECT_THAT(context_.storage->ListNames(folder_.path()), ElementsAre());
}

TEST_F(ReaderTest, FindsFieldsByNameMappingOrPosition) {
  const std::vector<Field> stored = {
      Column("a", kInt), Column("A", kInt),
      Column("ps", Type::Array(Type::Struct({Column("x", kInt), Column("y", kInt)})))};
  const std::string path =
      Write({.fields = stored}, FromJson(stored, "[[1, 2, [[3, 4], null]]]")).path;
  const auto points = [](const std::string& name, const Field& child) {
    return Column(name, Type::Array(Type::Struct({child})), 3);
  };

  const std::vector<Field> named = {points("PS", Column("Y", kLong)), Column("A", kInt),
                                    Column("new", kInt)};
  EXPECT_TRUE(SameRows(Read(path, named), FromJson(named, "[[[[4], null], 2, null]]")));

  const std::vector<Field> numbered = {Column("renamed", kInt, 2),
                                       points("points", Column("x", kInt, 6))};
  FileConventions conventions = kById;
  EXPECT_ERROR(Read(path, numbered, conventions), errc::kUnsupportedFeature, "no field ids");
  conventions.number_by_position = true;
  EXPECT_TRUE(
      SameRows(Read(path, numbered, conventions), FromJson(numbered, "[[2, [[3], null]]]")));
  conventions.name_mapping = {{2, {"old", "a"}}, {3, {"ps"}, {{4, {"element"}, {{6, {"y"}}}}}}};
  EXPECT_TRUE(
      SameRows(Read(path, numbered, conventions), FromJson(numbered, "[[1, [[4], null]]]")));
  EXPECT_EQ(Read(path, {})->num_rows(), 1);
}

TEST_F(ReaderTest, FillsAbsentFieldsAndPrunesByWhatItCanTrust) {
  Schema schema{.fields = {Column("n", kInt, 1), Column("x", kFloat, 2),
                           Column("s", Type::Struct({Column("old", kInt, 4)}), 3)}};
  const Batch rows = FromJson(schema.fields, "[[1, 1, [1]], [5, 2, null]]");
  const std::string path = Write({.fields = schema.fields}, rows).path;
  const std::string foreign = WriteForeign(rows);
  Field added = Column("added", kLong, 5);
  added.initial_default = int64_t{7};
  schema.fields[0].type = Type::Of(kLong);
  schema.fields[2].type.children = {added};
  added.id = 6;
  schema.fields.push_back(added);
  EXPECT_TRUE(SameRows(Read(path, schema.fields, {}, {{1, int64_t{9}}}),
                       FromJson(schema.fields, "[[1, 1, [7], 7], [5, 2, null, 7]]")));
  EXPECT_TRUE(SameRows(Read(path, schema.fields, {.stores_partition_columns = false},
                            {{1, int64_t{9}}, {6, Value()}}),
                       FromJson(schema.fields, "[[9, 1, [7], null], [9, 2, null, null]]")));

  using Op = Predicate::Op;
  const auto match = [&](const std::string& file, FieldId id, Op op, const Value& value) {
    return ParquetReader(context_, file)
        .MatchRowGroup(0, schema, Predicate::Test(op, *schema.Find(id), {value}));
  };
  EXPECT_EQ(match(foreign, 1, Op::kGreater, int64_t{5}), Match::kNone);
  EXPECT_EQ(match(foreign, 1, Op::kGreater, int64_t{1}), Match::kSome);
  EXPECT_EQ(match(foreign, 1, Op::kGreater, int64_t{0}), Match::kAll);
  EXPECT_EQ(match(path, 2, Op::kGreater, 2.0), Match::kNone);
  EXPECT_EQ(match(foreign, 2, Op::kGreater, 2.0), Match::kSome) << "it may hold a NaN";
  EXPECT_EQ(match(path, 6, Op::kIn, int64_t{7}), Match::kAll);
  EXPECT_EQ(match(path, 5, Op::kIn, int64_t{7}), Match::kSome) << "its parent may be NULL";
}

TEST_F(ReaderTest, ReadsOtherWritersTypes) {
  const auto expect = [&](const std::shared_ptr<arrow::DataType>& stored, const std::string& values,
                          const Type& type, const std::string& expected) {
    parquet::ArrowWriterProperties::Builder with_schema;
    const std::string path =
        WriteForeign(OneColumn(stored, values), nullptr, with_schema.store_schema());
    const std::vector<Field> fields = ParquetReader(context_, path).FileFields();
    EXPECT_EQ(ToString(fields[0].type), ToString(type));
    EXPECT_TRUE(SameRows(Read(path, fields), OneColumn(ToArrow(type), expected)));
  };
  expect(arrow::uint8(), "[255, null]", Type::Of(kShort), "[255, null]");
  expect(arrow::uint32(), "[4294967295]", Type::Of(kLong), "[4294967295]");
  expect(arrow::uint64(), "[18446744073709551615]", Type::Decimal(20, 0),
         R"(["18446744073709551615"])");
  expect(arrow::float16(), "[1.5]", Type::Of(kFloat), "[1.5]");
  expect(arrow::timestamp(arrow::TimeUnit::MILLI, "Europe/Oslo"), "[-1]", Type::Of(kTimestamp),
         "[-1000]");
  expect(arrow::timestamp(arrow::TimeUnit::NANO), "[-1, 1999]", Type::Of(kTimestampNtz), "[-1, 1]");
  expect(arrow::time32(arrow::TimeUnit::MILLI), "[2]", Type::Of(kTime), "[2000]");
  expect(arrow::dictionary(arrow::int8(), arrow::utf8()), R"(["a", null])", Type::Of(kString),
         R"(["a", null])");
  expect(arrow::fixed_size_binary(2), R"([null, "ab"])", Type::Of(kBinary), R"([null, "ab"])");
  expect(arrow::large_list(arrow::null()), "[[null], []]", Type::Array({}), "[[null], []]");

  const std::string extremes =
      R"(["0001-01-01 00:00:00.000001", null, "9999-12-31 23:59:59.999999"])";
  const Batch times = OneColumn(ToArrow(Type::Of(kTimestamp)), extremes);
  parquet::ArrowWriterProperties::Builder int96;
  EXPECT_TRUE(
      SameRows(Read(WriteForeign(times, nullptr, int96.enable_deprecated_int96_timestamps()),
                    {Column("c", kTimestamp)}),
               times));
}

TEST_F(ReaderTest, RefusesTypesThatDoNotFit) {
  const std::string path = WriteForeign(OneColumn(arrow::int64(), "[1000]"));
  EXPECT_ERROR(Read(path, {Column("c", kInt)}), errc::kDatatypeMismatch,
               path + ": column c is stored as bigint, which cannot be read as int");
  EXPECT_ERROR(Read(path, {Column("c", kString)}), errc::kDatatypeMismatch, "as string");
  EXPECT_ERROR(Read(path, {Column("c", Type::Array(Type::Of(kLong)))}), errc::kDatatypeMismatch,
               "as array<bigint>");
  EXPECT_ERROR(Read(path, {Column("c", Type::Decimal(4, 1))}), errc::kNumericValueOutOfRange,
               "column c");
}

TEST_F(ReaderTest, JoinsShreddedVariants) {
  const auto shreds = [](const std::shared_ptr<arrow::DataType>& typed) {
    return arrow::struct_({{"value", arrow::binary()}, {"typed_value", typed}});
  };
  const auto stored = arrow::struct_(
      {{"metadata", arrow::binary()},
       {"value", arrow::binary()},
       {"typed_value", arrow::struct_({{"a", shreds(arrow::list(shreds(arrow::int8())))}})}});
  const auto join = [&](const std::string& value, const std::string& typed) {
    // The names are "b" and "a".
    const std::string row =
        Format(R"([["\u0001\u0002\u0000\u0001\u0002ba", {}, {}]])", value, typed);
    const Batch rows = Read(WriteForeign(OneColumn(stored, row)), {Column("c", kVariant)});
    const auto& variants = static_cast<const arrow::StructArray&>(*rows->column(0));
    const std::string bytes = std::get<std::string>(ValueAt(*variants.field(1), 0));
    return std::vector<int>(bytes.begin(), bytes.end());
  };
  const std::string b_is_true = R"("\u0002\u0001\u0000\u0000\u0001\u0004")";
  EXPECT_THAT(join("null", "null"), ElementsAre(0));
  EXPECT_THAT(join(R"("\u0005x")", "null"), ElementsAre(5, 'x'));
  EXPECT_THAT(join("null", "[[null, null]]"), ElementsAre(2, 0, 0));
  // {"a": [7, null], "b": true}
  EXPECT_THAT(join(b_is_true, "[[null, [[null, 7], [null, null]]]]"),
              ElementsAre(2, 2, 1, 0, 1, 0, 9, 4, 3, 2, 0, 2, 3, 12, 7, 0));
  EXPECT_ERROR(join(R"("\u0005x")", "[[null, null]]"), errc::kCorruptFile, "variant");
  EXPECT_ERROR(join("null", R"([["\u0000", []]])"), errc::kCorruptFile, "variant");
}

TEST_F(ReaderTest, RebasesSparksLegacyCalendar) {
  const auto read = [&](TypeKind kind, int64_t value, const std::string& zone) {
    const auto notes =
        arrow::key_value_metadata({"org.apache.spark.version", "org.apache.spark.legacyDateTime",
                                   "org.apache.spark.timeZone"},
                                  {"3.5.0", "", zone});
    const std::string path = WriteForeign(
        OneColumn(ToArrow(Type::Of(kind)), Format("[{}]", value))->ReplaceSchemaMetadata(notes));
    return std::get<int64_t>(ValueAt(*Read(path, {Column("c", kind)})->column(0), 0));
  };
  EXPECT_EQ(read(kDate, -719'164, "CET"), DaysFromDate({1, 1, 1}));
  EXPECT_EQ(read(kDate, -171'596, "CET"), DaysFromDate({1500, 3, 1})) << "the Julian 29 February";
  EXPECT_EQ(read(kDate, -171'595, "CET"), DaysFromDate({1500, 3, 1}));
  EXPECT_EQ(read(kDate, -141'428, "CET"), DaysFromDate({1582, 10, 4}));
  EXPECT_EQ(read(kDate, -141'427, "CET"), DaysFromDate({1582, 10, 15}));
  EXPECT_EQ(read(kTimestamp, -719'164 * kMicrosPerDay + 5, "UTC"),
            DaysFromDate({1, 1, 1}) * kMicrosPerDay + 5);
  EXPECT_EQ(read(kTimestamp, -5, "Europe/Oslo"), -5);
  EXPECT_EQ(read(kTimestamp, -40'000 * kMicrosPerDay, "America/Los_Angeles"),
            -40'000 * kMicrosPerDay - 422 * kMicrosPerSecond);
  EXPECT_EQ(read(kTimestamp, -719'164 * kMicrosPerDay, ""),
            DaysFromDate({1, 1, 1}) * kMicrosPerDay);
  EXPECT_ERROR(read(kTimestamp, -30'000 * kMicrosPerDay, "Atlantis"), errc::kUnsupportedFeature,
               "legacy calendar");
}

TEST_F(ReaderTest, ReadsLegacyListsAndMaps) {
  using parquet::ConvertedType;
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  const auto leaf = [](Repetition::type repetition) {
    return parquet::schema::Int32("x", repetition);
  };
  const auto wrap = [&](const std::string& name, const std::string& inner,
                        ConvertedType::type type) {
    return GroupNode::Make(
        name, Repetition::REQUIRED,
        {GroupNode::Make(inner, Repetition::REPEATED, {leaf(Repetition::REQUIRED)})}, type);
  };
  const auto root =
      GroupNode::Make("m", Repetition::REQUIRED,
                      {leaf(Repetition::REPEATED),
                       GroupNode::Make("two_level", Repetition::REQUIRED,
                                       {leaf(Repetition::REPEATED)}, ConvertedType::LIST),
                       wrap("avro", "array", ConvertedType::LIST),
                       wrap("thrift", "thrift_tuple", ConvertedType::LIST),
                       wrap("hive", "bag", ConvertedType::LIST),
                       wrap("keys", "map", ConvertedType::MAP_KEY_VALUE)});
  const std::string path = NewPath();
  const auto writer = parquet::ParquetFileWriter::Open(
      Unwrap(arrow::io::FileOutputStream::Open(path)), std::static_pointer_cast<GroupNode>(root));
  parquet::RowGroupWriter* group = writer->AppendRowGroup();
  const std::vector<int16_t> definitions = {1, 1, 0};
  const std::vector<int16_t> repetitions = {0, 1, 0};
  const std::vector<int32_t> values = {1, 2};
  for (int i = 0; i < group->num_columns(); ++i) {
    static_cast<parquet::Int32Writer*>(group->NextColumn())
        ->WriteBatch(3, definitions.data(), repetitions.data(), values.data());
  }
  writer->Close();
  const std::vector<Field> fields = ParquetReader(context_, path).FileFields();
  EXPECT_EQ(ToString(Type::Struct(fields)),
            "struct<x:array<int>,two_level:array<int>,avro:array<struct<x:int>>,thrift:array<"
            "struct<x:int>>,hive:array<int>,keys:map<int,void>>");
  const Batch expected = FromJson(fields,
                                  "[[[1, 2], [1, 2], [[1], [2]], [[1], [2]], [1, 2], [[1, null], "
                                  "[2, null]]], [[], [], [], [], [], []]]");
  EXPECT_TRUE(SameRows(Read(path, fields), expected));
  const auto spliced =
      Splicer(context_, ParquetReader(context_, path), fields, NewPath(), {.fields = fields})
          .Finish();
  EXPECT_TRUE(SameRows(ReadForeign(spliced.value().path, fields), expected));
}

TEST_F(ReaderTest, KeepsBatchesSmallWhenADictionaryHoldsALargeValue) {
  const std::vector<Field> fields = {Column("c", kString)};
  const auto indices = Repeat(int64_t{0}, Type::Of(kInt), 5000);
  const auto column = Unwrap(arrow::DictionaryArray::FromArrays(
      indices, Repeat(std::string(900'000, 'x'), fields[0].type, 1)));
  const std::string path = WriteForeign(
      arrow::RecordBatch::Make(arrow::schema({arrow::field("c", column->type())}), 5000, {column}));
  EXPECT_THAT(ParquetReader(context_, path).Read(0, fields)->Next()->num_rows(),
              ::testing::AllOf(::testing::Gt(0), ::testing::Lt(100)));
}

TEST_F(ReaderTest, DamagedFilesGiveErrorsThatNameThem) {
  Random random(11);
  const FileLayout layout{
      .fields = Schema::Numbered(
                    {Column("a", kLong),
                     Column("m", Type::Map(Type::Of(kString), Type::Array(Type::Of(kDouble))))})
                    .fields,
      .options = {.codec = "none", .row_group_rows = 20}};
  const Batch rows = ToBatch(random.MakeRows(layout.fields, 40), layout.fields);
  const std::string path = NewPath();
  const auto read_as = [&](const std::string& bytes) {
    std::ofstream(path, std::ios::binary) << bytes;
    return Read(path, layout.fields);
  };
  const std::string ours = context_.storage->ReadAll(Write(layout, rows).path);
  for (size_t size = 0; size < ours.size(); size += 13)
    EXPECT_ERROR(read_as(ours.substr(0, size)), errc::kCorruptFile, path);
  EXPECT_ERROR(read_as(std::string(ours).replace(40, 2, "\x55\xAA")), errc::kCorruptFile,
               "checksum");
  EXPECT_ERROR(read_as(std::string(ours).erase(10, 500)), errc::kCorruptFile, path);
  EXPECT_ERROR(read_as("PARE........PARE"), errc::kUnsupportedFeature, "encrypted");
  EXPECT_ERROR(thrift::Struct::Parse(std::string(100'000, '\x1C')), errc::kCorruptFile,
               "malformed");

  // Arrow writes no checksums, so damage reaches the decoders. Some damage changes only a value.
  for (const std::string& original : {ours, context_.storage->ReadAll(WriteForeign(rows))}) {
    for (size_t at = 0; at < original.size(); ++at) {
      std::string damaged = original;
      damaged[at] = static_cast<char>(damaged[at] ^ (1 + random.Below(255)));
      try {
        EXPECT_EQ(read_as(damaged)->num_rows(), rows->num_rows()) << at;
      } catch (const Error& error) {
        EXPECT_THAT(error.code(), ::testing::AnyOf(errc::kCorruptFile, errc::kDatatypeMismatch,
                                                   errc::kUnsupportedFeature))
            << error.what();
        EXPECT_THAT(error.message(), HasSubstr(path));
      }
    }
  }
}

TEST(ArrowBridgeTest, ConformsForeignLayouts) {
  const auto expect = [](const std::shared_ptr<arrow::DataType>& foreign, const std::string& sql,
                         const std::string& values) {
    const Type type = FromArrow(*arrow::schema({arrow::field("c", foreign)}))[0].type;
    EXPECT_EQ(ToString(type), sql);
    const auto conformed = Conform(FromJson(foreign, values)->Slice(1), type);
    EXPECT_EQ(conformed->ValidateFull(), arrow::Status::OK());
    EXPECT_TRUE(conformed->Equals(FromJson(ToArrow(type), values)->Slice(1)))
        << conformed->ToString();
  };
  expect(arrow::utf8_view(), "string", R"(["a", null, "b"])");
  expect(arrow::dictionary(arrow::int8(), arrow::large_utf8()), "string", R"(["a", null, "b"])");
  expect(arrow::decimal64(5, 2), "decimal(5,2)", R"(["1.00", "-2.50"])");
  expect(arrow::large_list(arrow::uint8()), "array<smallint>", "[[1], null, [255, null]]");
  expect(arrow::fixed_size_list(arrow::int32(), 2), "array<int>", "[[1, 2], null, [3, 4]]");
  expect(arrow::list_view(arrow::struct_({{"x", arrow::uint32()}})), "array<struct<x:bigint>>",
         "[[[1]], [null, [2]]]");
  expect(arrow::map(arrow::large_utf8(), arrow::uint16()), "map<string,int>",
         R"([[["a", 1]], null, [["b", null]]])");
  EXPECT_ERROR(
      Conform(FromJson(arrow::timestamp(arrow::TimeUnit::NANO), "[1]"), Type::Of(kTimestampNtz)),
      errc::kIncompatibleDataForTable, "changing a value");
  EXPECT_ERROR(FromArrow(*arrow::schema({{"wide", arrow::decimal256(50, 0)}})),
               errc::kUnsupportedDatatype, "wide");

  const auto notes =
      arrow::key_value_metadata({"comment", "unit", "PARQUET:field_id"}, {"why", "kg", "1"});
  EXPECT_THAT(FromArrow(*arrow::schema({arrow::field("c", arrow::int32(), false, notes)})),
              ElementsAre(Field{.name = "c",
                                .type = Type::Of(kInt),
                                .nullable = false,
                                .comment = "why",
                                .metadata = {{"unit", "kg"}}}));
}

TEST(ArrowBridgeTest, TakesRowsDescendsAndCarriesErrors) {
  const Schema schema = Schema::Numbered({Column("s", Type::Struct({Column("x", kInt)}))});
  const Batch rows =
      TakeRows(FromJson(schema.fields, "[[[1]], [null], [[3]]]"), std::vector<int64_t>{2, 1});
  EXPECT_TRUE(
      Descend(rows->column(0), schema.ChainOf(2))->Equals(FromJson(arrow::int32(), "[3, null]")));
  arrow::Status status;
  try {
    throw Error(errc::kDivideByZero, "message").Hint("the cure");
  } catch (...) {
    status = CurrentExceptionToStatus();
  }
  EXPECT_ERROR(Check(status), errc::kDivideByZero, "the cure");
}

}  // namespace
}  // namespace sandur::datafile::test
