#include "write/compact_files.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "table/function_scan.h"
#include "write/live_pieces.h"
#include "write/row_lineage.h"
#include "write/row_writer.h"
#include "write/tasks/executor.h"
#include "write/tasks/work.h"
#include "write/zorder.h"

namespace sandur::write {
namespace {

constexpr int64_t kFewestRowsPerStep = 100;

// Fills one file after another. It goes by their real size, where other writers estimate, so that
// only a partition's last file can be small and a second compaction finds nothing to do.
class FileFiller {
 public:
  FileFiller(const WriteContext& write, const CompactionOptions& options, std::string tag)
      : write_(write), options_(options), tag_(std::move(tag)), layout_(LayoutOf(write)) {
    const Schema& schema = write.table->schema();
    for (const Field& field : layout_.fields)
      stored_columns_.push_back(static_cast<int>(ColumnHolding(schema, field.id)));
    auto next = static_cast<int>(schema.fields.size());
    for (Field& field : LineageFields(write.rules)) {
      stored_columns_.push_back(next++);
      layout_.fields.push_back(std::move(field));
    }
  }

  // The rows that follow are of this partition.
  void Enter(const Partition& partition) {
    const PartitionOrder before;
    if (before(partition, partition_) || before(partition_, partition)) Close();
    partition_ = partition;
  }

  void Write(const Batch& rows) {
    const Batch stored = Unwrap(rows->SelectColumns(stored_columns_));
    // The size is looked at often enough to stop near the target.
    const int64_t row_bytes = arrow::util::TotalBufferSize(*stored) / rows->num_rows() + 1;
    const int64_t step = std::max(kFewestRowsPerStep, options_.target_bytes / 8 / row_bytes);
    for (int64_t offset = 0; offset < rows->num_rows(); offset += step) {
      File().Write(step >= rows->num_rows() ? stored : stored->Slice(offset, step));
      CloseIfFull();
    }
  }

  void Write(const Piece& piece) {
    if (piece.rows) return Write(piece.rows);
    File().Splice(piece.source->parquet(), piece.row_group, piece.edits);
    CloseIfFull();
  }

  std::vector<DataFile> Finish() {
    Close();
    return std::move(files_);
  }

 private:
  datafile::ParquetWriter& File() {
    if (!file_) {
      std::string path =
          write_.table->NewDataPath(partition_, write_.table->definition().partitioning.id);
      path.insert(path.rfind('.'), tag_);
      file_.emplace(write_.context, write_.staged.Add(std::move(path)), layout_);
    }
    return *file_;
  }

  void CloseIfFull() {
    datafile::ParquetWriter& file = File();
    const int64_t target = options_.target_bytes;
    if (std::max(file.EstimatedBytes(), file.BufferedBytes()) < target) return;
    file.EndRowGroup();
    if (file.EstimatedBytes() >= std::max(options_.min_bytes, target - target / 8)) Close();
  }

  void Close() {
    if (!file_) return;
    const TableDefinition& table = write_.table->definition();
    files_.push_back(AsDataFile(file_->Finish(), table.partitioning.id, partition_));
    files_.back().sorted = !table.sort_order.empty() && options_.sort_order == table.sort_order;
    file_.reset();
  }

  const WriteContext& write_;
  const CompactionOptions& options_;
  // Goes into the files' names.
  std::string tag_;
  datafile::FileLayout layout_;
  std::vector<int> stored_columns_;
  Partition partition_;
  std::optional<datafile::ParquetWriter> file_;
  std::vector<DataFile> files_;
};

// For rows that are ordered by partition.
void WriteByPartition(const TableDefinition& table, const Batch& rows, FileFiller& files) {
  std::vector<Partition> partitions(rows->num_rows());
  for (const PartitionField& field : table.partitioning.fields) {
    std::vector<Value> values =
        TransformColumn(rows, table.schema, field.source_id, field.transform);
    for (size_t row = 0; row < values.size(); ++row)
      partitions[row].push_back(std::move(values[row]));
  }
  const auto same = [before = PartitionOrder()](const Partition& a, const Partition& b) {
    return !before(a, b) && !before(b, a);
  };
  int64_t first = 0;
  for (const auto run : partitions | std::views::chunk_by(same)) {
    files.Enter(run.front());
    files.Write(rows->Slice(first, std::ssize(run)));
    first += std::ssize(run);
  }
}

class Compactor {
 public:
  Compactor(const WriteContext& write, const CompactWork& work)
      : write_(write), options_(work.options), tag_(work.tag) {}

