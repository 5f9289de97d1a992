#include "table/pruning.h"

#include <algorithm>
#include <functional>

namespace sandur {
namespace {

// `match_stats` answers each test that the partition leaves open.
template <typename MatchOpen>
Match MatchPartitionFirst(const Predicate& filter, const TableState& table, int32_t spec_id,
                          const Partition& values, const MatchOpen& match_stats) {
  const auto spec = values.empty() ? table.specs.end() : table.specs.find(spec_id);
  std::vector<ColumnStats> partition;
  partition.reserve(values.size());
  for (const Value& value : values) partition.push_back(ColumnStats::Constant(value));

  const auto match_test = [&](const Predicate& test) {
    if (spec != table.specs.end()) {
      const Match match = MatchPartition(test, spec->second, partition);
      if (match != Match::kSome) return match;
    }
    return match_stats(test);
  };
  return MatchTests(filter, std::cref(match_test));
}

ColumnStats Counted(ColumnStats stats, const DataFile& file) {
  if (!stats.value_count) stats.value_count = file.row_count;
  return stats;
}

size_t TextBytes(const Value& value) {
  const auto* text = std::get_if<std::string>(&value);
  return text != nullptr ? text->size() : 0;
}

}  // namespace

Match MatchFile(const Predicate& filter, const TableState& table, const DataFile& file) {
  if (filter.op == Predicate::Op::kTrue) return Match::kAll;
  const auto match_stats = [&](const Predicate& test) {
    const auto found = file.stats.find(test.field);
    if (found == file.stats.end()) return Match::kSome;
    if (found->second.value_count) return MatchStats(test, found->second);
    return MatchStats(test, Counted(found->second, file));
  };
  return MatchPartitionFirst(filter, table, file.spec_id, file.partition, match_stats);
}

Match MatchPartitions(const Predicate& filter, const PartitionSpec& spec,
                      const std::vector<ColumnStats>& partitions) {
  return MatchTests(filter,
                    [&](const Predicate& test) { return MatchPartition(test, spec, partitions); });
}

void PruningIndex::Reserve(size_t files) {
  files_.reserve(files);
  stats_.reserve(files * fields_.size());
}

void PruningIndex::Add(const DataFile& file) {
  files_.push_back({file.spec_id, file.partition});
  memory_bytes_ += sizeof(File);
  for (const Value& value : file.partition) memory_bytes_ += sizeof value + TextBytes(value);
  for (const FieldId field : fields_) {
    const auto found = file.stats.find(field);
    const ColumnStats& stats = stats_.emplace_back(
        found != file.stats.end() ? Counted(found->second, file) : ColumnStats{});
    memory_bytes_ += sizeof stats + (stats.lower ? TextBytes(*stats.lower) : 0) +
                     (stats.upper ? TextBytes(*stats.upper) : 0);
  }
}

bool PruningIndex::MayMatch(const Predicate& filter, const TableState& table, size_t index) const {
  const auto match_stats = [&](const Predicate& test) {
    const size_t field = std::ranges::find(fields_, test.field) - fields_.begin();
    if (field == fields_.size()) return Match::kSome;
    return MatchStats(test, stats_[index * fields_.size() + field]);
  };
  const File& file = files_[index];
  return MatchPartitionFirst(filter, table, file.spec_id, file.partition, match_stats) !=
         Match::kNone;
}

}  // namespace sandur
