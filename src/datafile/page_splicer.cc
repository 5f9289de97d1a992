#include "datafile/page_splicer.h"

#include <arrow/buffer.h>
#include <parquet/exception.h>

#include <algorithm>
#include <map>
#include <ranges>
#include <utility>

#include "datafile/bloom_filter.h"
#include "datafile/bloom_plan.h"
#include "datafile/page_edit.h"
#include "datafile/splice_plan.h"
#include "datafile/spliced_stats.h"
#include "sandur/error.h"

namespace sandur::datafile {
namespace {

using thrift::List;
using thrift::Struct;
using thrift::Wire;

// Updates may not make a page or a dictionary larger than this. Writers stop at 1 or 2 MiB.
constexpr int64_t kMostGrownBytes = int64_t{4} << 20;
// Enough for a page header, unless it has long bounds.
constexpr int64_t kUsualHeaderBytes = 256;

// Failures of this kind leave the chunk to the reader, which alone judges whether it is damaged.
void Require(bool holds) {
  if (!holds) throw Error(errc::kCorruptFile, "a column's pages cannot be spliced");
}

// A page of the source, and what becomes of it.
struct Page {
  ByteRange range{};
  // Of the rows that begin in it.
  int64_t first_row = 0;
  int64_t rows = 0;
  bool continues_row = false;
  // Its new bytes, which are empty if no entry is left.
  std::optional<std::string> rewritten{};
  // Known once it has been inspected: one more than its highest index into the dictionary.
  int64_t index_limit = 0;
};

class PageSplicer {
 public:
  PageSplicer(const Context& context, const SourceChunk& source, const LeafColumn& leaf,
              const ParquetOptions& options, const ColumnEdits& edits)
      : context_(context),
        input_(*source.file.input()),
        leaf_(leaf),
        rows_(source.file.row_groups()[source.row_group].row_count),
        source_(ChunkToCopy(source.file, source.row_group, source.column)),
        codec_(leaf, source_.metadata.RequiredInt(column_metadata::kCodec), options),
        edits_(edits),
        updates_(leaf) {
    if (!edits.updated.empty()) updates_.Append(*edits.values, 0, std::ssize(edits.updated));
    const int64_t filter_bytes = BloomFilterBytes(source.file, source.row_group, source.column);
    if (const auto plan = PlanBloomFilter(leaf, options, filter_bytes)) filter_.emplace(*plan);
  }

  Chunk Run() {
    source_.offset_index.empty() ? FindPagesByHeaders() : FindPagesByIndex();
    std::vector<int64_t> rows;
    for (const Page& page : pages_) rows.push_back(page.rows);
    SplicedStats stats(leaf_, source_, rows);
    // A filter cannot forget a value, so it is built again.
    const bool reads_all = stats.NeedsEveryPage() || filter_;
    if (reads_all) Prefetch({source_.range});

    PageEditor editor(leaf_, edits_.deleted, edits_.updated, updates_);
    EditPages(editor, stats);
    for (size_t i = 0; reads_all && i < pages_.size(); ++i) Inspect(i, stats);
    if (dictionary_) ForgetRemovedEntries(editor.removed(), stats);

    Chunk chunk{.metadata = source_.metadata};
    stats.Finish(editor.removed(), [&](size_t page) { Inspect(page, stats); }, chunk);
    if (filter_) chunk.bloom_filter = arrow::Buffer::FromString(filter_->Finish());
    LayOut(stats, chunk);
    return chunk;
  }

 private:
  int64_t end() const { return source_.range.offset + source_.range.size; }

  void Prefetch(const std::vector<ByteRange>& ranges) {
    std::vector<sandur::ByteRange> wanted;
    for (const ByteRange& range : ranges) wanted.push_back({range.offset, range.size});
    prefetched_.push_back(input_.Prefetch(wanted));
  }

