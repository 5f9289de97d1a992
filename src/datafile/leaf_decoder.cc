#include "datafile/leaf_decoder.h"

#include <arrow/api.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "datafile/arrow_bridge.h"
#include "datafile/page_source.h"
#include "datafile/short_copy.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using Descriptor = std::unique_ptr<parquet::ColumnDescriptor>;

Error TooFewRows() { return {errc::kCorruptFile, "a column has fewer rows than its row group"}; }

Error TooManyBytes() {
  return Error(errc::kLimitExceeded, "a few neighbouring rows hold over 2 GiB in one column")
      .Hint("Rewrite the file with smaller row groups.");
}

// For any leaf.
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

// For byte arrays outside arrays and maps. Gathering them here is about three times as fast as the
// record reader's builder.
class StringDecoder : public LeafDecoder {
 public:
  StringDecoder(Descriptor descriptor, std::unique_ptr<PageSource> pages)
      : descriptor_(std::move(descriptor)),
        pages_(*pages),
        reader_(std::static_pointer_cast<parquet::ByteArrayReader>(
            parquet::ColumnReader::Make(descriptor_.get(), std::move(pages)))) {}

  LeafRows Next(int64_t rows) override {
    definitions_.resize(rows);
    const std::shared_ptr<arrow::Buffer> offsets = Unwrap(arrow::AllocateBuffer((rows + 1) * 4));
    auto* const ends = offsets->mutable_data_as<int32_t>() + 1;
    ends[-1] = 0;
    Check(bytes_.Reserve(expected_bytes_));
    int64_t nulls = rows;
    for (int64_t row = 0; row < rows;) {
      int64_t values = 0;
      const int64_t read = reader_->ReadBatch(std::min(rows - row, kStep), &definitions_[row],
                                              nullptr, values_.data(), &values);
      if (read == 0) throw TooFewRows();
      const std::span<const int16_t> definitions = std::span(definitions_).subspan(row, read);
      if (std::ranges::count(definitions, descriptor_->max_definition_level()) != values)
        throw TooFewRows();
      Gather(values);
      Spread(definitions, ends + row);
      nulls -= values;
      row += read;
    }
    expected_bytes_ = bytes_.length() + bytes_.length() / 16 + kCopySlack;
    return {.values = arrow::ArrayData::Make(
                arrow::binary(), rows,
                {nulls > 0 ? Validity() : nullptr, offsets, Unwrap(bytes_.Finish(false))}, nulls),
            .definitions = descriptor_->max_definition_level() > 0 ? definitions_
                                                                   : std::span<const int16_t>()};
  }

  void Skip(int64_t rows) override {
    if (rows > 0 && reader_->Skip(rows) != rows) throw TooFewRows();
  }

 private:
  static constexpr int64_t kStep = 1024;

  // Appends the values just read, and notes where each ends.
  void Gather(int64_t count) {
    int64_t size = 0;
    const uint8_t* buffer_end = nullptr;
    for (const parquet::ByteArray& value : std::span(values_).first(count)) {
      size += value.len;
      buffer_end = std::max(buffer_end, value.ptr + value.len, std::less());
    }
    int64_t end = bytes_.length();
    if (end + size > INT32_MAX) throw TooManyBytes();
    Check(bytes_.Reserve(size + kCopySlack));
    uint8_t* const out = bytes_.mutable_data();
    const bool share_a_buffer = pages_.values_share_a_buffer();
    value_ends_[0] = static_cast<int32_t>(end);
    for (int64_t i = 0; i < count; ++i) {
      const parquet::ByteArray value = values_[i];
      CopyValue(out + end, value.ptr, value.len, share_a_buffer ? buffer_end - value.ptr : 0);
      end += value.len;
      value_ends_[i + 1] = static_cast<int32_t>(end);
    }
    bytes_.UnsafeAdvance(size);
  }

  // A NULL ends where the value before it does.
  void Spread(std::span<const int16_t> definitions, int32_t* row_ends) const {
    const int16_t present = descriptor_->max_definition_level();
    size_t values = 0;
    for (const int16_t definition : definitions) {
      values += definition == present ? 1 : 0;
      *row_ends++ = value_ends_[values];
    }
  }

  std::shared_ptr<arrow::Buffer> Validity() const {
    const int16_t present = descriptor_->max_definition_level();
    arrow::TypedBufferBuilder<bool> validity;
    Check(validity.Reserve(std::ssize(definitions_)));
    validity.UnsafeAppend<false>(
        std::ssize(definitions_),
        [present, next = definitions_.begin()]() mutable { return *next++ == present; });
    return Unwrap(validity.Finish());
  }

  Descriptor descriptor_;
  const PageSource& pages_;
  std::shared_ptr<parquet::ByteArrayReader> reader_;
  // All 0 for a required leaf, whose reader leaves them alone.
  std::vector<int16_t> definitions_;
  std::array<parquet::ByteArray, kStep> values_;
  std::array<int32_t, kStep + 1> value_ends_{};
  arrow::BufferBuilder bytes_;
  int64_t expected_bytes_ = kCopySlack;
};

}  // namespace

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
  if (is_byte_array && leaf.levels.repetition == 0) {
    return {std::make_unique<StringDecoder>(std::move(descriptor), std::move(pages)),
            bytes_per_row};
  }
  return {std::make_unique<RecordDecoder>(leaf, std::move(descriptor), std::move(pages)),
          bytes_per_row};
}

}  // namespace sandur::datafile
