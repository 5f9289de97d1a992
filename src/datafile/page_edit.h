#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "datafile/page_codec.h"
#include "datafile/spliced_dictionary.h"

namespace sandur::datafile {

// Neighbouring rows of one leaf, inside a page or a PageBuffer.
struct RowRun {
  int64_t entries = 0;
  std::span<const uint16_t> repetitions{};
  std::span<const uint16_t> definitions{};
  // One or the other.
  std::span<const uint32_t> indices{};
  std::string_view plain{};
  int64_t plain_count = 0;

  static RowRun Of(const OpenPage& page);
  static RowRun Of(const PageBuffer& rows);
  // Splits off that many rows, of which the first may have begun in an earlier page.
  RowRun Take(int64_t rows, const LeafColumn& leaf);
};

// Applies a row group's edits to the pages of one leaf, in order.
class PageEditor {
 public:
  // `updates` has a row for each of `updated`. The arguments must outlive this.
  PageEditor(const LeafColumn& leaf, std::span<const int64_t> deleted,
             std::span<const int64_t> updated, const PageBuffer& updates);

  // Whether a row from `first` up to `end` is edited.
  bool Touches(int64_t first, int64_t end) const;
  // `first_row` is the first that begins in the page. An updated row lies whole in the page where
  // it began. `dictionary` may be null if the page has no indices.
  OpenPage Edit(const OpenPage& page, int64_t first_row, SplicedDictionary* dictionary);
  // The values that were deleted or overwritten so far.
  const PlainValues& removed() const { return removed_; }

 private:
  void Append(const RowRun& run, SplicedDictionary* dictionary, OpenPage& page) const;

  const LeafColumn& leaf_;
  std::span<const int64_t> deleted_;
  std::span<const int64_t> updated_;
  // Those not yet placed.
  RowRun updates_;
  PlainValues removed_;
};

}  // namespace sandur::datafile
