#include "write/file_editor.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <roaring/roaring64map.hh>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "write/batches.h"
#include "write/row_lineage.h"

namespace sandur::write {
namespace {

bool FeedsPartition(const Schema& schema, const std::vector<size_t>& columns,
                    const PartitionField& field) {
  return field.transform.kind != Transform::Kind::kVoid &&
         schema.Find(field.source_id) != nullptr &&
         std::ranges::contains(columns, ColumnHolding(schema, field.source_id));
}

// Under any spec, since an old file's partition must stay true of its rows as well.
bool MayChangePartition(const Snapshot& table, const std::vector<size_t>& columns) {
  return std::ranges::any_of(table.state().specs, [&](const auto& entry) {
    return std::ranges::any_of(entry.second.fields, [&](const PartitionField& field) {
      return FeedsPartition(table.schema(), columns, field);
    });
  });
}

std::vector<int64_t> Union(const std::vector<int64_t>& a, const std::vector<int64_t>& b) {
  std::vector<int64_t> both;
  std::ranges::set_union(a, b, std::back_inserter(both));
  return both;
}

}  // namespace

EditJob::EditJob(const WriteContext& write, SnapshotPtr read, std::vector<size_t> changed_columns,
                 bool merge_on_read)
    : write(write),
      read(std::move(read)),
      changed_columns(std::move(changed_columns)),
      merge_on_read(merge_on_read),
      needs_whole_row(!this->changed_columns.empty() &&
                      (merge_on_read || write.rules.records_changes ||
                       HasRowConditions(write.table->definition()) ||
                       MayChangePartition(*write.table, this->changed_columns))),
      constraints(write,
                  needs_whole_row ? AllColumns(write.table->schema()) : this->changed_columns),
      lineage_fields(LineageFields(write.rules)),
      delete_files(std::make_shared<DeleteFiles>(write.context, this->read->state().conventions)),
      moved_rows(write, RowWriter::Kind::kData, lineage_fields),
      changes(write) {}

FileEditor::FileEditor(EditJob& job, const DataFile& file)
    : job_(job), write_(job.write), file_(file), source_(job.read, file, job.delete_files) {}

void FileEditor::Apply(size_t row_group, const MatchedRows& matched) {
  write_.context.cancellation->Check();
  const Schema& schema = job_.read->schema();
  datafile::RowEdits edits{.deleted = matched.deleted};
  if (write_.rules.records_changes && !matched.deleted.empty()) {
    job_.changes.Record(ReadRows(source_.parquet(), row_group, schema.fields, matched.deleted),
                        "delete");
  }
  // A MERGE may set no column: SET * with a source that shares none with the table.
  if (!matched.updated.empty() && !job_.changed_columns.empty()) {
    for (const size_t column : job_.changed_columns)
      edits.columns.push_back(schema.fields[column].id);
    if (job_.needs_whole_row) {
      Place(row_group, matched.updated, WholeRows(row_group, matched), edits);
    } else {
      edits.updated = matched.updated;
      edits.values = job_.constraints.Enforce(matched.values);
    }
  }
  edited_.rows_deleted += std::ssize(matched.deleted);
  edited_.rows_updated += std::ssize(matched.updated);
  if (edits.empty()) return;
  if (!job_.merge_on_read) return Splice(row_group, std::move(edits));
  if (!hidden_) hidden_ = std::make_shared<roaring::Roaring64Map>();
  const int64_t first_row = source_.parquet().row_groups()[row_group].first_row;
  for (const int64_t row : edits.deleted) hidden_->add(static_cast<uint64_t>(first_row + row));
}

Batch FileEditor::WholeRows(size_t row_group, const MatchedRows& matched) {
  const Schema& schema = job_.read->schema();
  const bool records = write_.rules.records_changes;
  std::vector<size_t> kept = AllColumns(schema);
  std::erase_if(kept, [&](size_t column) {
    return !records && std::ranges::binary_search(job_.changed_columns, column);
  });
  const Batch old = ReadRows(source_.parquet(), row_group, FieldsAt(schema, kept), matched.updated);
  arrow::ArrayVector columns(schema.fields.size());
  for (int i = 0; i < old->num_columns(); ++i) columns[kept[i]] = old->column(i);
  for (int i = 0; i < matched.values->num_columns(); ++i)
    columns[job_.changed_columns[i]] = matched.values->column(i);
  Batch rows = job_.constraints.Enforce(
      arrow::RecordBatch::Make(ToArrow(schema.fields), old->num_rows(), std::move(columns)));
  if (records) {
    job_.changes.Record(old, "update_preimage");
    job_.changes.Record(rows, "update_postimage");
  }
  return rows;
}

std::vector<bool> FileEditor::LeaveFile(const Batch& values) const {
  std::vector<bool> leaves(values->num_rows(), job_.merge_on_read);
  if (job_.merge_on_read || file_.partition.empty()) return leaves;
  const Schema& schema = job_.read->schema();
  const std::vector<PartitionField>& spec = job_.read->state().specs.at(file_.spec_id).fields;
  for (size_t i = 0; i < spec.size(); ++i) {
    if (!FeedsPartition(schema, job_.changed_columns, spec[i])) continue;
    const std::vector<Value> keys =
        TransformColumn(values, schema, spec[i].source_id, spec[i].transform);
    for (size_t row = 0; row < keys.size(); ++row) {
      if (keys[row] != file_.partition.at(i)) leaves[row] = true;
    }
  }
  return leaves;
}

void FileEditor::Place(size_t row_group, const std::vector<int64_t>& rows, const Batch& values,
                       datafile::RowEdits& edits) {
  const std::vector<bool> leaves = LeaveFile(values);
  std::vector<int64_t> staying;
  std::vector<int64_t> leaving;
  std::vector<int64_t> leaving_rows;
  for (int64_t i = 0; i < std::ssize(rows); ++i) {
    (leaves[i] ? leaving : staying).push_back(i);
    (leaves[i] ? leaving_rows : edits.updated).push_back(rows[i]);
  }
  if (!staying.empty()) {
    const Batch changed =
        Unwrap(values->SelectColumns({job_.changed_columns.begin(), job_.changed_columns.end()}));
    edits.values = leaving.empty() ? changed : TakeRows(changed, staying);
  }
  if (leaving.empty()) return;
  RequireLineage(write_);
  Batch moved = staying.empty() ? values : TakeRows(values, leaving);
  if (!job_.lineage_fields.empty()) {
    const Batch lineage =
        ReadLineage(source_.parquet(), file_, row_group, job_.lineage_fields, leaving_rows);
    moved = SideBySide(moved, TakeRows(lineage, leaving_rows));
  }
  job_.moved_rows.Write(moved);
  edits.deleted = Union(edits.deleted, leaving_rows);
}

void FileEditor::BeginCopy() {
  if (splicer_) return;
  RequireLineage(write_);
  datafile::FileLayout layout = LayoutOf(write_);
  layout.fields.insert(layout.fields.end(), job_.lineage_fields.begin(), job_.lineage_fields.end());
  const std::map<FieldId, const Field*> as_read = FieldsById(job_.read->schema().fields);
  std::vector<Field> source_fields = layout.fields;
  EditFields(source_fields, [&](Field& field) {
    const auto found = as_read.find(field.id);
    if (found != as_read.end()) field.physical_name = found->second->StoredName();
  });
  std::vector<FieldId> unchanged;
  for (const size_t column : AllColumns(job_.read->schema())) {
    if (!std::ranges::binary_search(job_.changed_columns, column))
      unchanged.push_back(job_.read->schema().fields[column].id);
  }
  splicer_ = std::make_unique<datafile::Splicer>(
      write_.context, source_.parquet(), std::move(source_fields),
      write_.staged.Add(write_.table->NewDataPath(file_.partition, file_.spec_id)),
      std::move(layout), unchanged);
}

void FileEditor::BeginFreshCopy() {
  BeginCopy();
  splicer_->EncodeEverything();
}

void FileEditor::Splice(size_t row_group, datafile::RowEdits edits) {
  BeginCopy();
  PassOverGroupsBefore(row_group);
  edits.deleted = Union(edits.deleted, source_.Hidden(row_group));
  if (edits.updated.empty()) edits.columns.clear();
  dropped_rows_ += std::ssize(edits.deleted);
  next_row_group_ = row_group + 1;
  if (!job_.lineage_fields.empty()) {
    const Batch lineage =
        ReadLineage(source_.parquet(), file_, row_group, job_.lineage_fields, edits.updated);
    edits = WithLineage(std::move(edits), FieldsAt(job_.read->schema(), job_.changed_columns),
                        source_.parquet(), row_group, job_.lineage_fields, lineage);
  }
  if (!edits.empty()) splicer_->Apply(row_group, edits);
}

void FileEditor::PassOverGroupsBefore(size_t row_group) {
  if (file_.deletes.empty() && job_.lineage_fields.empty()) return;
  while (next_row_group_ < row_group) Splice(next_row_group_, {});
}

bool FileEditor::KeepsSortOrder() const {
  return file_.sorted &&
         std::ranges::none_of(job_.read->definition().sort_order, [&](const SortField& key) {
           return std::ranges::contains(job_.changed_columns,
                                        ColumnHolding(job_.read->schema(), key.source_id));
         });
}

void FileEditor::FinishCopy() {
  PassOverGroupsBefore(source_.parquet().row_groups().size());
  edited_.removed = file_;
  int64_t written_rows = 0;
  if (std::optional<WrittenFile> copy = splicer_->Finish()) {
    written_rows = copy->row_count;
    edited_.added = AsDataFile(std::move(*copy), file_.spec_id, file_.partition);
    edited_.added->sorted = KeepsSortOrder();
  }
  // The last guard against losing or doubling a row.
  const int64_t expected = source_.parquet().row_count() - dropped_rows_;
  if (written_rows != expected) {
    throw Error(errc::kInternalError, Format("rewriting {} gave {} rows instead of {}", file_.path,
                                             written_rows, expected));
  }
}

void FileEditor::FinishHiding() {
  const std::vector<datafile::RowGroup>& groups = source_.parquet().row_groups();
  for (size_t group = 0; group < groups.size(); ++group) {
    for (const int64_t row : source_.Hidden(group))
      hidden_->add(static_cast<uint64_t>(groups[group].first_row + row));
  }
  hidden_->runOptimize();
  if (std::cmp_equal(hidden_->cardinality(), source_.parquet().row_count())) {
    edited_.removed = file_;
  } else {
    edited_.thinned = {.file = file_, .hidden = hidden_};
  }
}

Edited FileEditor::Finish() {
  if (splicer_) FinishCopy();
  if (hidden_) FinishHiding();
  return std::move(edited_);
}

}  // namespace sandur::write
