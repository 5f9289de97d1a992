#include "write/rewrite_files.h"

#include "io/read_ahead.h"
#include "write/compact_files.h"
#include "write/each_file.h"
#include "write/row_lineage.h"
#include "write/tasks/work.h"

namespace sandur::write {

FileChanges RewriteWork::Run(const WriteContext& write, std::span<const Item> files) const {
  EditJob job(write, read, {}, /*merge_on_read=*/false);
  return ForEachFile(write.context, files, [&](const DataFile& file) {
    FileEditor editor(job, file);
    editor.BeginCopy();
    return Edited{editor.Finish().added};
  });
}

void RewriteFiles(const WriteContext& write, const std::vector<DataFile>& files, Change& change) {
  Absorb(RunWork(write, RewriteWork{change.read}, files), change);
  change.removed.append_range(files);
  LeaveDroppedPartitions(write, change.added);
}

std::vector<DataFile> FilesToPurge(const WriteContext& write, std::vector<DataFile> files) {
  std::vector<Field> fields = LayoutOf(write).fields;
  fields.append_range(LineageFields(write.rules));
  std::vector<uint8_t> stale(files.size());
  WorkersForSmallReads(write.context, write.table->state().location)
      ->ForEach(files.size(), [&](size_t i) {
        write.context.cancellation->Check();
        stale[i] = static_cast<uint8_t>(
            !files[i].deletes.empty() || HasDroppedPartition(*write.table, files[i]) ||
            StoresOtherColumns(datafile::ParquetReader(write.context, files[i].path,
                                                       write.table->state().conventions),
                               fields));
      });
  std::vector<DataFile> chosen;
  for (size_t i = 0; i < files.size(); ++i) {
    if (stale[i] != 0) chosen.push_back(std::move(files[i]));
  }
  return chosen;
}

}  // namespace sandur::write
