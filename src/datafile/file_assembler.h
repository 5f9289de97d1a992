#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "datafile/chunk_stats.h"
#include "datafile/write_schema.h"

namespace sandur::datafile {

struct ByteRange {
  int64_t offset = 0;
  int64_t size = 0;
};

// New bytes, or a range of the source file to copy.
using Piece = std::variant<std::shared_ptr<arrow::Buffer>, ByteRange>;

// A column chunk that is ready to be placed in a file.
struct Chunk {
  std::vector<Piece> pages{};
  // Where the offsets in `metadata` and `offset_index` take the pages to lie.
  ByteRange range{};
  // A ColumnMetaData, whose path and statistics are replaced.
  thrift::Struct metadata{};
  ChunkStats stats{};
  // Encoded, and empty if there is none.
  std::string column_index{};
  std::string offset_index{};
  // Its header and its bits.
  std::optional<Piece> bloom_filter{};
};

// Lays chunks out as a Parquet file, and adds the indexes and the footer. The file is made at the
// first write, and removed if this is destroyed before Finish.
class FileAssembler {
 public:
  FileAssembler(Context context, std::string location, const FileLayout& layout);

  const std::vector<LeafColumn>& leaves() const { return schema_.leaves; }
  int64_t row_count() const { return written_.row_count; }
  int64_t size_bytes() const { return position_; }

  // Names the file that the next chunks are copied from. Call it between row groups.
  void CopyFrom(std::shared_ptr<InputFile> source);
  // A row group is followed by one chunk for each leaf, in order.
  void BeginRowGroup(int64_t rows);
  void Add(Chunk chunk);
  // Copies are put off, so that neighbours go as one. This makes the ones that are waiting.
  void CopyPending();
  WrittenFile Finish();

 private:
  struct PlacedRowGroup {
    int64_t rows = 0;
    std::vector<Chunk> chunks{};
  };

  OutputFile& Output();
  void Place(const Piece& piece);
  void Write(std::string_view bytes);
  void WritePending();
  void Copy(ByteRange range);
  void Count(const LeafColumn& leaf, const Chunk& chunk);
  void PlaceBloomFilters();
  // Returns the footer's ColumnChunks.
  std::vector<thrift::Struct> WritePageIndexes();
  thrift::Struct Footer(const std::vector<thrift::Struct>& column_chunks) const;

  Context context_;
  WriteSchema schema_;
  std::shared_ptr<InputFile> source_;
  std::unique_ptr<OutputFile> output_;
  // Counts the bytes that wait to be copied, and to be written.
  int64_t position_ = kMagic.size();
  ByteRange pending_copy_;
  std::string pending_bytes_;
  std::vector<PlacedRowGroup> groups_;
  WrittenFile written_;
};

}  // namespace sandur::datafile
