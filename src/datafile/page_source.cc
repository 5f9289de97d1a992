#include "datafile/page_source.h"

#include <arrow/io/api.h>
#include <parquet/column_page.h>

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
  pages_ = Open(OpenRun(file, run), chunk.value_count, codec.compression, properties, column,
                file.compresses_every_page());
  pages_->set_data_page_filter([this](const parquet::DataPageStats& page) {
    // Also one without values, which Arrow's readers would take for the end of the chunk.
    const bool unwanted = page.num_values <= unwanted_values_;
    if (unwanted) unwanted_values_ -= page.num_values;
    return unwanted;
  });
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