  std::vector<DataFile> Rewrite(std::span<const FileGroup> groups) const {
    for (const FileGroup& group : groups) work_.Expect(static_cast<double>(group.Bytes()));
    std::vector<std::vector<DataFile>> files(groups.size());
    write_.context.workers->ForEach(groups.size(),
                                    [&](size_t i) { files[i] = Rewrite(groups[i]); });
    return {std::from_range, files | std::views::join | std::views::as_rvalue};
  }

 private:
  std::vector<DataFile> Rewrite(const FileGroup& group) const {
    const std::vector<SortKey> keys = KeysFor(group);
    FileFiller filler(write_, options_, tag_);
    // Without a field that tells rows apart, a spec has one partition.
    filler.Enter(
        group.partition.value_or(Partition(write_.table->definition().partitioning.fields.size())));
    const int64_t live_rows = keys.empty() ? Pack(group, filler) : Sort(group, keys, filler);
    std::vector<DataFile> files = filler.Finish();

    // The last guard against losing or doubling a row.
    int64_t written = 0;
    for (const DataFile& file : files) written += file.row_count.value_or(0);
    if (written != live_rows) {
      throw Error(errc::kInternalError, Format("compacting {} gave {} rows instead of {}",
                                               write_.table_name, written, live_rows));
    }
    return files;
  }

  std::vector<SortKey> KeysFor(const FileGroup& group) const {
    std::vector<SortKey> keys;
    if (!group.partition) keys = PartitionKeys(write_.table);
    keys.append_range(SortKeys(write_.table, options_.sort_order));
    if (options_.zorder.size() == 1) {
      keys.append_range(SortKeys(write_.table, {{.source_id = options_.zorder.front()}}));
    } else if (!options_.zorder.empty()) {
      keys.push_back(ZOrderKey(write_, group.files, options_.zorder));
    }
    return keys;
  }

  // One that is nearly as large as a new one would be, and that fits well into a file.
  bool KeepsRowGroup(const datafile::RowGroup& extent, int64_t live_rows) const {
    const ParquetOptions& wanted = write_.rules.parquet;
    const bool large = live_rows >= wanted.row_group_rows / 2 ||
                       (live_rows >= extent.row_count / 2 &&
                        extent.compressed_bytes >= wanted.row_group_bytes / 8);
    return large && !options_.rewrite_all && extent.compressed_bytes <= options_.target_bytes / 2;
  }

  // Both return the number of rows that there were to write.
  int64_t Pack(const FileGroup& group, FileFiller& filler) const {
    LivePieces reader(write_, group.files, work_, std::bind_front(&Compactor::KeepsRowGroup, this));
    std::vector<Piece> next = reader.Next();
    while (!next.empty()) {
      const std::vector<Piece> pieces = std::exchange(next, {});
      write_.context.workers->ForEach(2, [&](size_t task) {
        if (task == 0) {
          for (const Piece& piece : pieces) filler.Write(piece);
        } else {
          next = reader.Next();
        }
      });
    }
    return reader.live_rows();
  }

  int64_t Sort(const FileGroup& group, const std::vector<SortKey>& keys, FileFiller& filler) const {
    LivePieces reader(write_, group.files, work_);
    auto unsorted =
        ReaderOf([&reader, pieces = std::vector<Piece>(), next = size_t{0}]() mutable -> Batch {
          if (next == pieces.size()) {
            pieces = reader.Next();
            next = 0;
          }
          return pieces.empty() ? nullptr : std::move(pieces[next++].rows);
        });
    const auto sorted = SortRows(write_, std::move(unsorted), keys, LineageFields(write_.rules));
    while (const Batch rows = sorted->Next()) {
      if (rows->num_rows() == 0) continue;
      if (group.partition) {
        filler.Write(rows);
      } else {
        WriteByPartition(write_.table->definition(), rows, filler);
      }
    }
    return reader.live_rows();
  }

