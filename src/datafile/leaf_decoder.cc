#include "datafile/leaf_decoder.h"

#include <arrow/api.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/flat_decoder.h"
#include "datafile/gather.h"
#include "datafile/page_source.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Descriptor = std::unique_ptr<parquet::ColumnDescriptor>;

// For a leaf inside an array or map.
class RecordDecoder : public LeafDecoder {
 public:
  RecordDecoder(const StoredField& leaf, Descriptor descriptor, std::unique_ptr<PageSource> pages)
      : leaf_(leaf),
        descriptor_(std::move(descriptor)),
        records_(parquet::internal::RecordReader::Make(
            descriptor_.get(),
            {1, leaf.levels.definition, leaf.levels.repetition, leaf.levels.slot_definition})) {
    records_->SetPageReader(std::move(pages));
  }

  LeafRows Next(int64_t rows) override {
    records_->Reset();
    records_->Reserve(rows);
    while (rows > 0) {
      const int64_t read = records_->ReadRecords(rows);
      if (read == 0) throw TooFewRows();
      rows -= read;
    }
    LeafRows result{.values = TakeValues()};
    const auto levels = static_cast<size_t>(records_->levels_position());
    if (leaf_.levels.definition > 0) result.definitions = {records_->def_levels(), levels};
    if (leaf_.levels.repetition > 0) result.repetitions = {records_->rep_levels(), levels};
    return result;
  }

  void Skip(int64_t rows) override {
    if (rows > 0 && records_->SkipRecords(rows) != rows) throw TooFewRows();
  }

 private:
  std::shared_ptr<arrow::ArrayData> TakeValues() {
    if (auto* binary = dynamic_cast<parquet::internal::BinaryRecordReader*>(records_.get())) {
      const auto chunks = binary->GetBuilderChunks();
      if (chunks.size() != 1) throw TooManyBytes();
      return chunks[0]->data();
    }
    const int64_t length = records_->values_written();
    const int64_t nulls = records_->null_count();
    return arrow::ArrayData::Make(
        arrow::fixed_size_binary(leaf_.type.Width()), length,
        {nulls > 0 ? records_->ReleaseIsValid() : nullptr, records_->ReleaseValues()}, nulls);
  }

  const StoredField& leaf_;
  Descriptor descriptor_;
  std::shared_ptr<parquet::internal::RecordReader> records_;
};

}  // namespace

Error TooFewRows() { return {errc::kCorruptFile, "a column has fewer rows than its row group"}; }

LeafDecoder::Opened LeafDecoder::Open(const SourceFile& file, size_t row_group, size_t column,
                                      const PageRun& run) {
  const StoredField& leaf = *file.schema().leaves()[column];
  const StoredChunk chunk = file.Chunk(row_group, column);
  Descriptor descriptor = DescribeLeaf(leaf);
  auto pages = std::make_unique<PageSource>(file, chunk, *descriptor, run);

  const bool is_byte_array = leaf.type.physical == Physical::kByteArray;
  const int64_t values_per_row = chunk.value_count / file.row_groups()[row_group].row_count;
  if (values_per_row > INT32_MAX / (is_byte_array ? 4 : leaf.type.Width())) throw TooManyBytes();
  const auto width =
      static_cast<double>(is_byte_array ? 4 + pages->LongestDictionaryEntry() : leaf.type.Width());
  const auto stored_bytes =
      static_cast<double>(chunk.metadata.RequiredInt(column_metadata::kUncompressedSize));
  const double bytes_per_row =
      std::max(stored_bytes, static_cast<double>(chunk.value_count) * width) /
      static_cast<double>(file.row_groups()[row_group].row_count);
  if (leaf.levels.repetition == 0)
    return {MakeFlatDecoder(leaf.type, std::move(descriptor), std::move(pages)), bytes_per_row};
  return {std::make_unique<RecordDecoder>(leaf, std::move(descriptor), std::move(pages)),
          bytes_per_row};
}

}  // namespace sandur::datafile
