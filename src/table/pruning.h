#pragma once

#include <utility>
#include <vector>

#include "table/snapshot.h"

namespace sandur {

// What a file's partition and statistics prove about `filter`.
Match MatchFile(const Predicate& filter, const TableState& table, const DataFile& file);

// The same for a group of files, such as a manifest, from statistics of each partition field.
Match MatchPartitions(const Predicate& filter, const PartitionSpec& spec,
                      const std::vector<ColumnStats>& partitions);

// All that MatchFile needs of some files for filters on certain fields, so that a later query can
// pass over them without decoding their metadata again.
class PruningIndex {
 public:
  explicit PruningIndex(std::vector<FieldId> fields) : fields_(std::move(fields)) {}

  void Reserve(size_t files);
  void Add(const DataFile& file);
  size_t size() const { return files_.size(); }
  size_t memory_bytes() const { return memory_bytes_; }
  // Whether MatchFile would not say kNone of the file that was added as number `index`.
  bool MayMatch(const Predicate& filter, const TableState& table, size_t index) const;

 private:
  struct File {
    int32_t spec_id = 0;
    Partition partition;
  };

  std::vector<FieldId> fields_;
  std::vector<File> files_;
  // For each file, those of each field.
  std::vector<ColumnStats> stats_;
  size_t memory_bytes_ = 0;
};

}  // namespace sandur