  const WriteContext& write_;
  const CompactionOptions& options_;
  std::string tag_;
  PlannedWork work_;
};

std::vector<DataFile> Compacted(const WriteContext& write, const CompactionOptions& options,
                                std::span<const FileGroup> groups) {
  RequireLineage(write);
  CompactWork work{options};
  if (!options.zorder.empty())
    work.tag = NewZOrderTag(write.table->schema(), options.zorder, options.target_bytes);
  Change change;
  Absorb(RunWork(write, work, groups), change);
  return std::move(change.added);
}

}  // namespace

FileChanges CompactWork::Run(const WriteContext& write, std::span<const Item> groups) const {
  return {.added = Compactor(write, *this).Rewrite(groups)};
}

void CompactFiles(const WriteContext& write, std::span<const FileGroup> groups,
                  const CompactionOptions& options, Change& change) {
  if (groups.empty()) return;
  std::vector<DataFile> added = Compacted(write, options, groups);
  // Each of a partition's groups ends in a small file. Those stay apart if the user asked for
  // groups.
  if (options.zorder.empty() && options.max_group_bytes == INT64_MAX &&
      options.max_group_files == INT64_MAX) {
    JoinSmallFiles(write, options, added);
  }
  change.added.append_range(added | std::views::as_rvalue);
  for (const FileGroup& group : groups) change.removed.append_range(group.files);
}

void JoinSmallFiles(const WriteContext& write, const CompactionOptions& options,
                    std::vector<DataFile>& staged) {
  const auto stays = [&](const DataFile& file) {
    return file.size_bytes >= options.min_bytes ||
           file.spec_id != write.table->definition().partitioning.id;
  };
  std::vector<DataFile> files;
  std::vector<DataFile> small;
  for (const DataFile& file : staged) (stays(file) ? files : small).push_back(file);
  std::vector<FileGroup> groups;
  std::vector<std::string> replaced;
  for (FileGroup& group : GroupByPartition(*write.table, std::move(small))) {
    if (group.files.size() == 1) {
      files.push_back(std::move(group.files.front()));
      continue;
    }
    for (const DataFile& file : group.files) replaced.push_back(file.path);
    groups.push_back(std::move(group));
  }
  if (groups.empty()) return;
  const size_t partitions = groups.size();
  const size_t file_count = staged.size();
  // A cluster leaves too many for one task. Each round leaves at most a fourth as many.
  if (Executor::Of(write.context)) groups = ShareOut(write.context, std::move(groups), options);
  files.append_range(Compacted(write, options, groups));
  staged = std::move(files);
  write.context.storage->RemoveAll(replaced);
  if (groups.size() > partitions && staged.size() < file_count)
    JoinSmallFiles(write, options, staged);
}

bool HasDroppedPartition(const Snapshot& table, const DataFile& file) {
  const auto spec = table.state().specs.find(file.spec_id);
  if (file.spec_id == table.definition().partitioning.id || spec == table.state().specs.end())
    return false;
  for (const auto [field, value] : std::views::zip(spec->second.fields, file.partition)) {
    if (!IsNull(value) && table.schema().Find(field.source_id) == nullptr) return true;
  }
  return false;
}

void LeaveDroppedPartitions(const WriteContext& write, std::vector<DataFile>& staged) {
  const auto leaving = std::ranges::stable_partition(
      staged, [&](const DataFile& file) { return !HasDroppedPartition(*write.table, file); });
  if (leaving.empty()) return;
  const std::vector<FileGroup> groups =
      GroupByPartition(*write.table, {leaving.begin(), leaving.end()});
  std::vector<std::string> replaced;
  for (const DataFile& file : leaving) replaced.push_back(file.path);
  staged.erase(leaving.begin(), leaving.end());
  auto options = CompactionOptions::Sized(write.rules.target_file_bytes);
  options.sort_order = write.table->definition().sort_order;
  staged.append_range(Compacted(write, options, groups));
  write.context.storage->RemoveAll(replaced);
}

}  // namespace sandur::write
