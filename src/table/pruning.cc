#include "table/pruning.h"

namespace sandur {

Match MatchFile(const Predicate& filter, const TableState& table, const DataFile& file) {
  if (filter.op == Predicate::Op::kTrue) return Match::kAll;
  const auto spec = table.specs.find(file.spec_id);
  std::vector<ColumnStats> partition;
  partition.reserve(file.partition.size());
  for (const Value& value : file.partition) partition.push_back(ColumnStats::Constant(value));

  return MatchTests(filter, [&](const Predicate& test) {
    if (spec != table.specs.end()) {
      const Match match = MatchPartition(test, spec->second, partition);
      if (match != Match::kSome) return match;
    }
    const auto found = file.stats.find(test.field);
    if (found == file.stats.end()) return Match::kSome;
    if (found->second.value_count) return MatchStats(test, found->second);
    ColumnStats stats = found->second;
    stats.value_count = file.row_count;
    return MatchStats(test, stats);
  });
}

Match MatchPartitions(const Predicate& filter, const PartitionSpec& spec,
                      const std::vector<ColumnStats>& partitions) {
  return MatchTests(filter,
                    [&](const Predicate& test) { return MatchPartition(test, spec, partitions); });
}

}  // namespace sandur
