#include "datafile/page_index.h"

#include <parquet/exception.h>
#include <parquet/page_index.h>
#include <parquet/properties.h>

#include <algorithm>

#include "datafile/leaf_conversion.h"
#include "datafile/page_source.h"
#include "io/location.h"

namespace sandur::datafile {
namespace {

// Empty unless the footer gives both numbers, and they lie inside the file.
sandur::ByteRange IndexRange(const SourceFile& file, const StoredChunk& chunk, int offset_id,
                             int length_id) {
  const int64_t offset = chunk.chunk.Int(offset_id).value_or(0);
  const int64_t length = chunk.chunk.Int(length_id).value_or(0);
  if (offset <= 0 || length <= 0 || length > INT32_MAX || length > file.input()->size() - offset)
    return {};
  return {offset, length};
}

sandur::ByteRange OffsetIndexRange(const SourceFile& file, const StoredChunk& chunk) {
  return IndexRange(file, chunk, column_chunk::kOffsetIndexOffset,
                    column_chunk::kOffsetIndexLength);
}

sandur::ByteRange ColumnIndexRange(const SourceFile& file, const StoredChunk& chunk) {
  return IndexRange(file, chunk, column_chunk::kColumnIndexOffset,
                    column_chunk::kColumnIndexLength);
}

// Null if there is none, or it is damaged.
template <typename Index, typename... Column>
std::unique_ptr<Index> ReadIndex(const SourceFile& file, sandur::ByteRange range,
                                 const Column&... column) {
  if (range.length == 0) return nullptr;
  const std::string bytes = file.input()->Read(range.offset, range.length);
  parquet::ReaderProperties properties;
  // Thrift takes memory for as much as a list claims to hold.
  properties.set_thrift_container_size_limit(static_cast<int32_t>(range.length));
  properties.set_thrift_string_size_limit(static_cast<int32_t>(range.length));
  try {
    return Index::Make(column..., bytes.data(), static_cast<uint32_t>(bytes.size()), properties);
  } catch (const parquet::ParquetException&) {
    return nullptr;
  }
}

// Whether the pages follow each other to the chunk's end, from its first row on.
bool Tile(const std::vector<parquet::PageLocation>& pages, const StoredChunk& chunk, int64_t rows) {
  const int64_t end = chunk.offset + chunk.size;
  if (pages.empty() || pages.front().first_row_index != 0 || pages.front().offset < chunk.offset)
    return false;
  int64_t offset = pages.front().offset;
  int64_t row = -1;
  for (const parquet::PageLocation& page : pages) {
    if (page.offset != offset || offset >= end || page.compressed_page_size <= 0 ||
        page.first_row_index <= row) {
      return false;
    }
    offset += page.compressed_page_size;
    row = page.first_row_index;
  }
  return offset == end && row < rows;
}

}  // namespace

ChunkPages::ChunkPages(const SourceFile& file, size_t row_group, size_t column) {
  const StoredChunk chunk = file.Chunk(row_group, column);
  const int64_t rows = file.row_groups()[row_group].row_count;
  chunk_offset_ = chunk.offset;
  const auto index = ReadIndex<parquet::OffsetIndex>(file, OffsetIndexRange(file, chunk));
  if (index && Tile(index->page_locations(), chunk, rows)) {
    for (const parquet::PageLocation& page : index->page_locations())
      starts_.push_back({page.offset, page.first_row_index});
  } else {
    starts_.push_back({chunk.offset, 0});
  }
  starts_.push_back({chunk.offset + chunk.size, rows});
}

PageRun ChunkPages::Run(size_t first, size_t end) const {
  const Start& from = starts_.at(first);
  const Start& to = starts_.at(end);
  const int64_t offset = first == 0 ? chunk_offset_ : from.offset;
  return {.dictionary = {chunk_offset_, first == 0 ? 0 : starts_.front().offset - chunk_offset_},
          .data = {offset, to.offset - offset},
          .rows = {from.row, to.row - from.row}};
}

PageRun ChunkPages::Covering(RowRange rows) const {
  return Run(std::ranges::upper_bound(starts_, rows.first, {}, &Start::row) - starts_.begin() - 1,
             std::ranges::lower_bound(starts_, rows.end(), {}, &Start::row) - starts_.begin());
}

std::vector<PageRun> PagesHolding(const SourceFile& file, size_t row_group,
                                  const std::vector<size_t>& columns, RowRange rows) {
  const bool whole = rows.count == file.row_groups()[row_group].row_count;
  std::vector<sandur::ByteRange> indexes;
  if (!whole && IsRemote(file.input()->path())) {
    for (const size_t column : columns)
      indexes.push_back(OffsetIndexRange(file, file.Chunk(row_group, column)));
  }
  const auto prefetched = indexes.empty() ? nullptr : file.input()->Prefetch(indexes);
  std::vector<PageRun> runs;
  for (const size_t column : columns) {
    if (whole) {
      const StoredChunk chunk = file.Chunk(row_group, column);
      runs.push_back({.data = {chunk.offset, chunk.size}, .rows = rows});
    } else {
      runs.push_back(ChunkPages(file, row_group, column).Covering(rows));
    }
  }
  return runs;
}

std::shared_ptr<InputFile> PrefetchPages(const SourceFile& file, const std::vector<PageRun>& runs) {
  if (!IsRemote(file.input()->path())) return nullptr;
  std::vector<sandur::ByteRange> ranges;
  for (const PageRun& run : runs) {
    if (run.dictionary.length > 0) ranges.push_back(run.dictionary);
    ranges.push_back(run.data);
  }
  return file.input()->Prefetch(ranges);
}

std::shared_ptr<InputFile> PrefetchPageIndexes(const SourceFile& file, size_t row_group,
                                               size_t column) {
  if (!IsRemote(file.input()->path())) return nullptr;
  const StoredChunk chunk = file.Chunk(row_group, column);
  return file.input()->Prefetch(
      std::vector{ColumnIndexRange(file, chunk), OffsetIndexRange(file, chunk)});
}

std::vector<bool> PagesThatMayMatch(const SourceFile& file, size_t row_group, size_t column,
                                    size_t page_count, const Predicate& test) {
  std::vector<bool> may_match(page_count, true);
  const StoredField& leaf = *file.schema().leaves()[column];
  // Writers differ on what a NaN does to a page's bounds.
  if (page_count < 2 || !file.HasSoundBounds(column) || test.type.IsFloating()) return may_match;
  const auto index = ReadIndex<parquet::ColumnIndex>(
      file, ColumnIndexRange(file, file.Chunk(row_group, column)), *DescribeLeaf(leaf));
  if (!index || index->null_pages().size() != page_count ||
      index->encoded_min_values().size() != page_count ||
      index->encoded_max_values().size() != page_count) {
    return may_match;
  }
  for (size_t page = 0; page < page_count; ++page) {
    // Some writers also say this of a page that they did not measure.
    if (index->null_pages()[page]) continue;
    const auto lower = DecodeBound(index->encoded_min_values()[page], leaf.type, test.type);
    const auto upper = DecodeBound(index->encoded_max_values()[page], leaf.type, test.type);
    if (!lower || !upper || std::is_gt(Compare(*lower, *upper))) continue;
    may_match[page] = MatchStats(test, ColumnStats{.lower = lower, .upper = upper}) != Match::kNone;
  }
  return may_match;
}

}  // namespace sandur::datafile
