#include "datafile/page_stats.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <span>

#include "core/text.h"

namespace sandur::datafile {
namespace {

template <typename T>
std::span<const T> As(const PlainValues& values) {
  return {values.bytes.data_as<T>(), static_cast<size_t>(values.count)};
}

template <typename T>
void MeasureIntegers(const PlainValues& values, ColumnStats& stats) {
  T lower = std::numeric_limits<T>::max();
  T upper = std::numeric_limits<T>::min();
  for (const T value : As<T>(values)) {
    lower = std::min(lower, value);
    upper = std::max(upper, value);
  }
  stats.lower = int64_t{lower};
  stats.upper = int64_t{upper};
}

// Maps a float's bits to an integer that sorts as it does, with -0.0 below 0.0, and back again.
template <typename Bits>
Bits Sortable(Bits bits) {
  return bits < 0 ? bits ^ std::numeric_limits<Bits>::max() : bits;
}

template <typename T, typename Bits>
void MeasureFloats(const PlainValues& values, ColumnStats& stats) {
  Bits lower = std::numeric_limits<Bits>::max();
  Bits upper = std::numeric_limits<Bits>::min();
  int64_t nans = 0;
  for (const T value : As<T>(values)) {
    if (std::isnan(value)) {
      ++nans;
      continue;
    }
    const Bits sortable = Sortable(std::bit_cast<Bits>(value));
    lower = std::min(lower, sortable);
    upper = std::max(upper, sortable);
  }
  stats.nan_count = nans;
  if (nans == values.count) return;
  stats.lower = double{std::bit_cast<T>(Sortable(lower))};
  stats.upper = double{std::bit_cast<T>(Sortable(upper))};
}

void MeasureDecimals(const PlainValues& values, int width, ColumnStats& stats) {
  Int128 lower = PowerOfTen(kMaxDecimalPrecision);
  Int128 upper = -lower;
  values.ForEach(width, [&](std::string_view bytes) {
    const Int128 value = DecimalFromBytes(bytes);
    lower = std::min(lower, value);
    upper = std::max(upper, value);
  });
  stats.lower = lower;
  stats.upper = upper;
}

__extension__ using Prefix = unsigned __int128;

// The first 16 bytes, or fewer and then zeros, as a number that sorts as they do. It reads into the
// slack after the value.
Prefix PrefixOf(std::string_view value) {
  static constexpr auto kMasks = [] {
    std::array<Prefix, sizeof(Prefix) + 1> masks{};
    for (size_t size = 1; size < masks.size(); ++size)
      masks[size] = ~Prefix{0} << 8 * (sizeof(Prefix) - size);
    return masks;
  }();
  std::array<uint64_t, 2> words{};
  std::memcpy(words.data(), value.data(), sizeof words);
  return (Prefix{std::byteswap(words[0])} << 64 | std::byteswap(words[1])) &
         kMasks[std::min(value.size(), sizeof(Prefix))];
}

void MeasureBytes(const PlainValues& values, int width, ColumnStats& stats) {
  std::string_view lower;
  std::string_view upper;
  Prefix lowest = ~Prefix{0};
  Prefix highest = 0;
  values.ForEach(width, [&](std::string_view value) {
    const Prefix prefix = PrefixOf(value);
    if (prefix > lowest && prefix < highest) return;
    if (lower.data() == nullptr) lower = upper = value;
    if (value > upper) {
      upper = value;
    } else if (value < lower) {
      lower = value;
    }
    lowest = std::min(lowest, prefix);
    highest = std::max(highest, prefix);
  });
  stats.lower = std::string(lower);
  stats.upper = std::string(upper);
}

template <typename T>
std::string BytesOf(T value) {
  return {reinterpret_cast<const char*>(&value), sizeof value};
}

std::string ToPlain(const Value& bound, const LeafType& type) {
  if (const auto* integer = std::get_if<int64_t>(&bound))
    return BytesOf(*integer).substr(0, type.Width());
  if (const auto* number = std::get_if<double>(&bound)) {
    return type.physical == Physical::kFloat ? BytesOf(static_cast<float>(*number))
                                             : BytesOf(*number);
  }
  if (const auto* unscaled = std::get_if<Int128>(&bound)) {
    const std::string shortest = DecimalToBytes(*unscaled);
    return std::string(type.length - shortest.size(), *unscaled < 0 ? '\xFF' : '\0') + shortest;
  }
  return std::get<std::string>(bound);
}

std::optional<std::string> TruncateUpperBytes(std::string_view bytes, size_t length) {
  if (bytes.size() <= length) return std::string(bytes);
  const size_t last = bytes.substr(0, length).find_last_not_of('\xFF');
  if (last == std::string_view::npos) return std::nullopt;
  std::string upper(bytes.substr(0, last + 1));
  upper.back() = static_cast<char>(static_cast<uint8_t>(upper.back()) + 1);
  return upper;
}

ColumnStats Shortened(ColumnStats stats, const LeafType& type, size_t length) {
  if (type.physical != Physical::kByteArray || !stats.lower || !stats.upper) return stats;
  auto& lower = std::get<std::string>(*stats.lower);
  auto& upper = std::get<std::string>(*stats.upper);
  const auto is_text = [&](std::string_view bytes) {
    return type.annotation == Annotation::kString && IsValidUtf8(bytes);
  };
  if (lower.size() > length)
    lower.resize(is_text(lower) ? FirstCodePoints(lower, length).size() : length);
  if (upper.size() > length) {
    upper = (is_text(upper) ? TruncateUpperBound(upper, length) : TruncateUpperBytes(upper, length))
                .value_or(upper);
  }
  return stats;
}

}  // namespace

void PageStats::Add(int64_t entries, int64_t nulls, const PlainValues& values) {
  ColumnStats& stats =
      pages_.emplace_back(ColumnStats{.value_count = entries, .null_count = nulls, .nan_count = 0});
  if (values.count == 0) return;
  switch (type_.physical) {
    case Physical::kBoolean:
      MeasureIntegers<uint8_t>(values, stats);
      break;
    case Physical::kInt32:
      MeasureIntegers<int32_t>(values, stats);
      break;
    case Physical::kInt64:
      MeasureIntegers<int64_t>(values, stats);
      break;
    case Physical::kFloat:
      MeasureFloats<float, int32_t>(values, stats);
      break;
    case Physical::kDouble:
      MeasureFloats<double, int64_t>(values, stats);
      break;
    default:
      (type_.annotation == Annotation::kDecimal ? MeasureDecimals : MeasureBytes)(
          values, type_.Width(), stats);
  }
}

ChunkStats PageStats::OfChunk(size_t bound_length) const {
  ColumnStats exact;
  for (const ColumnStats& page : pages_) Accumulate(exact, page);
  const ColumnStats total = Shortened(exact, type_, bound_length);
  const auto plain = [this](const Value& bound) { return ToPlain(bound, type_); };
  return {.lower = total.lower.transform(plain),
          .upper = total.upper.transform(plain),
          .lower_is_exact = total.lower == exact.lower,
          .upper_is_exact = total.upper == exact.upper,
          .value_count = total.value_count.value_or(0),
          .null_count = total.null_count,
          .nan_count = total.nan_count};
}

bool PageStats::EndsOverlap() const {
  if (pages_.size() < 2) return false;
  const ColumnStats& first = pages_.front();
  // The very last may be too short to tell.
  const ColumnStats& last = pages_[std::max<size_t>(pages_.size() - 2, 1)];
  return first.lower && first.upper && last.lower && last.upper &&
         IsBelow(*first.lower, *last.upper) && IsBelow(*last.lower, *first.upper);
}

std::string PageStats::ColumnIndex() const {
  thrift::List null_pages(thrift::Wire::kTrue);
  thrift::List lowers(thrift::Wire::kBytes);
  thrift::List uppers(thrift::Wire::kBytes);
  thrift::List null_counts(thrift::Wire::kI64);
  std::optional<std::pair<Value, Value>> previous;
  bool ascending = true;
  bool descending = true;
  for (const ColumnStats& exact : pages_) {
    if (exact.nan_count > 0) return {};
    const ColumnStats page = Shortened(exact, type_, kPageBoundLength);
    null_pages.AddBool(!page.lower);
    null_counts.AddInt(page.null_count.value_or(0));
    lowers.AddBytes(page.lower ? ToPlain(*page.lower, type_) : "");
    uppers.AddBytes(page.upper ? ToPlain(*page.upper, type_) : "");
    if (!page.lower || !page.upper) continue;
    if (previous) {
      ascending = ascending && !IsBelow(*page.lower, previous->first) &&
                  !IsBelow(*page.upper, previous->second);
      descending = descending && !IsBelow(previous->first, *page.lower) &&
                   !IsBelow(previous->second, *page.upper);
    }
    previous.emplace(*page.lower, *page.upper);
  }
  return thrift::Struct()
      .SetList(column_index::kNullPages, null_pages)
      .SetList(column_index::kMinValues, lowers)
      .SetList(column_index::kMaxValues, uppers)
      .SetI32(column_index::kBoundaryOrder, ascending    ? boundary_order::kAscending
                                            : descending ? boundary_order::kDescending
                                                         : boundary_order::kUnordered)
      .SetList(column_index::kNullCounts, null_counts)
      .Encode();
}

}  // namespace sandur::datafile
