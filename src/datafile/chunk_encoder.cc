#include "datafile/chunk_encoder.h"

#include <arrow/api.h>
#include <zlib.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "datafile/codecs.h"
#include "datafile/rle.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::List;
using thrift::Struct;
using thrift::Wire;

// Indices are cheap to pass over, and each page costs a look at all of its distinct values.
constexpr int64_t kIndexedPageFactor = 4;
constexpr int64_t kMostRowsAtOnce = 4096;
// Higher levels are several times slower, for a few percent.
constexpr int kDefaultZstdLevel = 1;

std::string_view View(const arrow::BufferBuilder& buffer) {
  return {buffer.data_as<char>(), static_cast<size_t>(buffer.length())};
}

}  // namespace

std::unique_ptr<arrow::util::Codec> MakeCompressor(const ParquetOptions& options) {
  using Compressor = arrow::util::Codec;
  const auto compression = CodecNamed(options.codec).compression;
  int level = compression == arrow::Compression::ZSTD ? kDefaultZstdLevel
                                                      : Compressor::UseDefaultCompressionLevel();
  if (options.compression_level && Compressor::SupportsCompressionLevel(compression)) {
    level = *options.compression_level;
    const int lowest = Unwrap(Compressor::MinimumCompressionLevel(compression));
    const int highest = Unwrap(Compressor::MaximumCompressionLevel(compression));
    if (level < lowest || level > highest) {
      throw Error(errc::kInvalidProperty,
                  Format("{} has no compression level {}", options.codec, level))
          .Hint(Format("Use a level from {} to {}.", lowest, highest));
    }
  }
  return Unwrap(Compressor::Create(compression, level));
}

ChunkEncoder::ChunkEncoder(const LeafColumn& leaf, const ParquetOptions& options, Output output)
    : leaf_(leaf),
      options_(options),
      output_(output),
      compressor_(MakeCompressor(options)),
      page_(leaf),
      stats_(leaf.stored),
      dictionary_(leaf.stored.Width()),
      // As in Java's V1 files, which have no dictionaries for fixed-length values either.
      try_dictionary_(output == Output::kPages && leaf.stored.physical != Physical::kBoolean &&
                      leaf.stored.physical != Physical::kFixed),
      bytes_per_row_(std::max<int64_t>(options.page_bytes / 16, 1)) {}

void ChunkEncoder::KeepBloomFilter(const std::optional<BloomPlan>& plan) {
  if (plan) bloom_filter_.emplace(*plan);
}

int64_t ChunkEncoder::RowsInFullPage() const {
  return options_.page_rows * (try_dictionary_ ? kIndexedPageFactor : 1);
}

void ChunkEncoder::Append(const arrow::ArrayData& column, int64_t first_row, int64_t rows) {
  while (rows > 0) {
    const int64_t bytes_before = page_.bytes();
    const int64_t that_fit = std::clamp<int64_t>(
        (options_.page_bytes - bytes_before) / bytes_per_row_, 1, kMostRowsAtOnce);
    const int64_t count =
        std::min({rows, that_fit, options_.page_rows - page_.rows() % options_.page_rows});
    page_.Append(column, first_row, count);
    bytes_per_row_ = std::max((page_.bytes() - bytes_before) / count + 1, bytes_per_row_ / 16);
    first_row += count;
    rows -= count;
    if (try_dictionary_ && rows_ == 0 && page_.rows() == options_.page_rows)
      try_dictionary_ = !Dictionary::HardlyRepeats(page_.values(), leaf_.stored.Width());
    if (page_.rows() == RowsInFullPage() || page_.bytes() >= options_.page_bytes) EndPage();
  }
}

void ChunkEncoder::EndPage() {
  const PlainValues& values = page_.values();
  // Once a page goes without the dictionary all later ones do, as Spark's reader assumes.
  try_dictionary_ = try_dictionary_ && dictionary_.TryEncode(values);
  const bool distinct_suffice = try_dictionary_ && !leaf_.stored.IsFloating();
  stats_.Add(page_, distinct_suffice ? dictionary_.distinct_in_page() : values);
  if (bloom_filter_)
    bloom_filter_->Add(try_dictionary_ ? dictionary_.distinct_in_page() : values,
                       leaf_.stored.Width());
  if (output_ == Output::kPages) WriteDataPage(try_dictionary_);
  rows_ += page_.rows();
  page_.Clear();
}

void ChunkEncoder::WriteDataPage(bool indexed) {
  const PlainValues& values = page_.values();
  contents_.Rewind(0);
  AppendLevels(page_.repetitions(), leaf_.levels().repetition, contents_);
  AppendLevels(page_.definitions(), leaf_.levels().definition, contents_);
  if (indexed) {
    AppendIndices(dictionary_.indices(), dictionary_.entries().count, contents_);
  } else if (leaf_.stored.physical == Physical::kBoolean) {
    AppendBits({values.bytes.data(), static_cast<size_t>(values.count)}, contents_);
  } else {
    Check(contents_.Append(values.view()));
  }

  DataPage page{.range = {.offset = data_pages_.length()},
                .first_row = rows_,
                .encoding = indexed ? encoding::kPlainDictionary : encoding::kPlain};
  Struct header;
  header.SetI32(page_header::kType, page_type::kData)
      .SetChild(page_header::kDataPage,
                Struct()
                    .SetI32(page_header::kNumValues, page_.entries())
                    .SetI32(page_header::kEncoding, page.encoding)
                    .SetI32(page_header::kDefinitionEncoding, encoding::kRle)
                    .SetI32(page_header::kRepetitionEncoding, encoding::kRle));
  WritePage(std::move(header), View(contents_), data_pages_);
  page.range.size = data_pages_.length() - page.range.offset;
  pages_.push_back(page);
}

