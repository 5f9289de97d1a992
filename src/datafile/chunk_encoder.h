#pragma once

#include <arrow/buffer_builder.h>
#include <arrow/util/compression.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "datafile/bloom_filter.h"
#include "datafile/dictionary.h"
#include "datafile/file_assembler.h"
#include "datafile/page_buffer.h"
#include "datafile/page_stats.h"

namespace sandur::datafile {

// Null for "uncompressed". Throws kInvalidProperty for an unknown codec or level.
std::unique_ptr<arrow::util::Codec> MakeCompressor(const ParquetOptions& options);

// Encodes one leaf column of one row group as V1 pages, holding only one of them uncompressed.
class ChunkEncoder {
 public:
  enum class Output : uint8_t { kPages, kOnlyStatistics };

  // The leaf and the options must outlive it.
  ChunkEncoder(const LeafColumn& leaf, const ParquetOptions& options,
               Output output = Output::kPages);

  // Gives the chunk a bloom filter, if there is a plan. Call it first.
  void KeepBloomFilter(const std::optional<BloomPlan>& plan);
  // `column` holds the leaf's top-level field.
  void Append(const arrow::ArrayData& column, int64_t first_row, int64_t rows);
  // Needs at least one row.
  Chunk Finish();
  // After Finish: whether the values hardly repeat, and lie in no order that bounds could use.
  bool IsScattered() const { return dictionary_.entries().count == 0 && stats_.EndsOverlap(); }

 private:
  struct DataPage {
    // From the first data page.
    ByteRange range;
    int64_t first_row = 0;
    int encoding = encoding::kPlain;
  };

  int64_t RowsInFullPage() const;
  void EndPage();
  void WriteDataPage(bool indexed);
  void WritePage(thrift::Struct header, std::string_view contents, arrow::BufferBuilder& out);
  std::shared_ptr<arrow::Buffer> DictionaryPage();
  void DescribeEncodings(thrift::Struct& metadata) const;

  const LeafColumn& leaf_;
  const ParquetOptions& options_;
  Output output_;
  std::unique_ptr<arrow::util::Codec> compressor_;
  PageBuffer page_;
  PageStats stats_;
  Dictionary dictionary_;
  bool try_dictionary_;
  std::optional<BloomFilterBuilder> bloom_filter_;
  // Of the rows appended last; it decides how many to take before looking at the page's size.
  int64_t bytes_per_row_;
  arrow::BufferBuilder contents_;
  arrow::BufferBuilder compressed_;
  arrow::BufferBuilder data_pages_;
  std::vector<DataPage> pages_;
  int64_t rows_ = 0;
  int64_t uncompressed_bytes_ = 0;
};

}  // namespace sandur::datafile
