#include "datafile/file_assembler.h"

#include <arrow/buffer.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "core/version.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::List;
using thrift::Struct;
using thrift::Wire;

// Between two looks at the cancellation flag.
constexpr int64_t kCopyBytes = int64_t{64} << 20;
// Smaller writes are gathered.
constexpr size_t kSmallWriteBytes = size_t{16} << 10;

bool Contains(const ByteRange& range, int64_t offset) {
  return offset >= range.offset && offset - range.offset < range.size;
}

// Empty if the index is damaged, since a file can do without one.
std::string MovedOffsetIndex(const Chunk& chunk, int64_t distance) {
  if (chunk.offset_index.empty()) return {};
  try {
    Struct index = Struct::Parse(chunk.offset_index);
    List pages(Wire::kStruct);
    for (const std::string_view encoded : index.Structs(offset_index::kPageLocations)) {
      Struct page = Struct::Parse(encoded);
      const int64_t offset = page.RequiredInt(page_location::kOffset);
      if (!Contains(chunk.range, offset)) return {};
      pages.AddStruct(page.SetI64(page_location::kOffset, offset + distance));
    }
    return index.SetList(offset_index::kPageLocations, pages).Encode();
  } catch (const Error&) {
    return {};
  }
}

void MoveTo(int64_t position, Chunk& chunk) {
  const int64_t distance = position - chunk.range.offset;
  for (const int id : {column_metadata::kDataPageOffset, column_metadata::kIndexPageOffset,
                       column_metadata::kDictionaryPageOffset}) {
    const int64_t offset = chunk.metadata.Int(id).value_or(-1);
    if (Contains(chunk.range, offset)) {
      chunk.metadata.SetI64(id, offset + distance);
    } else {
      chunk.metadata.Remove(id);
    }
  }
  chunk.metadata.Remove(column_metadata::kBloomFilterOffset)
      .Remove(column_metadata::kBloomFilterLength);
  chunk.offset_index = MovedOffsetIndex(chunk, distance);
  chunk.range.offset = position;
}

// Without a version, Spark 3 refuses to guess the calendar of dates before 1582. From 3.1 on it is
// the proleptic Gregorian one.
List CalendarNote() {
  return List(Wire::kStruct)
      .AddStruct(Struct()
                     .SetBytes(key_value::kKey, kSparkVersionKey)
                     .SetBytes(key_value::kValue, "3.1.0"));
}

}  // namespace

FileAssembler::FileAssembler(Context context, std::string location, const FileLayout& layout)
    : context_(std::move(context)), schema_(layout), written_{.path = std::move(location)} {
  for (const LeafColumn& leaf : leaves()) Count(leaf, {.stats = {.null_count = 0, .nan_count = 0}});
}

void FileAssembler::CopyFrom(std::shared_ptr<InputFile> source) {
  if (source == source_) return;
  CopyPending();
  source_ = std::move(source);
}

void FileAssembler::BeginRowGroup(int64_t rows) {
  groups_.push_back({.rows = rows});
  written_.row_count += rows;
  written_.split_offsets.push_back(position_);
}

void FileAssembler::Add(Chunk chunk) {
  std::vector<Chunk>& placed = groups_.back().chunks;
  const LeafColumn& leaf = leaves()[placed.size()];
  const int64_t position = position_;
  for (const Piece& piece : std::exchange(chunk.pages, {})) Place(piece);
  MoveTo(position, chunk);

  List path(Wire::kBytes);
  for (const std::string& name : leaf.path_in_schema) path.AddBytes(name);
  chunk.metadata.SetList(column_metadata::kPathInSchema, path)
      .SetChild(column_metadata::kStatistics, chunk.stats.ToFooter(leaf.stored));
  Count(leaf, chunk);
  placed.push_back(std::move(chunk));
  if (placed.size() < leaves().size()) return;
  PlaceBloomFilters();
  WritePending();
}

void FileAssembler::Count(const LeafColumn& leaf, const Chunk& chunk) {
  if (leaf.id == kNoFieldId) return;
  ColumnStats part = chunk.stats.As(leaf.type, leaf.stored);
  part.size_bytes = chunk.range.size;
  ColumnStats& total = written_.stats[leaf.id];
  Accumulate(total, part);
  if (!leaf.stored.IsFloating()) total.nan_count.reset();
}

OutputFile& FileAssembler::Output() {
  if (output_ != nullptr) return *output_;
  output_ = context_.storage->Create(written_.path);
  // An object store can copy the start of a file only if no byte is written before it.
  const int64_t magic_size = std::ssize(kMagic);
  if (pending_copy_.offset == magic_size && source_->Read(0, magic_size) == kMagic) {
    output_->CopyFrom(*source_, 0, magic_size);
  } else {
    output_->Write(kMagic);
  }
  return *output_;
}

void FileAssembler::Place(const Piece& piece) {
  if (const auto* range = std::get_if<ByteRange>(&piece)) return Copy(*range);
  Write(std::string_view(*std::get<std::shared_ptr<arrow::Buffer>>(piece)));
}

void FileAssembler::Write(std::string_view bytes) {
  CopyPending();
  position_ += std::ssize(bytes);
  if (bytes.size() < kSmallWriteBytes) {
    pending_bytes_ += bytes;
    return;
  }
  WritePending();
  Output().Write(bytes);
}