void ChunkEncoder::WritePage(Struct header, std::string_view contents, arrow::BufferBuilder& out) {
  const int64_t size = std::ssize(contents);
  header.SetI32(page_header::kUncompressedSize, size);
  if (compressor_ != nullptr) {
    const auto* input = reinterpret_cast<const uint8_t*>(contents.data());
    const int64_t room = compressor_->MaxCompressedLen(size, input);
    Check(compressed_.Reserve(room));
    const int64_t length =
        Unwrap(compressor_->Compress(size, input, room, compressed_.mutable_data()));
    contents = {compressed_.data_as<char>(), static_cast<size_t>(length)};
  }
  const auto checksum =
      crc32_z(0, reinterpret_cast<const Bytef*>(contents.data()), contents.size());
  const std::string encoded = header.SetI32(page_header::kCompressedSize, std::ssize(contents))
                                  .SetI32(page_header::kCrc, static_cast<int32_t>(checksum))
                                  .Encode();
  Check(out.Append(encoded));
  Check(out.Append(contents));
  uncompressed_bytes_ += std::ssize(encoded) + size;
}

std::shared_ptr<arrow::Buffer> ChunkEncoder::DictionaryPage() {
  const PlainValues& entries = dictionary_.entries();
  Struct header;
  header.SetI32(page_header::kType, page_type::kDictionary)
      .SetChild(page_header::kDictionaryPage,
                Struct()
                    .SetI32(page_header::kNumValues, entries.count)
                    .SetI32(page_header::kEncoding, encoding::kPlainDictionary));
  arrow::BufferBuilder page;
  WritePage(std::move(header), entries.view(), page);
  return Unwrap(page.Finish(false));
}

// Readers filter by the dictionary when these show that no page does without it.
void ChunkEncoder::DescribeEncodings(Struct& metadata) const {
  List encodings(Wire::kI32);
  List counts(Wire::kStruct);
  const auto add_count = [&](int type, int used, int64_t count) {
    counts.AddStruct(Struct()
                         .SetI32(encoding_stats::kPageType, type)
                         .SetI32(encoding_stats::kEncoding, used)
                         .SetI32(encoding_stats::kCount, count));
  };
  if (dictionary_.entries().count > 0)
    add_count(page_type::kDictionary, encoding::kPlainDictionary, 1);
  for (const int used : {encoding::kPlainDictionary, encoding::kPlain}) {
    const int64_t count = std::ranges::count(pages_, used, &DataPage::encoding);
    if (count == 0) continue;
    encodings.AddInt(used);
    add_count(page_type::kData, used, count);
  }
  metadata.SetList(column_metadata::kEncodings, encodings.AddInt(encoding::kRle))
      .SetList(column_metadata::kEncodingStats, counts);
}

Chunk ChunkEncoder::Finish() {
  if (page_.rows() > 0) EndPage();
  Chunk chunk{.stats = stats_.OfChunk()};
  if (bloom_filter_) chunk.bloom_filter = arrow::Buffer::FromString(bloom_filter_->Finish());
  if (output_ == Output::kOnlyStatistics) return chunk;

  int64_t data_offset = 0;
  if (dictionary_.entries().count > 0) {
    const std::shared_ptr<arrow::Buffer> page = DictionaryPage();
    data_offset = page->size();
    chunk.pages.emplace_back(page);
    chunk.metadata.SetI64(column_metadata::kDictionaryPageOffset, 0);
  }
  chunk.range.size = data_offset + data_pages_.length();
  chunk.pages.emplace_back(Unwrap(data_pages_.Finish(false)));
  chunk.metadata.SetI32(column_metadata::kType, std::to_underlying(leaf_.stored.physical))
      .SetI32(column_metadata::kCodec, CodecNamed(options_.codec).number)
      .SetI64(column_metadata::kNumValues, chunk.stats.value_count)
      .SetI64(column_metadata::kUncompressedSize, uncompressed_bytes_)
      .SetI64(column_metadata::kCompressedSize, chunk.range.size)
      .SetI64(column_metadata::kDataPageOffset, data_offset);
  DescribeEncodings(chunk.metadata);

  List locations(Wire::kStruct);
  for (const DataPage& page : pages_) {
    locations.AddStruct(Struct()
                            .SetI64(page_location::kOffset, data_offset + page.range.offset)
                            .SetI32(page_location::kSize, page.range.size)
                            .SetI64(page_location::kFirstRow, page.first_row));
  }
  chunk.offset_index = Struct().SetList(offset_index::kPageLocations, locations).Encode();
  chunk.column_index = stats_.ColumnIndex();
  return chunk;
}

}  // namespace sandur::datafile
