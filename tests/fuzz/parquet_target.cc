#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/json/from_string.h>
#include <arrow/record_batch.h>
#include <arrow/table.h>
#include <parquet/arrow/writer.h>

#include "datafile/arrow_bridge.h"
#include "datafile/splicer.h"
#include "fuzz/memory_storage.h"
#include "fuzz/samples.h"
#include "fuzz/targets.h"

namespace sandur::fuzz {
namespace {

// A few bytes can validly hold billions of rows.
constexpr int64_t kMostRowsRead = 50'000;

Batch SampleRows() {
  const auto type = arrow::struct_(ToArrow(SampleSchema().fields)->fields());
  return Unwrap(
      arrow::RecordBatch::FromStructArray(Unwrap(arrow::json::ArrayFromJSONString(type, R"([
      [1, "ab", 5, 7, "1.50", [0.5, true], [["k", [1, null]], ["l", []]]],
      [null, null, null, null, null, null, null],
      [-3, "abc", -5, -7, "-9.99", [null, false], []],
      [1, "ab", 5, 7, "1.50", [2, null], [["k", null]]]])"))));
}

Batch ShreddedRows() {
  const auto shreds = [](const std::shared_ptr<arrow::DataType>& typed) {
    return arrow::struct_({{"value", arrow::binary()}, {"typed_value", typed}});
  };
  const auto variant = arrow::struct_(
      {{"metadata", arrow::binary()},
       {"value", arrow::binary()},
       {"typed_value", arrow::struct_({{"a", shreds(arrow::list(shreds(arrow::int8())))}})}});
  const auto column = Unwrap(arrow::json::ArrayFromJSONString(variant, R"([null,
      ["\u0001\u0002\u0000\u0001\u0002ba", "\u0002\u0001\u0000\u0000\u0001\u0004",
       [[null, [[null, 7], ["\u0004", null]]]]]])"));
  return arrow::RecordBatch::Make(arrow::schema({{"v", variant}}), column->length(), {column});
}

std::string WrittenByUs(const char* codec, int64_t row_group_rows) {
  Files files;
  datafile::ParquetWriter writer(MemoryContext(files), "/file",
                                 {.fields = SampleSchema().fields,
                                  .conventions = {.write_ids = FileConventions::WriteIds::kAll},
                                  .options = {.codec = codec, .row_group_rows = row_group_rows}});
  writer.Write(SampleRows());
  writer.Finish();
  return files.at("/file");
}

// Our pages have checksums, which keep mutations from the decoders, and use few encodings.
std::string WrittenByArrow(const Batch& rows, parquet::WriterProperties::Builder& options) {
  const auto out = Unwrap(arrow::io::BufferOutputStream::Create());
  Check(parquet::arrow::WriteTable(
      *Unwrap(arrow::Table::FromRecordBatches({rows})), arrow::default_memory_pool(), out,
      kMostRowsRead, options.build(),
      parquet::ArrowWriterProperties::Builder().enable_deprecated_int96_timestamps()->build()));
  return Unwrap(out->Finish())->ToString();
}

std::vector<std::string> MakeSeeds() {
  parquet::WriterProperties::Builder dictionaries;
  parquet::WriterProperties::Builder deltas;
  deltas.disable_dictionary()
      ->data_page_version(parquet::ParquetDataPageVersion::V2)
      ->encoding("id", parquet::Encoding::DELTA_BINARY_PACKED)
      ->encoding("name", parquet::Encoding::DELTA_BYTE_ARRAY)
      ->encoding("point.x", parquet::Encoding::BYTE_STREAM_SPLIT);
  return {WrittenByUs("uncompressed", 2), WrittenByUs("snappy", 4),
          WrittenByArrow(SampleRows(), dictionaries), WrittenByArrow(SampleRows(), deltas),
          WrittenByArrow(ShreddedRows(), deltas)};
}

void ReadRows(const datafile::ParquetReader& file, const Schema& schema) {
  const Predicate filter = FilterOnEverything(schema);
  for (size_t group = 0; group < file.row_groups().size(); ++group) {
    file.MatchRowGroup(group, schema, filter);
    const auto rows = file.Read(group, schema.fields);
    while (const Batch batch = rows->Next()) {
      const arrow::Status layout = batch->Validate();
      if (!layout.ok()) throw std::logic_error(layout.ToString());
    }
  }
}

// Copying chunks reads page indexes and statistics that a scan does not.
void Splice(const Context& context, const datafile::ParquetReader& file, const Schema& schema) {
  datafile::Splicer splicer(context, file, schema.fields, "/copy",
                            {.fields = schema.fields, .options = {.codec = "uncompressed"}});
  if (file.row_groups().size() > 1 && file.row_groups()[1].row_count > 0) {
    splicer.Apply(1, {.deleted = {0}});
  }
  splicer.Finish();
}

void Read(std::string_view input, Steps& steps) {
  Files files = {{"/file", std::string(input)}};
  const Context context = MemoryContext(files);
  steps.Try([&] {
    const datafile::ParquetReader file(context, "/file");
    if (file.row_count() > kMostRowsRead) return;
    steps.Try([&] { ReadRows(file, Schema::Numbered(file.FileFields())); });
    steps.Try([&] { ReadRows(file, SampleSchema()); });
    steps.Try([&] { ReadRows(file, Schema::Numbered({{"v", Type::Of(TypeKind::kVariant)}})); });
    steps.Try([&] { Splice(context, file, SampleSchema()); });
  });
}

}  // namespace

Target ParquetTarget() { return {"parquet", MakeSeeds, Read}; }

}  // namespace sandur::fuzz
