#include "command/auto_optimize.h"

#include <algorithm>
#include <set>

#include "core/text.h"
#include "table/layout.h"
#include "table/partition_order.h"
#include "write/compact_files.h"

namespace sandur::command {
namespace {

constexpr int64_t kCompactedFileBytes = int64_t{128} << 20;
constexpr int64_t kFewestFilesToCompact = 50;

std::string Setting(std::string_view name) { return Format("spark.databricks.delta.{}", name); }

// The version that the change's files were written for, if it writes rows.
SnapshotPtr WrittenFor(const Change& change) {
  if (change.added.empty() || KeepsRows(change.operation) ||
      change.operation == Operation::kAlter || change.operation == Operation::kRestore ||
      change.operation == Operation::kErase) {
    return nullptr;
  }
  return change.staged ? change.staged : change.read;
}

Target TargetOf(const Snapshot& table) {
  return {.parts = {table.state().format, table.state().location}};
}

void CompactPartitions(const Transaction& transaction, Table& table, const Snapshot& written,
                       const std::vector<DataFile>& added) {
  const SnapshotPtr latest = table.LoadLatest();
  if (!latest || latest->state().id != written.state().id) return;
  const Context context = transaction.ContextOf(*latest);
  const Properties& settings = context.settings->values();
  const std::optional<int64_t> asked = GetBytes(settings, Setting("autoCompact.maxFileSize"));
  const WriteRules rules = latest->Rules();
  auto options = write::CompactionOptions::Sized(
      asked.value_or(std::min(kCompactedFileBytes, rules.target_file_bytes)));
  const int64_t small_bytes =
      asked.value_or(std::min(options.target_bytes, rules.written_file_bytes)) / 2;
  options.min_bytes =
      std::min(options.target_bytes,
               GetBytes(settings, Setting("autoCompact.minFileSize")).value_or(small_bytes));
  options.sort_order = latest->definition().sort_order;
  const int64_t fewest =
      GetInteger(settings, Setting("autoCompact.minNumFiles")).value_or(kFewestFilesToCompact);

  std::set<Partition, PartitionOrder> touched;
  for (const DataFile& file : added) {
    if (file.spec_id == latest->definition().partitioning.id) touched.insert(file.partition);
  }
  std::vector<DataFile> small = latest->PlanFiles({});
  std::erase_if(small, [&](const DataFile& file) { return file.size_bytes >= options.min_bytes; });
  std::vector<write::FileGroup> groups = write::GroupByPartition(*latest, std::move(small));
  std::erase_if(groups, [&](const write::FileGroup& group) {
    return !group.partition || !touched.contains(*group.partition) ||
           std::ssize(group.files) < std::max<int64_t>(fewest, 2);
  });
  if (groups.empty()) return;

  Change change{
      .operation = Operation::kCompact,
      .read = latest,
      .parameters = {
          {"predicate", "[]"}, {"zOrderBy", "[]"}, {"clusterBy", "[]"}, {"auto", "true"}}};
  StagedFiles staged(context, latest->state().location);
  write::CompactFiles(transaction.BeginWrite(TargetOf(*latest), latest, staged), groups, options,
                      change);
  Commit(context, table, change, staged);
}

}  // namespace

void OptimizeWrite(const Transaction& transaction, Change& change, StagedFiles& staged) {
  const SnapshotPtr table = WrittenFor(change);
  if (!table || change.added.size() == 1) return;
  const write::WriteContext write = transaction.BeginWrite(TargetOf(*table), table, staged);
  const bool wanted =
      AutoOptimizeFlag(write.context.settings->values(), Setting("optimizeWrite.enabled"))
          .value_or(write.rules.optimizes_writes);
  if (!wanted || (write.rules.preserves_row_ids && !write.rules.lineage)) return;
  // A write's own files may fall well short of the target, and are not worth copying for that.
  auto options = write::CompactionOptions::Sized(write.rules.written_file_bytes);
  options.min_bytes = options.target_bytes / 2;
  options.sort_order = table->definition().sort_order;
  write::JoinSmallFiles(write, options, change.added);
}

void CompactAfterWrite(const Transaction& transaction, Table& table, const Change& change) {
  const SnapshotPtr written = WrittenFor(change);
  if (!written) return;
  const Context& context = transaction.context();
  try {
    const auto setting =
        AutoOptimizeFlag(context.settings->values(), Setting("autoCompact.enabled"));
    if (setting ? *setting : written->Rules().compacts_after_writes)
      CompactPartitions(transaction, table, *written, change.added);
  } catch (const std::exception& error) {
    context.notice(
        Format("The write is committed, but compacting after it failed: {}", error.what()));
  }
}

}  // namespace sandur::command
