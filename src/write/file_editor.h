#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "datafile/splicer.h"
#include "table/open_file.h"
#include "write/constraints.h"
#include "write/edit_stream.h"
#include "write/row_writer.h"

namespace sandur::write {

// What happens to the rows that a statement matched. With no columns, they are deleted.
struct EditPlan {
  // Top-level columns that get new values.
  std::vector<size_t> changed_columns{};
  // The columns of MatchedRows::values, which include those.
  std::vector<size_t> value_columns{};
  // The new rows may belong in another partition, so each is deleted and inserted.
  bool moves_rows = false;
};

// What a statement, or one of its tasks, replaced and wrote.
struct Edited {
  std::vector<DataFile> added{};
  std::vector<DataFile> removed{};
  std::vector<DataFile> change_files{};
  int64_t matched_rows = 0;

  void Absorb(Edited other);
};

// Copy-on-write of one data file. The copy is begun at the first edit, and also leaves out the rows
// that the file's deletes hid.
class FileEditor {
 public:
  // `file` belongs to `read`, which has the same field ids as the table being written.
  FileEditor(const WriteContext& write, const EditPlan& plan, const Constraints& constraints,
             const SnapshotPtr& read, const DataFile& file,
             const std::shared_ptr<DeleteFiles>& delete_files);

  const OpenFile& source() const { return source_; }

  // Call in ascending order of row group.
  void Apply(size_t row_group, const MatchedRows& matched);
  // Makes a copy even if no row changes.
  void BeginCopy();
  Edited Finish();

 private:
  // Applies `edits`, and what every row group needs: hidden rows dropped and row ids spelled out.
  void Splice(size_t row_group, datafile::RowEdits edits);
  void PassOverGroupsBefore(size_t row_group);
  void Move(size_t row_group, const std::vector<int64_t>& rows, const Batch& values);
  void RecordOldRows(size_t row_group, const std::vector<int64_t>& rows,
                     const std::string& change_type);
  void RecordChange(const Batch& rows, const std::string& change_type);
  bool KeepsSortOrder() const;

  const WriteContext& write_;
  const EditPlan& plan_;
  const Constraints& constraints_;
  SnapshotPtr read_;
  const DataFile& file_;
  OpenFile source_;
  std::vector<Field> lineage_fields_;
  std::unique_ptr<datafile::Splicer> splicer_;
  RowWriter moved_rows_;
  RowWriter changes_;
  size_t next_row_group_ = 0;
  int64_t matched_rows_ = 0;
  int64_t dropped_rows_ = 0;
};

}  // namespace sandur::write
