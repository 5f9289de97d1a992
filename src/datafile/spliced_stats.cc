#include "datafile/spliced_stats.h"

#include <algorithm>
#include <compare>
#include <cstring>
#include <utility>

#include "datafile/page_stats.h"

namespace sandur::datafile {
namespace {

using thrift::List;
using thrift::Struct;
using thrift::Wire;

// A shortened upper bound differs from its value in the last character at most.
constexpr size_t kLongestCharacter = 4;

template <typename T>
bool IsBelowAs(std::string_view a, std::string_view b) {
  T left{};
  T right{};
  std::memcpy(&left, a.begin(), std::min(a.size(), sizeof left));
  std::memcpy(&right, b.begin(), std::min(b.size(), sizeof right));
  return std::is_lt(std::strong_order(left, right));
}

// For PLAIN bounds.
bool IsBelow(const LeafType& type, std::string_view a, std::string_view b) {
  switch (type.physical) {
    case Physical::kInt32:
      return IsBelowAs<int32_t>(a, b);
    case Physical::kInt64:
      return IsBelowAs<int64_t>(a, b);
    case Physical::kFloat:
      return IsBelowAs<float>(a, b);
    case Physical::kDouble:
      return IsBelowAs<double>(a, b);
    default:
      if (type.annotation != Annotation::kDecimal || a.substr(0, 1) == b.substr(0, 1)) return a < b;
      return IsBelowAs<int8_t>(a, b);
  }
}

std::vector<int64_t> Histogram(const std::vector<uint16_t>& levels, int highest, int64_t entries) {
  std::vector<int64_t> counts(highest + 1);
  for (int level = 1; level <= highest; ++level) {
    counts[level] = std::ranges::count(levels, static_cast<uint16_t>(level));
    entries -= counts[level];
  }
  counts[0] = entries;
  return counts;
}

void AddEach(std::vector<int64_t>& total, const std::vector<int64_t>& part, int64_t sign) {
  total.resize(std::max(total.size(), part.size()));
  for (size_t i = 0; i < part.size(); ++i) total[i] += sign * part[i];
}

List ListOf(const std::vector<int64_t>& numbers) {
  List list(Wire::kI64);
  for (const int64_t number : numbers) list.AddInt(number);
  return list;
}

// A damaged count must not overflow when the edits are added.
bool IsCount(int64_t number) { return number >= 0 && number <= INT64_MAX / 2; }

// Arrow leaves repeated values out of the count in this encoding.
bool HasSoundValueBytes(const Chunk& chunk) {
  return !std::ranges::contains(chunk.metadata.Ints(column_metadata::kEncodings),
                                encoding::kDeltaByteArray);
}

}  // namespace

PageCounts PageCounts::Of(const OpenPage& page, const Levels& levels, int64_t value_bytes) {
  const int64_t entries = page.header.entries;
  return {.entries = entries,
          .nulls = page.nulls(),
          .value_bytes = value_bytes,
          .repetitions = Histogram(page.repetitions, levels.repetition, entries),
          .definitions = Histogram(page.definitions, levels.definition, entries)};
}

void PageCounts::Add(const PageCounts& other, int64_t sign) {
  entries += sign * other.entries;
  nulls += sign * other.nulls;
  value_bytes += sign * other.value_bytes;
  AddEach(repetitions, other.repetitions, sign);
  AddEach(definitions, other.definitions, sign);
}

SplicedStats::SplicedStats(const LeafColumn& leaf, const Chunk& source,
                           const std::vector<int64_t>& rows)
    : leaf_(leaf),
      source_(source),
      complete_(IsComplete(source.stats.As(leaf.type, leaf.stored)) && source.stats.nan_count == 0),
      pages_(rows.size()) {
  if (source.stats.null_count != source.stats.value_count)
    std::ranges::fill(pages_, Page{.lower = source.stats.lower, .upper = source.stats.upper});
  if (source.offset_index.empty()) return;
  const auto sizes = Struct::Parse(source.offset_index).Ints(offset_index::kByteArrayBytes);
  has_value_bytes_ = sizes.size() == pages_.size() && HasSoundValueBytes(source);
  for (size_t i = 0; has_value_bytes_ && i < sizes.size(); ++i)
    pages_[i].counts.value_bytes = sizes[i];
  if (!source.column_index.empty()) ReadColumnIndex(rows);
}

void SplicedStats::ReadColumnIndex(const std::vector<int64_t>& rows) {
  const Struct index = Struct::Parse(source_.column_index);
  const std::vector<bool> null_pages = index.Bools(column_index::kNullPages);
  const std::vector<std::string_view> lowers = index.Strings(column_index::kMinValues);
  const std::vector<std::string_view> uppers = index.Strings(column_index::kMaxValues);
  const std::vector<int64_t> nulls = index.Ints(column_index::kNullCounts);
  const size_t count = pages_.size();
  for (const size_t size : {null_pages.size(), lowers.size(), uppers.size(), nulls.size()}) {
    if (size != count) return;
  }
  const size_t width = leaf_.stored.Width();
  for (size_t i = 0; i < count; ++i) {
    // Some writers call a page NULL when they have no statistics for it.
    if (nulls[i] < (null_pages[i] ? rows[i] : 0)) return;
    if (!null_pages[i] && width != 0 && (lowers[i].size() != width || uppers[i].size() != width))
      return;
  }
  has_index_ = true;
  for (size_t i = 0; i < count; ++i) {
    pages_[i].lower = null_pages[i] ? std::nullopt : std::optional<std::string>(lowers[i]);
    pages_[i].upper = null_pages[i] ? std::nullopt : std::optional<std::string>(uppers[i]);
    pages_[i].counts.nulls = nulls[i];
  }
  const auto read_histograms = [&](int id, int highest, std::vector<int64_t> PageCounts::* own) {
    const std::vector<int64_t> all = index.Ints(id);
    if (all.size() != count * (highest + 1)) return false;
    for (size_t i = 0; i < all.size(); ++i)
      (pages_[i / (highest + 1)].counts.*own).push_back(all[i]);
    return true;
  };
  has_repetitions_ = read_histograms(column_index::kRepetitionHistograms, leaf_.levels().repetition,
                                     &PageCounts::repetitions);
  has_definitions_ = read_histograms(column_index::kDefinitionHistograms, leaf_.levels().definition,
                                     &PageCounts::definitions);
}

void SplicedStats::Replace(size_t page, const PageCounts& before, const PageCounts& after) {
  change_.Add(before, -1);
  change_.Add(after, 1);
  pages_[page].dropped = after.entries == 0;
}

void SplicedStats::Measure(size_t page, PageCounts counts, const PlainValues& values) {
  PageStats stats(leaf_.stored);
  stats.Add(counts.entries, counts.nulls, values);
  ChunkStats shortened = stats.OfChunk(kPageBoundLength);
  Page& facts = pages_[page];
  facts.lower = std::move(shortened.lower);
  facts.upper = std::move(shortened.upper);
  facts.counts = std::move(counts);
  facts.measured = stats.OfChunk();
}

bool SplicedStats::IsBeyond(Side side, std::string_view a, std::string_view b) const {
  return side == Side::kLower ? IsBelow(leaf_.stored, a, b) : IsBelow(leaf_.stored, b, a);
}

bool SplicedStats::MayStemFrom(Side side, const Bound& bound, const ChunkStats& removed) const {
  const std::optional<std::string>& extreme = side == Side::kLower ? removed.lower : removed.upper;
  if (!extreme) return false;
  // Writers give a bound of zero either sign.
  if (leaf_.stored.IsFloating() || !IsBeyond(side, bound.bytes, *extreme)) return true;
  if (bound.is_exact || leaf_.stored.physical < Physical::kByteArray) return false;
  std::string_view kept = bound.bytes;
  if (side == Side::kUpper) kept.remove_suffix(std::min(kept.size(), kLongestCharacter));
  // The extreme is itself shortened, so either may be the longer.
  return extreme->starts_with(kept) || kept.starts_with(*extreme);
}

std::optional<SplicedStats::Bound> SplicedStats::FindBound(
    Side side, const ChunkStats& removed, const std::function<void(size_t)>& measure) {
  const auto bound_of = [side](const ChunkStats& stats) {
    const bool lower = side == Side::kLower;
    return (lower ? stats.lower : stats.upper).transform([&](const std::string& bytes) {
      return Bound{bytes, lower ? stats.lower_is_exact : stats.upper_is_exact};
    });
  };
  std::optional<Bound> found;
  const auto extend = [&](std::optional<Bound> other) {
    if (other && (!found || IsBeyond(side, other->bytes, found->bytes))) found = std::move(other);
  };
  // The pages not yet measured, by how far they may reach.
  std::vector<std::pair<std::string, size_t>> reaches;
  for (size_t i = 0; i < pages_.size(); ++i) {
    const Page& page = pages_[i];
    const std::optional<std::string>& reach = side == Side::kLower ? page.lower : page.upper;
    if (page.measured) {
      extend(bound_of(*page.measured));
    } else if (reach) {
      reaches.emplace_back(*reach, i);
    }
  }
  if (reaches.empty()) return found;
  if (const auto old = bound_of(source_.stats); old && !MayStemFrom(side, *old, removed)) {
    extend(old);
    return found;
  }
  std::ranges::stable_sort(
      reaches, [&](const auto& a, const auto& b) { return IsBeyond(side, a.first, b.first); });
  for (const auto& [reach, page] : reaches) {
    if (found && !IsBeyond(side, reach, found->bytes)) break;
    measure(page);
    extend(pages_[page].measured.and_then(bound_of));
  }
  return found;
}

void SplicedStats::Finish(const PlainValues& removed, const std::function<void(size_t)>& measure,
                          Chunk& chunk) {
  PageStats of_removed(leaf_.stored);
  of_removed.Add(removed.count, 0, removed);
  const ChunkStats gone = of_removed.OfChunk();
  const std::optional<Bound> lower = FindBound(Side::kLower, gone, measure);
  const std::optional<Bound> upper = FindBound(Side::kUpper, gone, measure);

  int64_t nulls = 0;
  int64_t nans = 0;
  for (const Page& page : pages_) {
    if (!page.measured) continue;
    nulls += page.counts.nulls;
    nans += page.measured->nan_count.value_or(0);
  }
  if (complete_) nulls = source_.stats.null_count.value_or(0) + change_.nulls;
  chunk.stats = {.value_count = source_.stats.value_count + change_.entries,
                 .null_count = nulls,
                 .nan_count = nans};
  if (lower && upper && nulls < chunk.stats.value_count) {
    chunk.stats.lower = lower->bytes;
    chunk.stats.upper = upper->bytes;
    chunk.stats.lower_is_exact = lower->is_exact;
    chunk.stats.upper_is_exact = upper->is_exact;
  }
  chunk.metadata.SetI64(column_metadata::kNumValues, chunk.stats.value_count);
  if (source_.metadata.Has(column_metadata::kSizeStatistics))
    chunk.metadata.SetChild(column_metadata::kSizeStatistics, SizeStatistics());

  std::erase_if(pages_, [](const Page& page) { return page.dropped; });
  const bool knows_every_page = has_index_ || std::ranges::all_of(pages_, [](const Page& page) {
                                  return page.measured.has_value();
                                });
  // No bounds would cover a NaN.
  if (knows_every_page && nans == 0 && !source_.offset_index.empty())
    chunk.column_index = ColumnIndex();
}

Struct SplicedStats::SizeStatistics() const {
  const Struct old = source_.metadata.Child(column_metadata::kSizeStatistics);
  Struct sizes;
  const auto bytes = old.Int(size_statistics::kByteArrayBytes);
  if (bytes && IsCount(*bytes) && HasSoundValueBytes(source_))
    sizes.SetI64(size_statistics::kByteArrayBytes, *bytes + change_.value_bytes);
  const auto adjust = [&](int id, const std::vector<int64_t>& change) {
    std::vector<int64_t> counts = old.Ints(id);
    if (counts.size() != change.size() || !std::ranges::all_of(counts, IsCount)) return;
    AddEach(counts, change, 1);
    sizes.SetList(id, ListOf(counts));
  };
  adjust(size_statistics::kRepetitionHistogram, change_.repetitions);
  adjust(size_statistics::kDefinitionHistogram, change_.definitions);
  return sizes;
}

int SplicedStats::BoundaryOrder() const {
  bool ascending = true;
  bool descending = true;
  for (const auto side : {&Page::lower, &Page::upper}) {
    const std::string* previous = nullptr;
    for (const Page& page : pages_) {
      const std::optional<std::string>& bound = page.*side;
      if (!bound) continue;
      ascending = ascending && (previous == nullptr || !IsBelow(leaf_.stored, *bound, *previous));
      descending = descending && (previous == nullptr || !IsBelow(leaf_.stored, *previous, *bound));
      previous = &*bound;
    }
  }
  if (ascending) return boundary_order::kAscending;
  return descending ? boundary_order::kDescending : boundary_order::kUnordered;
}

std::string SplicedStats::ColumnIndex() const {
  List null_pages(Wire::kTrue);
  List lowers(Wire::kBytes);
  List uppers(Wire::kBytes);
  List nulls(Wire::kI64);
  std::vector<int64_t> repetitions;
  std::vector<int64_t> definitions;
  for (const Page& page : pages_) {
    null_pages.AddBool(!page.lower);
    lowers.AddBytes(page.lower.value_or(""));
    uppers.AddBytes(page.upper.value_or(""));
    nulls.AddInt(page.counts.nulls);
    repetitions.append_range(page.counts.repetitions);
    definitions.append_range(page.counts.definitions);
  }
  Struct index;
  index.SetList(column_index::kNullPages, null_pages)
      .SetList(column_index::kMinValues, lowers)
      .SetList(column_index::kMaxValues, uppers)
      .SetI32(column_index::kBoundaryOrder, BoundaryOrder())
      .SetList(column_index::kNullCounts, nulls);
  if (has_repetitions_) index.SetList(column_index::kRepetitionHistograms, ListOf(repetitions));
  if (has_definitions_) index.SetList(column_index::kDefinitionHistograms, ListOf(definitions));
  return index.Encode();
}

void SplicedStats::AddValueBytes(Struct& index) const {
  if (!has_value_bytes_) return;
  List sizes(Wire::kI64);
  for (const Page& page : pages_) sizes.AddInt(page.counts.value_bytes);
  index.SetList(offset_index::kByteArrayBytes, sizes);
}

}  // namespace sandur::datafile
