#include "write/compaction_plan.h"

#include <algorithm>
#include <map>
#include <utility>

#include "table/open_file.h"
#include "table/partition_order.h"
#include "write/tasks/executor.h"

namespace sandur::write {
namespace {

// A thread's share of a partition ends in a short file, which is copied once more.
constexpr int64_t kFewestFilesPerShare = 4;

enum class Fault : uint8_t { kNone, kTooSmall, kRewriteAnyway };

bool HasTooManyDeletes(const SnapshotPtr& table, const DataFile& file,
                       const std::shared_ptr<DeleteFiles>& delete_files,
                       const CompactionOptions& options) {
  if (file.deletes.empty()) return false;
  if (std::ssize(file.deletes) >= options.delete_count ||
      (options.clears_equality_deletes &&
       std::ranges::contains(file.deletes, DeleteSource::Kind::kEquality, &DeleteSource::kind))) {
    return true;
  }
  if (!options.hidden_share) return false;
  int64_t rows = file.row_count.value_or(0);
  std::optional<int64_t> live = RecordedLiveRows(file);
  if (!live) {
    const OpenFile source(table, file, delete_files);
    rows = source.parquet().row_count();
    live = source.CountLiveRows();
  }
  return *live < rows &&
         static_cast<double>(rows - *live) / static_cast<double>(rows) >= *options.hidden_share;
}

// Drops the files that have no fault, and tells whether the rest are worth the work.
bool KeepFaulty(const Context& context, const SnapshotPtr& table, const CompactionOptions& options,
                FileGroup& group) {
  if (options.rewrite_all) return true;
  const auto delete_files = std::make_shared<DeleteFiles>(context, table->state().conventions);
  std::vector<DataFile> files = std::exchange(group.files, {});
  std::vector<Fault> faults(files.size());
  context.workers->ForEach(files.size(), [&](size_t i) {
    context.cancellation->Check();
    const DataFile& file = files[i];
    if ((file.size_bytes > options.max_bytes && file.row_count != 1) ||
        HasTooManyDeletes(table, file, delete_files, options)) {
      faults[i] = Fault::kRewriteAnyway;
    } else if (file.size_bytes < options.min_bytes) {
      faults[i] = Fault::kTooSmall;
    }
  });
  for (size_t i = 0; i < files.size(); ++i) {
    if (faults[i] != Fault::kNone) group.files.push_back(std::move(files[i]));
  }
  const int64_t count = std::ssize(group.files);
  return std::ranges::contains(faults, Fault::kRewriteAnyway) ||
         (count > 1 && (count >= options.min_input_files || group.Bytes() > options.target_bytes));
}

void Divide(FileGroup group, const CompactionOptions& options, int64_t thread_share,
            std::vector<FileGroup>& parts) {
  int64_t most_bytes = options.max_group_bytes;
  if (!options.Reorders() && options.target_bytes < most_bytes / kFewestFilesPerShare) {
    most_bytes =
        std::min(most_bytes, std::max(thread_share, options.target_bytes * kFewestFilesPerShare));
  }
  const size_t first = parts.size();
  int64_t bytes = 0;
  for (DataFile& file : group.files) {
    if (parts.size() == first || bytes > most_bytes - file.size_bytes ||
        std::ssize(parts.back().files) == options.max_group_files) {
      parts.push_back({.partition = group.partition});
      bytes = 0;
    }
    bytes += file.size_bytes;
    parts.back().files.push_back(std::move(file));
  }
}

}  // namespace

CompactionOptions CompactionOptions::Sized(int64_t target_bytes) {
  return {.target_bytes = target_bytes, .min_bytes = target_bytes - target_bytes / 4};
}

CompactionOptions CompactionOptions::Default(int64_t target_bytes, const WriteRules& rules) {
  return {.target_bytes = target_bytes,
          .min_bytes = Sized(std::min(target_bytes, rules.written_file_bytes)).min_bytes};
}

int64_t FileGroup::Bytes() const {
  int64_t bytes = 0;
  for (const DataFile& file : files) bytes += file.size_bytes;
  return bytes;
}

std::vector<FileGroup> GroupByPartition(const Snapshot& table, std::vector<DataFile> files) {
  std::map<Partition, std::vector<DataFile>, PartitionOrder> current;
  FileGroup others;
  for (DataFile& file : files) {
    std::vector<DataFile>& group =
        file.spec_id == table.definition().partitioning.id ? current[file.partition] : others.files;
    group.push_back(std::move(file));
  }
  std::vector<FileGroup> groups;
  groups.reserve(current.size() + 1);
  for (auto& [partition, members] : current) groups.push_back({partition, std::move(members)});
  if (!others.files.empty()) groups.push_back(std::move(others));
  return groups;
}

std::vector<FileGroup> ShareOut(const Context& context, std::vector<FileGroup> groups,
                                const CompactionOptions& options) {
  int64_t bytes = 0;
  for (const FileGroup& group : groups) bytes += group.Bytes();
  const std::optional<Executor> executor = bytes > 0 ? Executor::Of(context) : std::nullopt;
  const int64_t share = executor ? executor->TaskBytes(bytes) : bytes / context.settings->threads();
  std::vector<FileGroup> parts;
  for (FileGroup& group : groups) Divide(std::move(group), options, share, parts);
  return parts;
}

std::vector<FileGroup> PlanCompaction(const Context& context, const SnapshotPtr& table,
                                      std::vector<FileGroup> partitions,
                                      const CompactionOptions& options) {
  std::vector<FileGroup> chosen;
  std::vector<DataFile> too_few;
  for (FileGroup& group : partitions) {
    const bool worthwhile = KeepFaulty(context, table, options, group);
    // The rows of older specs are about to join these partitions.
    if (worthwhile && !group.partition) group.files.append_range(too_few);
    if (worthwhile) {
      chosen.push_back(std::move(group));
    } else {
      too_few.append_range(std::move(group.files));
    }
  }

  int64_t files_left = options.max_files;
  for (FileGroup& group : chosen) {
    group.files.resize(std::min(std::ssize(group.files), files_left));
    files_left -= std::ssize(group.files);
  }
  return ShareOut(context, std::move(chosen), options);
}

}  // namespace sandur::write
