#include "datafile/splicer.h"

#include <arrow/api.h>
#include <arrow/io/file.h>
#include <parquet/bloom_filter.h>
#include <parquet/bloom_filter_reader.h>
#include <parquet/column_writer.h>
#include <parquet/file_reader.h>
#include <parquet/file_writer.h>
#include <parquet/statistics.h>

#include <algorithm>
#include <array>

#include "core/text.h"
#include "model.h"

namespace sandur::datafile::test {
namespace {

using enum TypeKind;
using Edits = std::map<size_t, RowEdits>;

class SplicerTest : public FileTest {
 protected:
  std::optional<WrittenFile> Splice(const std::string& source, const FileLayout& layout,
                                    const Edits& edits) {
    Splicer splicer(context_, ParquetReader(context_, source, layout.conventions), layout.fields,
                    NewPath(), layout);
    for (const auto& [group, changes] : edits) splicer.Apply(group, changes);
    return splicer.Finish();
  }

  std::string ChunkBytes(const std::string& path, int group, int column) const {
    const auto metadata = parquet::ParquetFileReader::OpenFile(path)->metadata();
    const auto chunk = metadata->RowGroup(group)->ColumnChunk(column);
    return context_.storage->Open(path)->Read(
        chunk->has_dictionary_page() ? chunk->dictionary_page_offset() : chunk->data_page_offset(),
        chunk->total_compressed_size());
  }

  // Splices random edits into `source`, which holds `rows`, and checks the result against them.
  std::string SpliceAtRandom(Random& random, const std::string& source, const FileLayout& layout,
                             std::vector<Cell>& rows) {
    const ParquetReader reader(context_, source, layout.conventions);
    Edits edits;
    std::vector<Cell> kept;
    for (size_t i = 0; i < reader.row_groups().size(); ++i) {
      const RowGroup& group = reader.row_groups()[i];
      const std::span<const Cell> old_rows =
          std::span(rows).subspan(group.first_row, group.row_count);
      if (random.OneIn(3)) {
        kept.insert(kept.end(), old_rows.begin(), old_rows.end());
      } else {
        edits[i] = EditAtRandom(random, layout.fields, old_rows, kept);
      }
    }
    rows = std::move(kept);
    const auto spliced = Splice(source, layout, edits);
    EXPECT_EQ(spliced.has_value(), !rows.empty());
    if (!spliced) return {};

    const Batch expected = ToBatch(rows, layout.fields);
    const WrittenFile rewritten = Write(layout, expected);
    EXPECT_TRUE(SameRows(Read(spliced->path, layout.fields, layout.conventions),
                         Read(rewritten.path, layout.fields, layout.conventions)));
    EXPECT_TRUE(SameRows(ReadForeign(spliced->path, layout.fields), expected));
    EXPECT_EQ(Describe(spliced->stats), Describe(rewritten.stats));
    EXPECT_EQ(Describe(spliced->stats), Describe(StatsOf(rows, layout.fields)));
    EXPECT_EQ(spliced->row_count, rewritten.row_count);
    EXPECT_EQ(spliced->size_bytes, context_.storage->Open(spliced->path)->size());
    return spliced->path;
  }

  static RowEdits EditAtRandom(Random& random, const std::vector<Field>& fields,
                               std::span<const Cell> rows, std::vector<Cell>& kept) {
    constexpr std::array<int64_t, 6> kOdds = {1, 2, 30, 30, INT64_MAX, INT64_MAX};
    const int64_t delete_odds = kOdds[random.Below(kOdds.size())];
    const int64_t update_odds = kOdds[random.Below(kOdds.size())];
    RowEdits edits;
    std::vector<Field> set;
    for (const Field& field : fields) {
      if (random.OneIn(3)) set.insert(set.begin(), field);
    }
    for (const Field& field : set) edits.columns.push_back(field.id);
    std::vector<Cell> updates;
    for (int64_t i = 0; i < std::ssize(rows); ++i) {
      if (random.OneIn(delete_odds)) {
        edits.deleted.push_back(i);
        continue;
      }
      Cell& row = kept.emplace_back(rows[i]);
      if (!random.OneIn(update_odds)) continue;
      for (const Field& field : set) row.fields[field.id] = random.MakeCell(field);
      edits.updated.push_back(i);
      updates.push_back(row);
    }
    edits.values = ToBatch(updates, set);
    return edits;
  }

