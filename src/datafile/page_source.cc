#include "datafile/page_source.h"

#include <arrow/io/api.h>
#include <parquet/column_page.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "datafile/arrow_bridge.h"
#include "datafile/codecs.h"
#include "datafile/snappy.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

// A smaller chunk is read at once, and a larger one through a buffer of this size.
constexpr int64_t kReadBytes = int64_t{1} << 20;

// A run's two ranges, end to end. Errors pass through Arrow's reader as exceptions, like its own.
class RangeStream : public arrow::io::InputStream {
 public:
  RangeStream(std::shared_ptr<InputFile> file, const PageRun& run)
      : file_(std::move(file)), run_(run), size_(run.dictionary.length + run.data.length) {}

  int64_t size() const { return size_; }

  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }
  arrow::Result<int64_t> Tell() const override { return position_; }

  arrow::Result<int64_t> Read(int64_t count, void* out) override {
    count = std::min(count, size_ - position_);
    const std::span buffer(static_cast<char*>(out), static_cast<size_t>(count));
    const int64_t head = std::clamp<int64_t>(run_.dictionary.length - position_, 0, count);
    if (head > 0) file_->ReadAt(run_.dictionary.offset + position_, buffer.first(head));
    if (head < count) {
      file_->ReadAt(run_.data.offset + position_ + head - run_.dictionary.length,
                    buffer.subspan(head));
    }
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
  PageRun run_;
  int64_t size_;
  int64_t position_ = 0;
};

std::shared_ptr<arrow::io::InputStream> OpenRun(const SourceFile& file, const PageRun& run) {
  auto range = std::make_shared<RangeStream>(file.input(), run);
  if (range->size() <= kReadBytes)
    return std::make_shared<arrow::io::BufferReader>(Unwrap(range->Read(range->size())));
  return Unwrap(arrow::io::BufferedInputStream::Create(kReadBytes, arrow::default_memory_pool(),
                                                       range, range->size()));
}

// Decodes the pages that `stored` leaves compressed. Like Arrow's, a page lasts until the next.
class SnappyPages final : public parquet::PageReader {
 public:
  explicit SnappyPages(std::unique_ptr<parquet::PageReader> stored) : stored_(std::move(stored)) {}

  void set_max_page_header_size(uint32_t size) override { stored_->set_max_page_header_size(size); }

  std::shared_ptr<parquet::Page> NextPage() override {
    std::shared_ptr<parquet::Page> page = stored_->NextPage();
    if (const auto* v1 = dynamic_cast<const parquet::DataPageV1*>(page.get())) {
      return std::make_shared<parquet::DataPageV1>(
          Decode(*v1, 0, v1->uncompressed_size()), v1->num_values(), v1->encoding(),
          v1->definition_level_encoding(), v1->repetition_level_encoding(),
          v1->uncompressed_size());
    }
    if (const auto* entries = dynamic_cast<const parquet::DictionaryPage*>(page.get())) {
      return std::make_shared<parquet::DictionaryPage>(Decode(*entries, 0, std::nullopt),
                                                       entries->num_values(), entries->encoding());
    }
    const auto* v2 = dynamic_cast<const parquet::DataPageV2*>(page.get());
    if (v2 == nullptr || !v2->is_compressed()) return page;
    const int32_t definitions = v2->definition_levels_byte_length();
    const int32_t repetitions = v2->repetition_levels_byte_length();
    return std::make_shared<parquet::DataPageV2>(
        Decode(*v2, int64_t{definitions} + repetitions, v2->uncompressed_size()), v2->num_values(),
        v2->num_nulls(), v2->num_rows(), v2->encoding(), definitions, repetitions,
        v2->uncompressed_size());
  }