  PageHeader HeaderAt(int64_t offset) const {
    for (int64_t size = kUsualHeaderBytes;; size *= 16) {
      const std::string bytes = input_.Read(offset, std::min(size, end() - offset));
      try {
        return PageHeader::Parse(bytes);
      } catch (const Error&) {
        if (std::ssize(bytes) < size || size >= kMostGrownBytes) throw;
      }
    }
  }

  void FindPagesByIndex() {
    const Struct index = Struct::Parse(source_.offset_index);
    for (const std::string_view encoded : index.Structs(offset_index::kPageLocations)) {
      const Struct location = Struct::Parse(encoded);
      pages_.push_back({.range = {.offset = location.RequiredInt(page_location::kOffset),
                                  .size = location.RequiredInt(page_location::kSize)},
                        .first_row = location.RequiredInt(page_location::kFirstRow)});
    }
    int64_t next_offset = end();
    int64_t next_row = rows_;
    for (Page& page : pages_ | std::views::reverse) {
      Require(page.range.offset >= source_.range.offset && page.range.offset < next_offset &&
              page.range.size == next_offset - page.range.offset);
      Require(page.first_row >= 0 && page.first_row < next_row);
      page.rows = std::exchange(next_row, page.first_row) - page.first_row;
      next_offset = page.range.offset;
    }
    Require(next_row == 0);
    dictionary_page_.range = {source_.range.offset, next_offset - source_.range.offset};
  }

  void FindPagesByHeaders() {
    Prefetch({source_.range});
    int64_t row = 0;
    for (int64_t offset = source_.range.offset; offset < end();) {
      const PageHeader header = HeaderAt(offset);
      Require(header.stored_size <= end() - offset);
      Page page{.range = {offset, header.stored_size}, .first_row = row, .rows = header.entries};
      offset += header.stored_size;
      if (header.type == page_type::kDictionary) {
        Require(page.range.offset == source_.range.offset);
        dictionary_page_ = page;
        continue;
      }
      if (leaf_.levels().repetition > 0) {
        const OpenPage open = Open(page);
        page.rows = open.RowsBegun();
        page.continues_row = open.ContinuesRow();
      }
      row += page.rows;
      pages_.push_back(page);
    }
    Require(row == rows_ && !pages_.front().continues_row);
  }

  OpenPage Open(const Page& page) {
    context_.cancellation->Check();
    if (page.rewritten) return codec_.Open(*page.rewritten);
    return codec_.Open(input_.Read(page.range.offset, page.range.size));
  }

  // For a data page of the source.
  OpenPage OpenChecked(const Page& page) {
    OpenPage open = Open(page);
    Require(open.header.type != page_type::kDictionary && open.RowsBegun() == page.rows &&
            open.ContinuesRow() == page.continues_row);
    Require(!open.header.IsIndexed() || dictionary_);
    Require(open.indices.empty() || std::ranges::max(open.indices) < stored_entries_.values.count);
    return open;
  }

  void Rewrite(Page& page, const PageHeader& before, const OpenPage& contents) {
    uncompressed_change_ -= before.uncompressed_size;
    if (contents.header.entries == 0) {
      page.rewritten = "";
      ++dropped_by_encoding_[before.encoding];
      return;
    }
    page.rewritten = codec_.Close(contents);
    uncompressed_change_ += PageHeader::Parse(*page.rewritten).uncompressed_size;
  }

  PageCounts CountsOf(const OpenPage& page) const {
    int64_t value_bytes = 0;
    if (leaf_.stored.physical == Physical::kByteArray) {
      value_bytes =
          page.header.IsIndexed() && dictionary_
              ? dictionary_->SizeOf(page.indices)
              : page.values.bytes.length() - page.values.count * int64_t{sizeof(uint32_t)};
    }
    return PageCounts::Of(page, leaf_.levels(), value_bytes);
  }

