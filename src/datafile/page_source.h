#pragma once

#include <parquet/column_reader.h>

#include <cstdint>
#include <memory>

#include "datafile/page_index.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// The leaf as Arrow's column readers want it.
std::unique_ptr<parquet::ColumnDescriptor> DescribeLeaf(const StoredField& leaf);

// The decompressed pages of one column chunk, with their checksums verified.
class PageSource : public parquet::PageReader {
 public:
  PageSource(const SourceFile& file, const StoredChunk& chunk,
             const parquet::ColumnDescriptor& column);
  // Only the dictionary and the pages of `run`.
  PageSource(const SourceFile& file, const StoredChunk& chunk,
             const parquet::ColumnDescriptor& column, const PageRun& run);

  std::shared_ptr<parquet::Page> NextPage() override;
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

  // For a chunk of byte arrays, before any page is taken: how far a dictionary can multiply its
  // size.
  int64_t LongestDictionaryEntry() const;
  // Whether the byte arrays decoded from the last page all lie in one buffer.
  bool values_share_a_buffer() const { return values_share_a_buffer_; }

 private:
  std::shared_ptr<parquet::Page> Fetch();

  std::unique_ptr<parquet::PageReader> pages_;
  bool values_share_a_buffer_ = false;
  // Read ahead.
  std::shared_ptr<parquet::Page> first_;
};

}  // namespace sandur::datafile