  static Batch People(const std::vector<Field>& fields) {
    std::vector<std::string> rows;
    for (int i = 0; i < 30; ++i) rows.push_back(Format(R"([{0}, "name-{0}-end", {0}.5])", i));
    return FromJson(fields, "[" + Join(rows, ",") + "]");
  }

  const std::vector<Field> people_ = {Column("id", kInt, 1), Column("name", kString, 2),
                                      Column("score", kDouble, 3)};
  const RowEdits rename_fifth_{
      .updated = {5}, .columns = {2}, .values = FromJson({people_[1]}, R"([["new"]])")};
};

TEST_F(SplicerTest, RandomEditsEqualARewriteWhileTheSchemaEvolves) {
  for (uint64_t seed = 1; seed <= 60 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    FileLayout layout{
        .fields = random.MakeFields(1 + random.Below(6), 3),
        .conventions = kById,
        .options = {.row_group_rows = 20 + random.Below(60), .page_bytes = 64 + random.Below(400)}};
    std::vector<Cell> rows = random.MakeRows(layout.fields, 200);
    std::string path = Write(layout, ToBatch(rows, layout.fields)).path;
    for (int round = 0; round < 3 && !path.empty(); ++round) {
      if (random.OneIn(2)) {
        const std::vector<Field> before = layout.fields;
        random.Evolve(layout.fields);
        Migrate(rows, before, layout.fields);
        EXPECT_TRUE(SameRows(Read(path, layout.fields, kById), ToBatch(rows, layout.fields)));
      }
      layout.options.codec = random.OneIn(2) ? "snappy" : "uncompressed";
      path = SpliceAtRandom(random, path, layout, rows);
    }
  }
}

TEST_F(SplicerTest, RandomEditsOfAnotherWritersFilesEqualARewrite) {
  for (uint64_t seed = 1; seed <= 40 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    FileLayout layout{.fields = random.MakeFields(1 + random.Below(6), 2)};
    // Arrow would store these as strings.
    EditFields(layout.fields, [](Field& field) {
      if (field.type.kind == kUuid || field.type.kind == kFixed) field.type = Type::Of(kString);
    });
    std::vector<Cell> rows = random.MakeRows(layout.fields, 150);
    parquet::WriterProperties::Builder properties;
    properties.max_row_group_length(40)->data_pagesize(100)->write_batch_size(8)->compression(
        arrow::Compression::GZIP);
    random.OneIn(2) ? properties.enable_write_page_index() : properties.disable_write_page_index();
    if (random.OneIn(3)) properties.data_page_version(parquet::ParquetDataPageVersion::V2);
    if (random.OneIn(3)) properties.disable_statistics();
    parquet::ArrowWriterProperties::Builder arrow_properties;
    if (random.OneIn(2)) arrow_properties.enable_deprecated_int96_timestamps();
    SpliceAtRandom(random,
                   WriteForeign(ToBatch(rows, layout.fields), &properties, &arrow_properties),
                   layout, rows);
  }
}

TEST_F(SplicerTest, EditsReachEveryBatchOfALongRowGroup) {
  Random random(7);
  const FileLayout layout{.fields = {Column("a", kInt, 2), Column("b", kString, 4)},
                          .conventions = kById};
  std::vector<Cell> rows = random.MakeRows(layout.fields, 40'000);
  const std::string source = Write(layout, ToBatch(rows, layout.fields)).path;
  const RowEdits edits{.deleted = {0, 16'383, 16'384, 39'999},
                       .updated = {32'767, 32'768},
                       .columns = {2},
                       .values = FromJson({layout.fields[0]}, "[[7], [null]]")};
  rows[32'767].fields[2] = {.null = false, .value = int64_t{7}};
  rows[32'768].fields[2] = {};
  for (const int64_t row : {39'999, 16'384, 16'383, 0}) rows.erase(rows.begin() + row);
  EXPECT_TRUE(
      SameRows(ReadForeign(Splice(source, layout, {{0, edits}}).value().path, layout.fields),
               ToBatch(rows, layout.fields)));
}

TEST_F(SplicerTest, CopiesUntouchedChunksAndLeavesNoTraceOfRemovedValues) {
  FileLayout layout{.fields = people_, .options = {.codec = "uncompressed", .row_group_rows = 10}};
  // Other pages than ours, so that re-encoding a chunk would change its bytes.
  parquet::WriterProperties::Builder properties;
  const std::string source = WriteForeign(People(people_), properties.max_row_group_length(10));
  const std::string spliced =
      Splice(source, layout, {{0, rename_fifth_}, {2, {.deleted = {9}}}}).value().path;
  for (int group = 0; group < 3; ++group) {
    for (int column = 0; column < 3; ++column) {
      const bool touched = group == 2 || (group == 0 && column == 1);
      EXPECT_EQ(ChunkBytes(spliced, group, column) != ChunkBytes(source, group, column), touched)
          << group << " " << column;
    }
  }
  const std::string bytes = context_.storage->ReadAll(spliced);
  EXPECT_TRUE(bytes.contains("name-28-end"));
  EXPECT_FALSE(bytes.contains("name-5-end"));
  EXPECT_FALSE(bytes.contains("name-29"));

  layout.fields.erase(layout.fields.begin() + 1);
  EXPECT_FALSE(context_.storage->ReadAll(Splice(source, layout, {}).value().path).contains("name"));
}

TEST_F(SplicerTest, RenamesAndMovesColumnsWithoutReencodingThem) {
  parquet::WriterProperties::Builder properties;
  const std::string source = WriteForeign(People(people_), &properties);
  std::vector<Field> as_stored = {people_[2], people_[0]};
  as_stored[1].nullable = false;
  FileLayout layout{.fields = as_stored, .conventions = kById};
  layout.fields[0].name = "points";
  const std::string spliced =
      Splicer(context_, ParquetReader(context_, source), as_stored, NewPath(), layout)
          .Finish()
          .value()
          .path;
  EXPECT_EQ(ChunkBytes(spliced, 0, 0), ChunkBytes(source, 0, 2));
  EXPECT_EQ(ChunkBytes(spliced, 0, 1), ChunkBytes(source, 0, 0));
  EXPECT_THAT(ParquetReader(context_, spliced).FileFields(),
              ::testing::ElementsAre(Column("points", kDouble, 3), people_[0]));
}

TEST_F(SplicerTest, EditsRowsThatSpanPages) {
  using parquet::Repetition;
  using parquet::schema::GroupNode;
  const auto element =
      parquet::schema::PrimitiveNode::Make("element", Repetition::OPTIONAL, parquet::Type::INT32);
  const auto list = GroupNode::Make("a", Repetition::OPTIONAL,
                                    {GroupNode::Make("list", Repetition::REPEATED, {element})},
                                    parquet::LogicalType::List());
  const std::string source = NewPath();
  const auto writer = parquet::ParquetFileWriter::Open(
      arrow::io::FileOutputStream::Open(source).ValueOrDie(),
      std::static_pointer_cast<GroupNode>(GroupNode::Make("root", Repetition::REQUIRED, {list})),
      parquet::WriterProperties::Builder()
          .data_pagesize(8)
          ->disable_dictionary()
          ->disable_write_page_index()
          ->build());
  auto& column = dynamic_cast<parquet::Int32Writer&>(*writer->AppendRowGroup()->NextColumn());
  // Four rows of five elements, in pages of two or three.
  for (int32_t at = 0; at < 20; at += 2) {
    const std::array<int32_t, 2> values = {at, at + 1};
    const std::array<int16_t, 2> definitions = {3, 3};
    const std::array<int16_t, 2> repetitions = {at % 5 != 0, at % 5 != 4};
    column.WriteBatch(2, definitions.data(), repetitions.data(), values.data());
  }
  writer->Close();
  const auto data_pages = [](const std::string& path) {
    const auto metadata = parquet::ParquetFileReader::OpenFile(path)->metadata();
    return metadata->RowGroup(0)->ColumnChunk(0)->encoding_stats().back().count;
  };
  ASSERT_GE(data_pages(source), 8);

  const std::vector<Field> fields = ParquetReader(context_, source).FileFields();
  for (int64_t deleted = 0; deleted < 4; ++deleted) {
    for (const int64_t updated : {(deleted + 1) % 4, (deleted + 2) % 4}) {
      std::vector<std::string> rows = {"[[0, 1, 2, 3, 4]]", "[[5, 6, 7, 8, 9]]",
                                       "[[10, 11, 12, 13, 14]]", "[[15, 16, 17, 18, 19]]"};
      rows[updated] = "[[99, null]]";
      rows.erase(rows.begin() + deleted);
      const RowEdits edits{.deleted = {deleted},
                           .updated = {updated},
                           .columns = {fields[0].id},
                           .values = FromJson(fields, "[[[99, null]]]")};
      const std::string spliced = Splice(source, {.fields = fields}, {{0, edits}}).value().path;
      EXPECT_TRUE(
          SameRows(ReadForeign(spliced, fields), FromJson(fields, "[" + Join(rows, ",") + "]")));
      EXPECT_GE(data_pages(spliced), 5);
    }
  }
}

TEST_F(SplicerTest, BloomFiltersLearnNewValuesAndForgetRemovedOnes) {
  parquet::WriterProperties::Builder properties;
  properties.max_row_group_length(10)->enable_bloom_filter("name", {.ndv = 10, .fpp = 0.001});
  const std::string spliced =
      Splice(WriteForeign(People(people_), &properties), {.fields = people_}, {{0, rename_fifth_}})
          .value()
          .path;
  const auto file = parquet::ParquetFileReader::OpenFile(spliced);
  const auto admits = [&](int group, std::string_view name) {
    const auto filter = file->GetBloomFilterReader().RowGroup(group)->GetColumnBloomFilter(1);
    return filter == nullptr || filter->FindHash(filter->Hash(name));
  };
  EXPECT_TRUE(admits(0, "new"));
  EXPECT_TRUE(admits(0, "name-4-end"));
  EXPECT_FALSE(admits(0, "name-5-end"));
  EXPECT_TRUE(admits(1, "name-15-end"));
  EXPECT_FALSE(admits(1, "name-25-end"));
}

TEST_F(SplicerTest, DropsACopiedChunksBoundsIfItHoldsANaN) {
  const std::string source = WriteForeign(FromJson({people_[2]}, "[[1], [NaN], [2]]"));
  const WrittenFile spliced = Splice(source, {.fields = {people_[2]}}, {}).value();
  EXPECT_EQ(ChunkBytes(spliced.path, 0, 0), ChunkBytes(source, 0, 0));
  EXPECT_EQ(Describe(spliced.stats), "3: 1 to 2, 3 values, 0 nulls, 1 NaNs\n");
  const auto metadata = parquet::ParquetFileReader::OpenFile(spliced.path)->metadata();
  EXPECT_FALSE(metadata->RowGroup(0)->ColumnChunk(0)->statistics()->HasMinMax());
  EXPECT_FALSE(metadata->RowGroup(0)->ColumnChunk(0)->GetColumnIndexLocation());
}

TEST_F(SplicerTest, ReencodesWhatAnAncientWriterOrTheLegacyCalendarWrote) {
  parquet::WriterProperties::Builder properties;
  const std::string ancient =
      WriteForeign(People(people_), properties.created_by("parquet-mr version 1.7.0 (build a)"));
  const std::string spliced = Splice(ancient, {.fields = people_}, {}).value().path;
  EXPECT_NE(ChunkBytes(spliced, 0, 1), ChunkBytes(ancient, 0, 1));
  EXPECT_TRUE(SameRows(ReadForeign(spliced, people_), People(people_)));

  const std::vector<Field> days = {Column("day", kDate, 1)};
  const std::string legacy = WriteForeign(FromJson(days, "[[-719164]]")
                                              ->ReplaceSchemaMetadata(arrow::key_value_metadata(
                                                  {"org.apache.spark.version"}, {"2.4.8"})));
  EXPECT_TRUE(SameRows(Read(Splice(legacy, {.fields = days}, {}).value().path, days),
                       FromJson(days, "[[-719162]]")));
}

TEST_F(SplicerTest, LeavesNoFileUnlessItFinishesWithRows) {
  const FileLayout layout{.fields = people_, .options = {.row_group_rows = 1}};
  const std::string source = Write(layout, People(people_)->Slice(0, 2)).path;
  EXPECT_FALSE(Splice(source, layout, {{0, {.deleted = {0}}}, {1, {.deleted = {0}}}}));
  EXPECT_ERROR(Splice(source, layout, {{1, {.deleted = {1}}}}), errc::kInternalError, "do not fit");
  {
    Splicer splicer(context_, ParquetReader(context_, source), people_, NewPath(), layout);
    splicer.Apply(0, {.updated = {0}, .columns = {2}, .values = rename_fifth_.values});
    context_.cancellation->Request();
    EXPECT_ERROR(splicer.Finish(), errc::kCancelled, "");
  }
  EXPECT_THAT(context_.storage->ListNames(folder_.path()), ::testing::ElementsAre("1.parquet"));
}

}  // namespace
}  // namespace sandur::datafile::test