  void EditPages(PageEditor& editor, SplicedStats& stats) {
    std::vector<size_t> touched;
    std::vector<ByteRange> ranges = {dictionary_page_.range};
    for (size_t i = 0; i < pages_.size(); ++i) {
      const Page& page = pages_[i];
      if (!editor.Touches(page.first_row - (page.continues_row ? 1 : 0),
                          page.first_row + page.rows))
        continue;
      touched.push_back(i);
      ranges.push_back(page.range);
    }
    Prefetch(ranges);
    if (dictionary_page_.range.size > 0) {
      stored_entries_ = Open(dictionary_page_);
      Require(stored_entries_.header.type == page_type::kDictionary);
      dictionary_.emplace(stored_entries_.values, updates_.values(), leaf_.stored.Width());
    }
    for (const size_t i : touched) {
      Page& page = pages_[i];
      const OpenPage before = OpenChecked(page);
      const OpenPage after =
          editor.Edit(before, page.first_row, dictionary_ ? &*dictionary_ : nullptr);
      Require(after.values.bytes.length() <=
              std::max(before.values.bytes.length(), kMostGrownBytes));
      const PageCounts counts = CountsOf(after);
      stats.Replace(i, CountsOf(before), counts);
      Note(i, after, counts, stats);
      Rewrite(page, before.header, after);
      page.rows = after.RowsBegun();
    }
    if (dictionary_ && dictionary_->changed())
      Require(stored_entries_.values.bytes.length() + dictionary_->added_bytes() <=
              kMostGrownBytes);
  }

  // Tells the statistics, the dictionary and the filter what a page of the new chunk holds.
  void Note(size_t number, const OpenPage& page, const PageCounts& counts, SplicedStats& stats) {
    PlainValues entries;
    if (dictionary_ && !page.indices.empty()) {
      const std::vector<uint32_t> distinct = dictionary_->Use(page.indices);
      pages_[number].index_limit = int64_t{std::ranges::max(distinct)} + 1;
      // NaNs are counted.
      dictionary_->AppendEntries(leaf_.stored.IsFloating() ? page.indices : distinct, entries);
    }
    const PlainValues& values = page.header.IsIndexed() ? entries : page.values;
    stats.Measure(number, counts, values);
    if (filter_) filter_->Add(values, leaf_.stored.Width());
  }

  void Inspect(size_t number, SplicedStats& stats) {
    if (stats.IsMeasured(number)) return;
    const OpenPage page = OpenChecked(pages_[number]);
    Note(number, page, CountsOf(page), stats);
  }

  // An entry that only the edited rows used must go. The last entry takes its place, so only the
  // pages that use that one change.
  void ForgetRemovedEntries(const PlainValues& removed, SplicedStats& stats) {
    SplicedDictionary& dictionary = dictionary_.value();
    dictionary.Suspect(removed);
    for (size_t i = 0, read = 0; i < pages_.size() && dictionary.HasSuspects(); ++i) {
      if (stats.IsMeasured(i)) continue;
      // Most values turn up again at once. For a rarer one, all pages are fetched together.
      if (++read == 3) Prefetch({source_.range});
      if (HeaderAt(pages_[i].range.offset).IsIndexed()) Inspect(i, stats);
    }
    if (dictionary.HasSuspects()) {
      const std::vector<uint32_t> moved = dictionary.DropUnused();
      const int64_t size = dictionary.size();
      Require(size > 0);
      for (Page& page : pages_) {
        if (page.index_limit <= size) continue;
        OpenPage open = Open(page);
        for (uint32_t& index : open.indices) index = index < size ? index : moved[index - size];
        Rewrite(page, open.header, open);
      }
    }
    if (!dictionary.changed()) return;
    OpenPage entries{.header = stored_entries_.header, .values = dictionary.Entries()};
    entries.header.entries = dictionary.size();
    Rewrite(dictionary_page_, stored_entries_.header, entries);
  }

