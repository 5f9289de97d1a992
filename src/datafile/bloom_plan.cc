#include "datafile/bloom_plan.h"

#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <bit>

namespace sandur::datafile {
namespace {

constexpr double kKeyFalsePositiveRate = 0.01;
// Searching fewer values costs about as much as opening their file.
constexpr int64_t kFewestKeys = 16'384;
// Of the row group's bytes, for all of its key filters.
constexpr double kKeyBudget = 0.04;
// With fewer, over one probe in twenty would be a false positive.
constexpr int64_t kFewestBitsPerKey = 7;
constexpr double kLeastDistinctShare = 0.98;
constexpr int kMostKeyFilters = 2;
// Each costs a pass over the column.
constexpr int kMostCandidates = 4;
constexpr int64_t kRowsAtOnce = 4096;

// Types that keys have, and that all readers hash alike.
bool MayBeKey(const LeafColumn& leaf) {
  using enum TypeKind;
  const TypeKind kind = leaf.type.kind;
  return leaf.id != kNoFieldId && leaf.levels().repetition == 0 &&
         (kind == kInt || kind == kLong || kind == kString || kind == kBinary || kind == kUuid);
}

void AddColumn(const LeafColumn& leaf, std::span<const Batch> rows, BloomFilterBuilder& filter) {
  PageBuffer page(leaf);
  for (const Batch& batch : rows) {
    for (int64_t first = 0; first < batch->num_rows(); first += kRowsAtOnce) {
      page.Append(*batch->column_data()[leaf.top_level_position()], first,
                  std::min(kRowsAtOnce, batch->num_rows() - first));
      filter.Add(page.values(), leaf.stored.Width());
      page.Clear();
    }
  }
}

}  // namespace

std::optional<BloomPlan> PlanBloomFilter(const LeafColumn& leaf, const ParquetOptions& options,
                                         int64_t replaced_bytes) {
  if (leaf.stored.physical == Physical::kBoolean) return std::nullopt;
  const int float_width = leaf.stored.IsFloating() ? leaf.stored.Width() : 0;
  if (const auto asked = options.bloom_filters.find(leaf.id);
      asked != options.bloom_filters.end()) {
    if (!asked->second.enabled) return std::nullopt;
    return BloomPlan{asked->second.false_positive_rate, options.bloom_filter_max_bytes,
                     float_width};
  }
  if (replaced_bytes == 0 || !options.key_filters) return std::nullopt;
  return BloomPlan{kKeyFalsePositiveRate, replaced_bytes, float_width};
}

void AddKeyFilters(const std::vector<LeafColumn>& leaves, const ParquetOptions& options,
                   std::span<const Batch> rows, std::span<const uint8_t> scattered,
                   std::span<Chunk> chunks) {
  if (!options.key_filters) return;
  double group_bytes = 0;
  for (const Chunk& chunk : chunks) group_bytes += static_cast<double>(chunk.range.size);
  auto budget = static_cast<int64_t>(group_bytes * kKeyBudget);
  int filters = 0;
  int candidates = 0;
  for (size_t i = 0; i < leaves.size(); ++i) {
    const LeafColumn& leaf = leaves[i];
    if (scattered[i] == 0 || !MayBeKey(leaf) || options.bloom_filters.contains(leaf.id)) continue;
    const int64_t keys = chunks[i].stats.value_count - chunks[i].stats.null_count.value_or(0);
    const auto bytes = static_cast<int64_t>(
        std::bit_floor<uint64_t>(std::clamp<int64_t>(budget, 0, options.bloom_filter_max_bytes)));
    if (keys < kFewestKeys || bytes * 8 < keys * kFewestBitsPerKey) continue;
    BloomFilterBuilder filter({kKeyFalsePositiveRate, bytes});
    AddColumn(leaf, rows, filter);
    std::string encoded = filter.Finish();
    if (filter.distinct_share() >= kLeastDistinctShare) {
      budget -= std::ssize(encoded);
      chunks[i].bloom_filter = arrow::Buffer::FromString(std::move(encoded));
      ++filters;
    }
    if (filters == kMostKeyFilters || ++candidates == kMostCandidates) return;
  }
}

}  // namespace sandur::datafile
