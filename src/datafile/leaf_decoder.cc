#include "datafile/leaf_decoder.h"

#include <arrow/api.h>
#include <arrow/io/api.h>
#include <parquet/column_page.h>
#include <parquet/column_reader.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/codecs.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

// A smaller chunk is read at once, and a larger one through a buffer of this size.
constexpr int64_t kReadBytes = int64_t{1} << 20;

// A range of a file. Errors pass through Arrow's reader as exceptions, like its own.
class RangeStream : public arrow::io::InputStream {
 public:
  RangeStream(std::shared_ptr<InputFile> file, int64_t offset, int64_t size)
      : file_(std::move(file)), offset_(offset), size_(size) {}

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    count = std::min(count, size_ - position_);
    file_->ReadAt(offset_ + position_, {static_cast<char*>(out), static_cast<size_t>(count)});
    position_ += count;
    return count;
  }

  arrow::Result<std::shared_ptr<arrow::Buffer>> Read(int64_t count) override {
    std::shared_ptr<arrow::Buffer> buffer =
        Unwrap(arrow::AllocateBuffer(std::min(count, size_ - position_)));
    Unwrap(Read(buffer->size(), buffer->mutable_data()));
    return buffer;
  }

 private:
  std::shared_ptr<InputFile> file_;
  int64_t offset_;
  int64_t size_;
  int64_t position_ = 0;
};

std::shared_ptr<arrow::io::InputStream> OpenChunk(const SourceFile& file,
                                                  const StoredChunk& chunk) {
  auto range = std::make_shared<RangeStream>(file.input(), chunk.offset, chunk.size);
  if (chunk.size <= kReadBytes)
    return std::make_shared<arrow::io::BufferReader>(Unwrap(range->Read(chunk.size)));
  return Unwrap(arrow::io::BufferedInputStream::Create(kReadBytes, arrow::default_memory_pool(),
                                                       range, chunk.size));
}

// Reads the first page ahead, to learn how far a dictionary can multiply the chunk's size.
class Pages : public parquet::PageReader {
 public:
  explicit Pages(std::unique_ptr<parquet::PageReader> pages)
      : pages_(std::move(pages)), first_(Fetch()) {}

  std::shared_ptr<parquet::Page> NextPage() override {
    return first_ ? std::move(first_) : Fetch();
  }
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

  // For a chunk of byte arrays.
  int64_t LongestDictionaryEntry() const {
    if (first_ == nullptr || first_->type() != parquet::PageType::DICTIONARY_PAGE) return 0;
    int64_t longest = 0;
    uint32_t length = 0;
    for (int64_t at = 0; at + 4 <= first_->size(); at += int64_t{4} + length) {
      std::memcpy(&length, first_->data() + at, sizeof length);
      longest = std::max<int64_t>(longest, length);
    }
    return longest;
  }

 private:
  std::shared_ptr<parquet::Page> Fetch() {
    auto page = pages_->NextPage();
    // Arrow takes memory for as many entries as the header claims.
    if (page != nullptr && page->type() == parquet::PageType::DICTIONARY_PAGE &&
        static_cast<const parquet::DictionaryPage&>(*page).num_values() > page->size()) {
      throw Error(errc::kCorruptFile, "a dictionary is shorter than it claims");
    }
    return page;
  }

  std::unique_ptr<parquet::PageReader> pages_;
  std::shared_ptr<parquet::Page> first_;
};

std::unique_ptr<parquet::ColumnDescriptor> Describe(const StoredField& leaf) {
  const auto node = parquet::schema::PrimitiveNode::Make(
      leaf.name, leaf.optional ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED,
      static_cast<parquet::Type::type>(leaf.type.physical), parquet::ConvertedType::NONE,
      leaf.type.physical == Physical::kFixed ? leaf.type.length : -1);
  return std::make_unique<parquet::ColumnDescriptor>(node, leaf.levels.definition,
                                                     leaf.levels.repetition);
}

}  // namespace

LeafDecoder::LeafDecoder(const SourceFile& file, size_t row_group, size_t column)
    : leaf_(*file.schema().leaves()[column]), descriptor_(Describe(leaf_)) {
  const StoredChunk chunk = file.Chunk(row_group, column);
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  auto pages = std::make_unique<Pages>(parquet::PageReader::Open(
      OpenChunk(file, chunk), chunk.value_count,
      CodecNumbered(chunk.metadata.RequiredInt(column_metadata::kCodec)).compression, properties,
      *descriptor_, file.compresses_every_page()));

  const int64_t width = leaf_.type.physical == Physical::kByteArray
                            ? 4 + pages->LongestDictionaryEntry()
                            : leaf_.type.Width();
  const auto stored_bytes =
      static_cast<double>(chunk.metadata.RequiredInt(column_metadata::kUncompressedSize));
  bytes_per_row_ =
      std::max(stored_bytes, static_cast<double>(chunk.value_count) * static_cast<double>(width)) /
      static_cast<double>(file.row_groups()[row_group].row_count);

  const Levels& levels = leaf_.levels;
  records_ = parquet::internal::RecordReader::Make(
      descriptor_.get(), {1, levels.definition, levels.repetition, levels.slot_definition});
  records_->SetPageReader(std::move(pages));
}

LeafDecoder::~LeafDecoder() = default;

void LeafDecoder::Advance(int64_t rows) {
  records_->Reset();
  records_->Reserve(rows);
  while (rows > 0) {
    const int64_t read = records_->ReadRecords(rows);
    if (read == 0) throw Error(errc::kCorruptFile, "a column has fewer rows than its row group");
    rows -= read;
  }
  values_ = TakeValues();
}

std::shared_ptr<arrow::ArrayData> LeafDecoder::TakeValues() {
  if (auto* binary = dynamic_cast<parquet::internal::BinaryRecordReader*>(records_.get())) {
    const auto chunks = binary->GetBuilderChunks();
    if (chunks.size() == 1) return chunks[0]->data();
    throw Error(errc::kLimitExceeded, "a few neighbouring rows hold over 2 GiB in one column")
        .Hint("Rewrite the file with smaller row groups.");
  }
  const int64_t length = records_->values_written();
  const int64_t nulls = records_->null_count();
  return arrow::ArrayData::Make(
      arrow::fixed_size_binary(leaf_.type.Width()), length,
      {nulls > 0 ? records_->ReleaseIsValid() : nullptr, records_->ReleaseValues()}, nulls);
}

std::span<const int16_t> LeafDecoder::definition_levels() const {
  if (leaf_.levels.definition == 0) return {};
  return {records_->def_levels(), static_cast<size_t>(records_->levels_position())};
}

std::span<const int16_t> LeafDecoder::repetition_levels() const {
  if (leaf_.levels.repetition == 0) return {};
  return {records_->rep_levels(), static_cast<size_t>(records_->levels_position())};
}

}  // namespace sandur::datafile