 private:
  // The page's first `plain` bytes are not compressed.
  std::shared_ptr<arrow::Buffer> Decode(const parquet::Page& page, int64_t plain,
                                        std::optional<int64_t> declared) {
    const auto wrong_size = [] { return Error(errc::kCorruptFile, "a page has the wrong size"); };
    if (plain < 0 || plain > page.size()) throw wrong_size();
    const std::string_view packed = std::string_view(*page.buffer()).substr(plain);
    // Some writers store no bytes for no values.
    const size_t size = packed.empty() ? 0 : SnappySize(packed);
    const int64_t total = plain + static_cast<int64_t>(size);
    if (total != declared.value_or(total)) throw wrong_size();
    Check(decoded_->Resize(total, /*shrink_to_fit=*/false));
    std::copy_n(page.data(), plain, decoded_->mutable_data());
    if (!packed.empty()) DecodeSnappy(packed, decoded_->mutable_span_as<char>().subspan(plain));
    return decoded_;
  }

  std::unique_ptr<parquet::PageReader> stored_;
  std::shared_ptr<arrow::ResizableBuffer> decoded_ = Unwrap(arrow::AllocateResizableBuffer(0));
};

}  // namespace

std::unique_ptr<parquet::ColumnDescriptor> DescribeLeaf(const StoredField& leaf) {
  const auto node = parquet::schema::PrimitiveNode::Make(
      leaf.name, leaf.optional ? parquet::Repetition::OPTIONAL : parquet::Repetition::REQUIRED,
      static_cast<parquet::Type::type>(leaf.type.physical), parquet::ConvertedType::NONE,
      leaf.type.physical == Physical::kFixed ? leaf.type.length : -1);
  return std::make_unique<parquet::ColumnDescriptor>(node, leaf.levels.definition,
                                                     leaf.levels.repetition);
}

PageSource::PageSource(const SourceFile& file, const StoredChunk& chunk,
                       const parquet::ColumnDescriptor& column)
    : PageSource(file, chunk, column, {.data = {chunk.offset, chunk.size}}) {}

PageSource::PageSource(const SourceFile& file, const StoredChunk& chunk,
                       const parquet::ColumnDescriptor& column, const PageRun& run) {
  parquet::ReaderProperties properties;
  properties.set_page_checksum_verification(true);
  const Codec& codec = CodecNumbered(chunk.metadata.RequiredInt(column_metadata::kCodec));
  const bool is_snappy = codec.compression == arrow::Compression::SNAPPY;
  pages_ = Open(OpenRun(file, run), chunk.value_count,
                is_snappy ? arrow::Compression::UNCOMPRESSED : codec.compression, properties,
                column, file.compresses_every_page());
  pages_->set_data_page_filter([this](const parquet::DataPageStats& page) {
    // Also one without values, which Arrow's readers would take for the end of the chunk.
    const bool unwanted = page.num_values <= unwanted_values_;
    if (unwanted) unwanted_values_ -= page.num_values;
    return unwanted;
  });
  if (is_snappy) pages_ = std::make_unique<SnappyPages>(std::move(pages_));
  first_ = Fetch();
}

std::shared_ptr<parquet::Page> PageSource::NextPage() {
  return first_ ? std::exchange(first_, nullptr) : Fetch();
}

std::shared_ptr<parquet::Page> PageSource::NextPage(int64_t& unwanted_values) {
  unwanted_values_ = unwanted_values;
  auto page = NextPage();
  unwanted_values = std::exchange(unwanted_values_, 0);
  return page;
}

int64_t PageSource::LongestDictionaryEntry() const {
  if (first_ == nullptr || first_->type() != parquet::PageType::DICTIONARY_PAGE) return 0;
  int64_t longest = 0;
  uint32_t length = 0;
  for (int64_t at = 0; at + 4 <= first_->size(); at += int64_t{4} + length) {
    std::memcpy(&length, first_->data() + at, sizeof length);
    longest = std::max<int64_t>(longest, length);
  }
  return longest;
}

std::shared_ptr<parquet::Page> PageSource::Fetch() {
  auto page = pages_->NextPage();
  if (page != nullptr && page->type() == parquet::PageType::DICTIONARY_PAGE &&
      static_cast<const parquet::DictionaryPage&>(*page).num_values() > page->size()) {
    // Arrow would take memory for as many entries as the header claims.
    throw Error(errc::kCorruptFile, "a dictionary is shorter than it claims");
  }
  return page;
}

}  // namespace sandur::datafile
