#include "datafile/chunk_stats.h"

#include <compare>

#include "datafile/leaf_conversion.h"

namespace sandur::datafile {

ChunkStats ChunkStats::FromFooter(const SourceFile& file, size_t column, const StoredChunk& chunk) {
  const StoredField& leaf = *file.schema().leaves()[column];
  const thrift::Struct stored = chunk.metadata.Child(column_metadata::kStatistics);
  const auto count = [&](int id) {
    const auto value = stored.Int(id);
    return value && *value >= 0 && *value <= chunk.value_count ? value : std::nullopt;
  };
  ChunkStats stats{.value_count = chunk.value_count};
  if (leaf.levels.definition == 0) {
    stats.null_count = 0;
  } else if (file.HasSoundNullCount(column)) {
    stats.null_count = count(statistics::kNullCount);
  }
  const bool may_hold_nan =
      (leaf.type.IsFloating() || leaf.type.annotation == Annotation::kFloat16) &&
      stats.null_count != stats.value_count;
  stats.nan_count = may_hold_nan ? count(statistics::kNanCount) : 0;
  // The older `min` and `max` fields have no defined order.
  if (file.HasSoundBounds(column)) {
    stats.lower = stored.Bytes(statistics::kMin);
    stats.upper = stored.Bytes(statistics::kMax);
    stats.lower_is_exact = stored.Bool(statistics::kIsMinExact).value_or(false);
    stats.upper_is_exact = stored.Bool(statistics::kIsMaxExact).value_or(false);
  }
  return stats;
}

thrift::Struct ChunkStats::ToFooter(const LeafType& stored) const {
  thrift::Struct footer;
  if (null_count) footer.SetI64(statistics::kNullCount, *null_count);
  if (nan_count && stored.IsFloating()) footer.SetI64(statistics::kNanCount, *nan_count);
  // Spark takes bounds to cover every value, and so would skip a NaN that `x > c` selects.
  if (lower && upper && nan_count == 0) {
    footer.SetBytes(statistics::kMin, *lower).SetBool(statistics::kIsMinExact, lower_is_exact);
    footer.SetBytes(statistics::kMax, *upper).SetBool(statistics::kIsMaxExact, upper_is_exact);
  }
  return footer;
}

ColumnStats ChunkStats::As(const Type& type, const LeafType& stored) const {
  ColumnStats stats{.value_count = value_count, .null_count = null_count, .nan_count = nan_count};
  if (!lower || !upper || null_count == value_count) return stats;
  auto low = DecodeBound(*lower, stored, type);
  auto high = DecodeBound(*upper, stored, type);
  // A NaN among the values can spoil both bounds, though it shows in only one.
  if (low && high && std::is_lteq(Compare(*low, *high))) {
    stats.lower = std::move(low);
    stats.upper = std::move(high);
  }
  return stats;
}

bool IsComplete(const ColumnStats& stats) {
  if (!stats.null_count || !stats.nan_count) return false;
  return (stats.lower && stats.upper) || *stats.null_count + *stats.nan_count == stats.value_count;
}

void Accumulate(ColumnStats& total, const ColumnStats& part) {
  for (const auto count : {&ColumnStats::value_count, &ColumnStats::null_count,
                           &ColumnStats::nan_count, &ColumnStats::size_bytes}) {
    total.*count = (total.*count).value_or(0) + (part.*count).value_or(0);
  }
  if (part.lower && (!total.lower || IsBelow(*part.lower, *total.lower))) total.lower = part.lower;
  if (part.upper && (!total.upper || IsBelow(*total.upper, *part.upper))) total.upper = part.upper;
}

bool IsBelow(const Value& a, const Value& b) {
  const auto* number = std::get_if<double>(&a);
  return std::is_lt(number != nullptr ? std::strong_order(*number, std::get<double>(b))
                                      : Compare(a, b));
}

}  // namespace sandur::datafile