void FileAssembler::WritePending() {
  if (!pending_bytes_.empty()) Output().Write(std::exchange(pending_bytes_, {}));
}

void FileAssembler::Copy(ByteRange range) {
  WritePending();
  if (pending_copy_.offset + pending_copy_.size != range.offset) CopyPending();
  if (pending_copy_.size == 0) pending_copy_.offset = range.offset;
  pending_copy_.size += range.size;
  position_ += range.size;
}

void FileAssembler::CopyPending() {
  while (pending_copy_.size > 0) {
    context_.cancellation->Check();
    const int64_t size = std::min(pending_copy_.size, kCopyBytes);
    Output().CopyFrom(*source_, pending_copy_.offset, size);
    pending_copy_.offset += size;
    pending_copy_.size -= size;
  }
}

// Right after their row group, so that a later splice copies untouched groups and filters as one.
void FileAssembler::PlaceBloomFilters() {
  for (Chunk& chunk : groups_.back().chunks) {
    if (!chunk.bloom_filter) continue;
    const int64_t start = position_;
    Place(*chunk.bloom_filter);
    chunk.bloom_filter.reset();
    chunk.metadata.SetI64(column_metadata::kBloomFilterOffset, start)
        .SetI32(column_metadata::kBloomFilterLength, position_ - start);
  }
}

std::vector<Struct> FileAssembler::WritePageIndexes() {
  std::vector<const Chunk*> chunks;
  std::vector<Struct> entries;
  for (const PlacedRowGroup& group : groups_) {
    for (const Chunk& chunk : group.chunks) {
      chunks.push_back(&chunk);
      entries.emplace_back()
          .SetI64(column_chunk::kFileOffset, 0)
          .SetChild(column_chunk::kMetadata, chunk.metadata);
    }
  }
  // Some readers fail on a file in which only some chunks have an offset index.
  if (std::ranges::any_of(chunks, [](const Chunk* chunk) { return chunk->offset_index.empty(); }))
    return entries;
  const auto write_all = [&](std::string Chunk::* index, int offset_id, int length_id) {
    for (size_t i = 0; i < chunks.size(); ++i) {
      const std::string& bytes = chunks[i]->*index;
      if (bytes.empty()) continue;
      entries[i].SetI64(offset_id, position_).SetI32(length_id, std::ssize(bytes));
      Write(bytes);
    }
  };
  write_all(&Chunk::column_index, column_chunk::kColumnIndexOffset,
            column_chunk::kColumnIndexLength);
  write_all(&Chunk::offset_index, column_chunk::kOffsetIndexOffset,
            column_chunk::kOffsetIndexLength);
  return entries;
}

Struct FileAssembler::Footer(const std::vector<Struct>& column_chunks) const {
  List groups(Wire::kStruct);
  auto next_chunk = column_chunks.begin();
  for (size_t i = 0; i < groups_.size(); ++i) {
    List columns(Wire::kStruct);
    int64_t compressed = 0;
    uint64_t uncompressed = 0;
    for (const Chunk& chunk : groups_[i].chunks) {
      columns.AddStruct(*next_chunk++);
      compressed += chunk.range.size;
      uncompressed += chunk.metadata.RequiredInt(column_metadata::kUncompressedSize);
    }
    Struct group;
    group.SetList(row_group::kColumns, columns)
        .SetI64(row_group::kTotalByteSize, static_cast<int64_t>(uncompressed))
        .SetI64(row_group::kNumRows, groups_[i].rows)
        .SetI64(row_group::kFileOffset, written_.split_offsets[i])
        .SetI64(row_group::kTotalCompressedSize, compressed);
    if (i <= INT16_MAX) group.SetI16(row_group::kOrdinal, static_cast<int16_t>(i));
    groups.AddStruct(group);
  }
  List orders(Wire::kStruct);
  for (size_t i = 0; i < leaves().size(); ++i)
    orders.AddStruct(Struct().SetChild(column_order::kTypeOrder, {}));
  return Struct()
      .SetI32(file_metadata::kVersion, 1)
      .SetList(file_metadata::kSchema, schema_.elements)
      .SetI64(file_metadata::kNumRows, written_.row_count)
      .SetList(file_metadata::kRowGroups, groups)
      .SetList(file_metadata::kKeyValues, CalendarNote())
      // Java ignores the statistics of strings unless it can parse this.
      .SetBytes(file_metadata::kCreatedBy,
                Format("sandur version {} (build release)", EngineVersion()))
      .SetList(file_metadata::kColumnOrders, orders);
}

WrittenFile FileAssembler::Finish() {
  std::string footer = Footer(WritePageIndexes()).Encode();
  if (footer.size() > INT32_MAX)
    throw Error(errc::kLimitExceeded, "a Parquet footer is over 2 GiB")
        .Hint("Use larger row groups.");
  const auto length = static_cast<uint32_t>(footer.size());
  Write(footer.append(reinterpret_cast<const char*>(&length), sizeof length).append(kMagic));
  WritePending();
  output_->Close();
  written_.size_bytes = position_;
  return written_;
}

}  // namespace sandur::datafile
