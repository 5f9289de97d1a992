#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "core/predicate.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// What is known of a column chunk. Anything absent is unknown.
struct ChunkStats {
  // PLAIN bytes that bound the values which are neither NULL nor NaN.
  std::optional<std::string> lower{};
  std::optional<std::string> upper{};
  bool lower_is_exact = false;
  bool upper_is_exact = false;
  int64_t value_count = 0;
  std::optional<int64_t> null_count{};
  std::optional<int64_t> nan_count{};

  // Only what can be trusted of the footer's statistics.
  static ChunkStats FromFooter(const SourceFile& file, size_t column, const StoredChunk& chunk);
  thrift::Struct ToFooter(const LeafType& stored) const;

  ColumnStats As(const Type& type, const LeafType& stored) const;
};

// Whether both counts are known, and both bounds unless there is no value to bound.
bool IsComplete(const ColumnStats& stats);
// Extends `total` over `part`. Both are complete.
void Accumulate(ColumnStats& total, const ColumnStats& part);
// Like Compare, but -0.0 is below 0.0, as Iceberg requires of bounds.
bool IsBelow(const Value& a, const Value& b);

}  // namespace sandur::datafile
