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
  // May first pass over data pages that lie within `unwanted_values`, without decompressing them.
  // Takes their values off it.
  std::shared_ptr<parquet::Page> NextPage(int64_t& unwanted_values);
  void set_max_page_header_size(uint32_t size) override { pages_->set_max_page_header_size(size); }

  // For a chunk of byte arrays, before any page is taken: how far a dictionary can multiply its
  // size.
  int64_t LongestDictionaryEntry() const;

 private:
  std::shared_ptr<parquet::Page> Fetch();

  std::unique_ptr<parquet::PageReader> pages_;
  int64_t unwanted_values_ = 0;
  // Read ahead.
  std::shared_ptr<parquet::Page> first_;
};

}  // namespace sandur::datafile
