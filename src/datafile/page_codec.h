#pragma once

#include <arrow/util/compression.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/page_buffer.h"

namespace sandur::datafile {

// What a page's header says.
struct PageHeader {
  int type = page_type::kData;
  int encoding = encoding::kPlain;
  // Values and NULLs.
  int64_t entries = 0;
  // Of the header alone, and of the header with the contents as stored and as decompressed.
  int64_t header_size = 0;
  int64_t stored_size = 0;
  int64_t uncompressed_size = 0;
  std::optional<int64_t> crc{};
  // The part of the header that depends on the type.
  thrift::Struct details{};

  // Throws kCorruptFile unless `bytes` start with the header of a data or dictionary page.
  static PageHeader Parse(std::string_view bytes);
  bool IsIndexed() const {
    return type != page_type::kDictionary &&
           (encoding == encoding::kPlainDictionary || encoding == encoding::kRleDictionary);
  }
};

// A page taken apart. It has `indices` into the dictionary if its header says so, or else `values`.
struct OpenPage {
  PageHeader header;
  // Empty where the leaf's highest level is 0.
  std::vector<uint16_t> repetitions{};
  std::vector<uint16_t> definitions{};
  std::vector<uint32_t> indices{};
  PlainValues values = PlainValues();

  int64_t nulls() const { return header.entries - std::ssize(indices) - values.count; }
  int64_t RowsBegun() const;
  bool ContinuesRow() const { return !repetitions.empty() && repetitions.front() != 0; }
};

// Takes the pages of one column chunk apart, and puts them together again in the same version,
// encoding and codec.
class PageCodec {
 public:
  // `codec` is the chunk's number for it. The leaf must outlive this.
  PageCodec(const LeafColumn& leaf, int64_t codec, const ParquetOptions& options);

  // `bytes` are exactly one page. Throws kCorruptFile or a ParquetException for one that is damaged
  // or that we do not understand.
  OpenPage Open(std::string_view bytes);
  // With a checksum, and without statistics. Of the header's counts, only `entries` is used.
  std::string Close(const OpenPage& page);

 private:
  std::string_view Decompress(std::string_view stored, int64_t size);
  // These two return the bytes of the values.
  std::string_view ReadLevelsV1(std::string_view stored, OpenPage& page);
  std::string_view ReadLevelsV2(std::string_view stored, OpenPage& page);
  void AppendCompressed(std::string_view contents, std::string& out);

  const LeafColumn& leaf_;
  // Null for no compression.
  std::unique_ptr<arrow::util::Codec> codec_;
  arrow::BufferBuilder scratch_;
};

}  // namespace sandur::datafile
