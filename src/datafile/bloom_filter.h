#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "datafile/page_buffer.h"
#include "datafile/source_file.h"

// Parquet's split-block bloom filters. A value is hashed as its PLAIN bytes, without the length
// that precedes a byte array.
namespace sandur::datafile {

struct BloomPlan {
  double false_positive_rate = 0;
  int64_t max_bytes = 0;
  // 4 or 8 for floating-point values, else 0.
  int float_width = 0;
};

// Makes the filter of one column chunk. Other engines trust it, so it must see every value.
class BloomFilterBuilder {
 public:
  explicit BloomFilterBuilder(const BloomPlan& plan) : plan_(plan) {}

  void Add(std::string_view value);
  // For a LeafType::Width.
  void Add(const PlainValues& values, int width);
  // The header and the bitset, which is sized for the values that came.
  std::string Finish();
  // After Finish: about what share of them had not come before.
  double distinct_share() const { return distinct_share_; }

 private:
  template <typename Float>
  void AddEquals(std::string_view value);

  BloomPlan plan_;
  std::vector<uint64_t> hashes_;
  double distinct_share_ = 0;
};

// The size of the chunk's filter, or 0 if the footer tells of none.
int64_t BloomFilterBytes(const SourceFile& file, size_t row_group, size_t column);

// For each of the row groups, false if the column's filter proves that it holds none of the values.
// For a few values it reads only each one's 32-byte block.
std::vector<bool> BloomFiltersAdmit(const SourceFile& file, std::span<const size_t> row_groups,
                                    size_t column, const std::vector<std::string>& values);

}  // namespace sandur::datafile
