#include "table/file_source.h"

#include <arrow/api.h>
#include <arrow/json/from_string.h>
#include <arrow/util/compression.h>

#include "core/text.h"
#include "core/value_text.h"
#include "datafile/arrow_bridge.h"
#include "datafile/parquet_writer.h"
#include "support/testing.h"

namespace sandur {
namespace {

using std::string_literals::operator""s;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

Field Column(std::string name, TypeKind kind) {
  return {.name = std::move(name), .type = Type::Of(kind)};
}

std::string Gzip(const std::string& text) {
  const auto codec = Unwrap(arrow::util::Codec::Create(arrow::Compression::GZIP));
  std::string out(text.size() + 100, '\0');
  out.resize(Unwrap(codec->Compress(std::ssize(text), reinterpret_cast<const uint8_t*>(text.data()),
                                    std::ssize(out), reinterpret_cast<uint8_t*>(out.data()))));
  return out;
}

std::string Utf16(std::u16string_view text) {
  return {reinterpret_cast<const char*>(text.data()), text.size() * 2};
}

// "a:int,b:string|1,x|2,NULL"
std::string Show(const RowSourcePtr& source, const Predicate& filter = {}) {
  const std::vector<Field>& fields = source->schema().fields;
  ScanRequest request{.filter = filter};
  std::string text;
  for (const Field& field : fields) {
    text += Format("{}{}:{}", text.empty() ? "" : ",", field.name, ToString(field.type));
    request.columns.push_back(request.columns.size());
  }
  const ScanPtr scan = source->Plan(request);
  for (size_t split = 0; split < scan->split_count(); ++split) {
    const auto reader = scan->Open(split);
    while (const Batch batch = reader->Next()) {
      Check(batch->ValidateFull());
      for (int64_t row = 0; row < batch->num_rows(); ++row) {
        for (int i = 0; i < batch->num_columns(); ++i) {
          text +=
              (i == 0 ? "|" : ",") + FormatValue(ValueAt(*batch->column(i), row), fields[i].type);
        }
      }
    }
  }
  return text;
}

class FileSourceTest : public ::testing::Test {
 protected:
  FileSourceTest() {
    context_.notice = [this](const std::string& text) { notices_.push_back(text); };
  }

  void Put(const std::string& name, const std::string& bytes) {
    context_.storage->Replace(folder_ / name, bytes);
  }

  void PutParquet(const std::string& name, const std::vector<Field>& fields,
                  const std::string& rows) {
    const auto type = arrow::struct_(ToArrow(fields)->fields());
    datafile::ParquetWriter writer(
        context_, folder_ / name,
        {.fields = Schema::Numbered(fields).fields, .options = {.row_group_rows = 2}});
    writer.Write(Unwrap(
        arrow::RecordBatch::FromStructArray(Unwrap(arrow::json::ArrayFromJSONString(type, rows)))));
    writer.Finish();
  }

  RowSourcePtr Open(const std::string& format, const std::string& name,
                    const Properties& options = {},
                    const std::optional<std::vector<Field>>& fields = {}) {
    return OpenFileSource(context_, {format, folder_ / name, fields, options});
  }

  std::string Csv(const std::string& bytes, const Properties& options = {},
                  const std::optional<std::vector<Field>>& fields = {}) {
    Put("file", bytes);
    return Show(Open("csv", "file", options, fields));
  }

  std::string Json(const std::string& bytes, const std::optional<std::vector<Field>>& fields = {}) {
    Put("file", bytes);
    return Show(Open("json", "file", {}, fields));
  }

  RowSourcePtr ByName(const std::string& format, const std::string& bytes,
                      const std::vector<Field>& fields, const Properties& options = {}) {
    Put("file", bytes);
    return OpenFileSource(context_, {format, folder_ / "file", fields, options, true});
  }

  const std::vector<std::string>& notices() const { return notices_; }

