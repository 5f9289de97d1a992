#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "io/context.h"
#include "table/snapshot.h"

namespace sandur::write {

struct CompactionOptions {
  // Files of about that size, in which anything from three quarters of it is large enough.
  static CompactionOptions Sized(int64_t target_bytes);
  // Where the user names no size. A file that a write has filled is large enough too.
  static CompactionOptions Default(int64_t target_bytes, const WriteRules& rules);

  int64_t target_bytes = 0;
  // A file whose size lies outside these is worth rewriting.
  int64_t min_bytes = 0;
  int64_t max_bytes = INT64_MAX;
  // Small files are left alone until a partition has this many, or enough to fill a file.
  int64_t min_input_files = 2;
  // A file is rewritten, even alone, if that share of its rows is hidden or that many deletes
  // apply.
  std::optional<double> hidden_share{};
  int64_t delete_count = INT64_MAX;
  // The same if any equality delete applies, since those slow every read.
  bool clears_equality_deletes = false;
  // Every file is decoded and encoded afresh.
  bool rewrite_all = false;

  int64_t max_group_bytes = INT64_MAX;
  int64_t max_group_files = INT64_MAX;
  int64_t max_files = INT64_MAX;

  // At most one of these is set.
  std::vector<SortField> sort_order{};
  std::vector<FieldId> zorder{};

  bool Reorders() const { return !sort_order.empty() || !zorder.empty(); }
};

// Files whose rows are rewritten together.
struct FileGroup {
  // Under the table's current spec. Without it the rows must be partitioned afresh.
  std::optional<Partition> partition{};
  std::vector<DataFile> files{};

  int64_t Bytes() const;
};

// One group for each partition of the current spec, and last one for the files of all other specs.
std::vector<FileGroup> GroupByPartition(const Snapshot& table, std::vector<DataFile> files);

// Divides groups to fit the limits, and to keep every thread or worker busy.
std::vector<FileGroup> ShareOut(const Context& context, std::vector<FileGroup> groups,
                                const CompactionOptions& options);

// What is worth rewriting among those groups.
std::vector<FileGroup> PlanCompaction(const Context& context, const SnapshotPtr& table,
                                      std::vector<FileGroup> partitions,
                                      const CompactionOptions& options);

}  // namespace sandur::write