  void LayOut(const SplicedStats& stats, Chunk& chunk) {
    const auto place = [&chunk](Page& page) {
      const int64_t size = page.rewritten ? std::ssize(*page.rewritten) : page.range.size;
      if (size == 0) return size;
      chunk.range.size += size;
      chunk.pages.push_back(page.rewritten
                                ? Piece(arrow::Buffer::FromString(std::move(*page.rewritten)))
                                : Piece(page.range));
      return size;
    };
    Struct& metadata = chunk.metadata;
    metadata.Remove(column_metadata::kIndexPageOffset)
        .Remove(column_metadata::kDictionaryPageOffset);
    if (place(dictionary_page_) > 0) metadata.SetI64(column_metadata::kDictionaryPageOffset, 0);
    metadata.SetI64(column_metadata::kDataPageOffset, chunk.range.size);

    List locations(Wire::kStruct);
    int64_t row = 0;
    for (Page& page : pages_) {
      const int64_t size = place(page);
      if (size == 0) continue;
      locations.AddStruct(Struct()
                              .SetI64(page_location::kOffset, chunk.range.size - size)
                              .SetI32(page_location::kSize, size)
                              .SetI64(page_location::kFirstRow, row));
      row += page.rows;
    }
    Require(row == rows_ - std::ssize(edits_.deleted));
    if (!source_.offset_index.empty()) {
      Struct index;
      stats.AddValueBytes(index.SetList(offset_index::kPageLocations, locations));
      chunk.offset_index = index.Encode();
    }
    const int64_t uncompressed = metadata.RequiredInt(column_metadata::kUncompressedSize);
    Require(uncompressed >= 0 && uncompressed <= INT64_MAX / 2 &&
            uncompressed + uncompressed_change_ > 0);
    metadata.SetI64(column_metadata::kCompressedSize, chunk.range.size)
        .SetI64(column_metadata::kUncompressedSize, uncompressed + uncompressed_change_);
    if (metadata.Has(column_metadata::kEncodingStats))
      metadata.SetList(column_metadata::kEncodingStats, EncodingStats());
  }

  List EncodingStats() {
    List counts(Wire::kStruct);
    for (const std::string_view encoded :
         source_.metadata.Structs(column_metadata::kEncodingStats)) {
      Struct entry = Struct::Parse(encoded);
      int64_t count = entry.RequiredInt(encoding_stats::kCount);
      Require(count >= 0 && count <= INT32_MAX);
      // Arrow counts V2 pages as V1, so the type tells no more than this.
      if (entry.RequiredInt(encoding_stats::kPageType) != page_type::kDictionary)
        count -=
            std::exchange(dropped_by_encoding_[entry.RequiredInt(encoding_stats::kEncoding)], 0);
      if (count > 0) counts.AddStruct(entry.SetI32(encoding_stats::kCount, count));
    }
    return counts;
  }

  const Context& context_;
  const InputFile& input_;
  const LeafColumn& leaf_;
  const int64_t rows_;
  const Chunk source_;
  PageCodec codec_;
  const ColumnEdits& edits_;
  PageBuffer updates_;
  std::optional<BloomFilterBuilder> filter_;
  std::vector<std::shared_ptr<InputFile>> prefetched_;
  std::vector<Page> pages_;
  // Its range is empty if the chunk has none.
  Page dictionary_page_;
  OpenPage stored_entries_;
  std::optional<SplicedDictionary> dictionary_;
  int64_t uncompressed_change_ = 0;
  std::map<int64_t, int64_t> dropped_by_encoding_;
};

}  // namespace

std::optional<Chunk> SplicePages(const Context& context, const SourceChunk& source,
                                 const LeafColumn& leaf, const ParquetOptions& options,
                                 const ColumnEdits& edits) {
  try {
    return PageSplicer(context, source, leaf, options, edits).Run();
  } catch (const Error& error) {
    if (error.code() != errc::kCorruptFile && error.code() != errc::kUnsupportedFeature) throw;
    return std::nullopt;
  } catch (const parquet::ParquetException&) {
    return std::nullopt;
  }
}

}  // namespace sandur::datafile