 private:
  test::TempFolder folder_;
  Context context_ = Context::Local();
  std::vector<std::string> notices_;
};

TEST_F(FileSourceTest, CsvIsReadHoweverItWasSaved) {
  for (const std::string& bytes : {
           "id,name\n1,Åsa😀\n2,\n"s,
           "\xEF\xBB\xBFid,name\r\n1,Åsa😀\r\n2,"s,
           "id;name\r1;Åsa😀\r2;\r"s,
           "\n\nid\tname\n\n1\tÅsa😀\n  \n2\t\n\n"s,
           "sep=|\n\"id\"| \"name\"\n\"1\"|\"Åsa😀\"\n2|\n"s,
           "Customers\n\nid,name\n1,Åsa😀\n2,\n"s,
           "Customers,\n,\nid,name\n1,Åsa😀\n2,\n"s,
           Utf16(u"\uFEFFid\tname\r\n1\tÅsa😀\r\n2\t\r\n"),
           Utf16(u"id,name\n1,Åsa😀\n2,\n"),
           Gzip("id,name\n1,Åsa😀\n") + Gzip("2,\n"),
       }) {
    EXPECT_EQ(Csv(bytes), "id:int,name:string|1,Åsa😀|2,NULL") << bytes;
  }
  EXPECT_THAT(notices(), ElementsAre(HasSubstr("title"), HasSubstr("title")));
}

TEST_F(FileSourceTest, CsvTypesLoseNothing) {
  EXPECT_EQ(Csv("a,b,c,d,e,f,g,h\n007,1,1,true,2024-02-29,2024-01-01,+47,0.1\n"
                "8,3000000000,2.5,FALSE,,2024-01-01T10:00:00+01:00,1,12345678901234567.89\n"),
            "a:string,b:bigint,c:double,d:boolean,e:date,f:timestamp,g:string,h:decimal(19,2)"
            "|007,1,1.0,true,2024-02-29,2024-01-01 00:00:00,+47,0.10"
            "|8,3000000000,2.5,false,NULL,2024-01-01 09:00:00,1,12345678901234567.89");
  std::string late = "n\n";
  for (int i = 0; i < 100'000; ++i) late += "12345\n";
  const std::string shown = Csv(Gzip(late + "x\n"));
  EXPECT_TRUE(shown.starts_with("n:string|12345|") && shown.ends_with("|12345|x"));
  EXPECT_EQ(std::ranges::count(shown, '|'), 100'001);
}

TEST_F(FileSourceTest, CsvSaysWhyNumbersAreText) {
  EXPECT_EQ(
      Csv("a;b;c;d\n1;007;1,5;2024/2/1\n2;8;none;3 Feb 2024\nTotal;9;;\n", {{"header", "true"}}),
      "a:string,b:string,c:string,d:date"
      "|1,007,1,5,2024-02-01|2,8,none,2024-02-03|Total,9,NULL,NULL");
  EXPECT_THAT(notices(), ElementsAre(HasSubstr("line 4: 'Total' makes a a STRING column")));
}

TEST_F(FileSourceTest, CsvHeadersAndOptions) {
  EXPECT_EQ(Csv("1,a\n2,b\n"), "_c0:int,_c1:string|1,a|2,b");
  EXPECT_EQ(Csv(",a,A\n1,2,3\n"), "_c0:int,a1:int,A2:int|1,2,3");
  EXPECT_EQ(Csv("a,b\n\"x\"\"\ny\",C:\\d\n\"\",z\n"), "a:string,b:string|x\"\ny,C:\\d|,z");
  EXPECT_THAT(notices(), ElementsAre(HasSubstr("taken as the header")));
  EXPECT_EQ(Csv("a\n\"x\\\"y\"\nC:\\d\n", {{"escape", "\\"}}), "a:string|x\"y|C:\\d");
  EXPECT_EQ(
      Csv("a:b\nNA:1,5\n#c\n2:3\n",
          {{"delimiter", ":"}, {"nullvalue", "NA"}, {"comment", "#"}, {"decimalseparator", ","}}),
      "a:int,b:double|NULL,1.5|2,3.0");
  EXPECT_EQ(Csv("a\n1\n", {{"header", "false"}, {"inferschema", "false"}}), "_c0:string|a|1");
  EXPECT_EQ(Csv("a\n\xE9\x80\n", {{"encoding", "windows-1252"}}), "a:string|é€");

  const std::vector<Field> fields = {Column("id", TypeKind::kLong), Column("s", TypeKind::kString)};
  for (const char* bytes : {"7,x\n", "ID,s\n007,x\n", "s,id\nx,7\n"}) {
    EXPECT_EQ(Csv(bytes, {}, fields), "id:bigint,s:string|7,x");
  }
  EXPECT_EQ(Csv("p,q\n7,x\n", {{"header", "true"}}, fields), "id:bigint,s:string|7,x");
  EXPECT_EQ(Csv("", {}, fields), "id:bigint,s:string");
  EXPECT_ERROR(Csv("1,a\nx,b\n", {}, fields), errc::kMalformedRecord,
               "line 2: 'x' is not a valid bigint");
  EXPECT_ERROR(Csv("s,q\n7,8\n", {{"header", "true"}}, fields), errc::kMalformedRecord,
               "expected (id, s)");
}

TEST_F(FileSourceTest, DoubtfulCsvIsRefusedWithItsLine) {
  for (const auto& [bytes, text] : std::vector<std::pair<std::string, std::string>>{
           {"a,b\n1,\"x\ny\"\n\n2,3,4\n5,6\n", "line 5: 3 values, where line 1 has 2"},
           {"a,b\n1,\"x\n2,y\n", "line 2: a quote is never closed"},
           {"a,b\n1,\"x\\\"y\"\n", "escape"},
           {"a,b;c\n1,2;3\n", "could be the separator"},
           {"a,2024\n1,2\n", "'header' = 'true'"},
           {"tags\na|b\nc|d\n", "'skipRows' = '1'"},
           {"a;b\n1;1.234\n", "line 2: the point in '1.234'"},
           {"a;b\n1;7\n2;1,5\n", "line 3: cannot tell how to read '1,5' as a number"},
           {"a,b\n1,\"1,234.5\"\n", "'decimalSeparator'"},
           {"a,b\n1,01/02/2024\n", "'dateFormat'"},
           {"a,b\n1,1.2.2024 8:00\n", "'timestampFormat'"},
           {"a,b\n1,caf\xE9\n", "line 2: the text is not valid UTF-8"},
           {"\n", "it is empty"},
       }) {
    EXPECT_ERROR(Csv(bytes), errc::kMalformedRecord, text) << bytes;
  }
  EXPECT_ERROR(Csv(Gzip("a\n1\n").substr(0, 16)), errc::kCorruptFile, "cut short");
  EXPECT_ERROR(Csv("a\n", {{"heder", "true"}}), errc::kInvalidProperty, "did you mean");
  EXPECT_ERROR(Csv("a\n", {{"mode", "DROPMALFORMED"}}), errc::kInvalidProperty, "FAILFAST");
}

TEST_F(FileSourceTest, NamesChooseColumnsOfKnownTypes) {
  const std::vector<Field> fields = {
      Column("id", TypeKind::kLong),
      Column("zip_code", TypeKind::kString),
      Column("absent", TypeKind::kInt),
      {.name = "s", .type = Type::Struct({Column("x", TypeKind::kInt)})}};
  EXPECT_EQ(Show(ByName("csv", "Report\n Zip Code ,ID,extra,\n007,7.0,1,\n,,,\n", fields)),
            "zip_code:string,id:bigint,extra:string|007,7,1");
  EXPECT_THAT(notices(), ElementsAre(HasSubstr("title"), HasSubstr("empty rows: 1")));
  EXPECT_EQ(Show(ByName("json", R"({"ID":1,"extra":2} {"id":"3"})", fields)),
            "id:bigint,extra:string|1,2|3,NULL");
  EXPECT_EQ(ToString(ByName("json", R"({"s":{"y":1}})", fields)->schema().fields[0].type),
            "struct<x:int,y:string>");
  EXPECT_ERROR(ByName("csv", "1,2\n", fields), errc::kMalformedRecord, "names none of the columns");
}

TEST_F(FileSourceTest, DatesAndNumbersFollowTheirOptions) {
  const std::vector<Field> fields = {Column("d", TypeKind::kDate),
                                     Column("t", TypeKind::kTimestamp),
                                     Column("n", TypeKind::kDouble)};
  const std::string expected = "d:date,t:timestamp,n:double|2024-02-01,2024-02-01 00:05:00,1234.5";
  const Properties options = {{"dateformat", "d.M.yy"},
                              {"timestampformat", "MM/dd/yyyy h:mm a XXX"},
                              {"decimalseparator", ","}};
  const std::string local = "d;t;n\n1.2.24;02/01/2024 12:05 PM +12:00;1.234,5\n";
  EXPECT_EQ(Csv(local, options, fields), expected);
  EXPECT_EQ(Csv(local, options), expected);
  EXPECT_EQ(Csv("1 Feb 2024,2024/2/1 0:05,1234.5\n", {}, fields), expected);
  EXPECT_EQ(Csv("20240201,1 Feb 2024 00:05:00,1234.5\n", {}, fields), expected);
  for (const std::string date : {"01/02/2024", "45000", "2024", "2024-02-01 10:00"}) {
    EXPECT_ERROR(Csv("d,t,n\n" + date + ",,1\n", {}, fields), errc::kMalformedRecord,
                 "'dateFormat'");
  }
  EXPECT_ERROR(Csv("d;t;n\n;;1,5\n", {}, fields), errc::kMalformedRecord, "'decimalSeparator'");
  EXPECT_ERROR(Csv("d;t;n\n;;1.234\n", {}, fields), errc::kMalformedRecord,
               "decimals or thousands");
  EXPECT_ERROR(Csv("d;t;n\n;;1.5\n", options, fields), errc::kMalformedRecord, "line 2: '1.5'");
  EXPECT_ERROR(Csv("d\n", {{"dateformat", "dd/mm/yyyy"}}), errc::kInvalidProperty,
               "m is the minute");
}

TEST_F(FileSourceTest, JsonLinesAndArrays) {
  for (const std::string& bytes :
       {"{\"b\":\"}\",\"a\":1}\n\n{\"a\":2.5}\n"s,
        "\xEF\xBB\xBF[\r\n {\"b\": \"}\",\r\n  \"a\": 1},\r\n {\"a\": 2.5, \"b\": null}]"s,
        Utf16(u"[{\"b\":\"}\",\"a\":1},{\"a\":2.5}]")}) {
    EXPECT_EQ(Json(bytes), "a:double,b:string|1.0,}|2.5,NULL");
  }
  EXPECT_EQ(Json(R"({"a":1,"b":123456789012345678901} {"a":{"x":[1.50]},"b":1})"),
            R"(a:string,b:decimal(21,0)|1,123456789012345678901|{"x":[1.50]},1)");
  EXPECT_EQ(Json(R"({"D":"2024-01-02","other":1})", {{Column("d", TypeKind::kDate)}}),
            "d:date|2024-01-02");
  EXPECT_ERROR(Json("{}\n{\"a\":1.5}", {{Column("a", TypeKind::kInt)}}), errc::kMalformedRecord,
               "line 2: '1.5' is not a valid int");
  EXPECT_ERROR(Json("{\"a\":1}\n{\"a\":\n,}"), errc::kMalformedRecord, "line 3: not valid JSON");
  EXPECT_ERROR(Json("[{\"a\":1},\n"), errc::kMalformedRecord, "ends inside an array");
  EXPECT_ERROR(Json("[1]"), errc::kMalformedRecord, "expected an object");
  EXPECT_ERROR(Json(R"({"a":1,"a":2})"), errc::kMalformedRecord, "occurs twice");
  EXPECT_ERROR(Json("{\"a\":" + std::string(100'000, '[')), errc::kMalformedRecord,
               "nested more than");
}

TEST_F(FileSourceTest, JsonNests) {
  Put("n", R"({"p":[{"x":1},null,{"y":[true]}]} {"p":null} {"p":[]})");
  const RowSourcePtr detected = Open("json", "n");
  const Type& type = detected->schema().fields[0].type;
  EXPECT_EQ(ToString(type), "array<struct<x:bigint,y:array<boolean>>>");
  const auto holds = [](const RowSourcePtr& source, const std::string& json) {
    const auto column = source->Plan({.columns = {0}})->Open(0)->Next()->column(0);
    return column->ValidateFull().ok() &&
           column->Equals(Unwrap(arrow::json::ArrayFromJSONString(column->type(), json)));
  };
  EXPECT_TRUE(holds(detected, R"([[{"x":1},null,{"y":[true]}],null,[]])"));
  Put("m", R"({"m":{"a":1,"b":null}} {})");
  const Field map{.name = "m",
                  .type = Type::Map(Type::Of(TypeKind::kString), Type::Of(TypeKind::kInt))};
  EXPECT_TRUE(holds(Open("json", "m", {}, {{map}}), R"([[["a",1],["b",null]],null])"));
}

TEST_F(FileSourceTest, FoldersGlobsAndPartitions) {
  Put("t/day=2024-01-01/k=a%2Fb/1.csv", "x,y\n1,p\n");
  Put("t/day=2024-01-02/k=__HIVE_DEFAULT_PARTITION__/2.csv", "y,x\nq,2\n");
  Put("t/_SUCCESS", "");
  Put("t/.hidden/3.csv", "other\n1\n");
  const RowSourcePtr source = Open("csv", "t");
  const std::string header = "x:int,y:string,day:date,k:string";
  EXPECT_EQ(Show(source), header + "|1,p,2024-01-01,a/b|2,q,2024-01-02,NULL");
  EXPECT_EQ(Show(source, Predicate::Test(Predicate::Op::kIsNull, source->schema().fields[3])),
            header + "|2,q,2024-01-02,NULL");
  EXPECT_EQ(Show(Open("csv", "t/*/*/{1,9}.c?v")), "x:int,y:string|1,p");

  Put("t/day=2024-01-02/k=z/3.csv", "x,z\n1,2\n");
  EXPECT_ERROR(Open("csv", "t"), errc::kMalformedRecord, "found the columns (x, z)");
  Put("t/loose.csv", "x,y\n");
  EXPECT_ERROR(Open("csv", "t"), errc::kInvalidPartitioning, "loose.csv");
  EXPECT_ERROR(Open("csv", "t/*.tsv"), errc::kPathNotFound, "*.tsv");
  Put("d/_delta_log/00000000000000000000.json", "{}");
  Put("i/metadata/v1.metadata.json", "{}");
  EXPECT_ERROR(Open("parquet", "d"), errc::kInvalidArgument, "Read it as delta.");
  EXPECT_ERROR(Open("parquet", "i"), errc::kInvalidArgument, "Read it as iceberg.");
}

TEST_F(FileSourceTest, ParquetMergesSchemasAndPrunes) {
  PutParquet("t/p=1/a", {Column("id", TypeKind::kInt)}, "[[1],[2],[3]]");
  PutParquet("t/p=2/b", {Column("s", TypeKind::kString), Column("ID", TypeKind::kLong)},
             R"([["x",4]])");
  const RowSourcePtr source = Open("parquet", "t");
  const std::vector<Field>& fields = source->schema().fields;
  EXPECT_EQ(Show(source), "id:bigint,s:string,p:int|1,NULL,1|2,NULL,1|3,NULL,1|4,x,2");
  const Predicate in_first = Predicate::Test(Predicate::Op::kIn, fields[2], {int64_t{1}});
  const Predicate above_one = Predicate::Test(Predicate::Op::kGreater, fields[0], {int64_t{1}});
  const Predicate above_two = Predicate::Test(Predicate::Op::kGreater, fields[0], {int64_t{2}});
  EXPECT_EQ(source->CountRows({}), 4);
  EXPECT_EQ(source->CountRows(in_first), 3);
  EXPECT_EQ(source->CountRows(above_one), std::nullopt);
  EXPECT_EQ(Show(source, Predicate::And({in_first, above_two})),
            "id:bigint,s:string,p:int|3,NULL,1");

  PutParquet("t/p=3/c", {Column("id", TypeKind::kString)}, R"([["5"]])");
  EXPECT_ERROR(Open("parquet", "t"), errc::kDatatypeMismatch, "id is string in");
}

TEST_F(FileSourceTest, ParquetKeepsFewFilesOpen) {
  const auto open_files = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/fd"));
  };
  for (int i = 0; i < 60; ++i)
    PutParquet(Format("t/{}", i), {Column("id", TypeKind::kInt)}, "[[1]]");
  const auto before = open_files();
  const RowSourcePtr source = Open("parquet", "t");
  EXPECT_EQ(std::ranges::count(Show(source), '|'), 60);
  EXPECT_LE(open_files() - before, 16);
}

}  // namespace
}  // namespace sandur
