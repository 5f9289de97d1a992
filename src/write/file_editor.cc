#include "write/file_editor.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "write/row_lineage.h"

namespace sandur::write {

void Edited::Absorb(Edited other) {
  std::ranges::move(other.added, std::back_inserter(added));
  std::ranges::move(other.removed, std::back_inserter(removed));
  std::ranges::move(other.change_files, std::back_inserter(change_files));
  matched_rows += other.matched_rows;
}

FileEditor::FileEditor(const WriteContext& write, const EditPlan& plan,
                       const Constraints& constraints, const SnapshotPtr& read,
                       const DataFile& file, const std::shared_ptr<DeleteFiles>& delete_files)
    : write_(write),
      plan_(plan),
      constraints_(constraints),
      read_(read),
      file_(file),
      source_(read, file, delete_files),
      lineage_fields_(LineageFields(write.rules)),
      moved_rows_(write, RowWriter::Kind::kData, lineage_fields_),
      changes_(write, RowWriter::Kind::kChanges,
               {{.name = "_change_type", .type = Type::Of(TypeKind::kString)}}) {}

void FileEditor::Apply(size_t row_group, const MatchedRows& matched) {
  write_.context.cancellation->Check();
  if (matched.rows.empty()) return;
  matched_rows_ += std::ssize(matched.rows);
  const bool deletes = plan_.changed_columns.empty();
  const Batch values = deletes ? nullptr : constraints_.Enforce(matched.values);
  if (write_.rules.records_changes) {
    RecordOldRows(row_group, matched.rows, deletes ? "delete" : "update_preimage");
    if (!deletes) RecordChange(values, "update_postimage");
  }
  if (deletes || plan_.moves_rows) {
    if (!deletes) Move(row_group, matched.rows, values);
    Splice(row_group, {.deleted = matched.rows});
    return;
  }
  datafile::RowEdits edits{.updated = matched.rows};
  std::vector<int> changed;
  for (const size_t column : plan_.changed_columns) {
    edits.columns.push_back(write_.table->schema().fields[column].id);
    changed.push_back(static_cast<int>(std::ranges::find(plan_.value_columns, column) -
                                       plan_.value_columns.begin()));
  }
  edits.values = Unwrap(values->SelectColumns(changed));
  Splice(row_group, std::move(edits));
}

void FileEditor::Move(size_t row_group, const std::vector<int64_t>& rows, const Batch& values) {
  if (lineage_fields_.empty()) {
    moved_rows_.Write(values);
  } else {
    moved_rows_.Write(SideBySide(
        values,
        TakeRows(ReadLineage(source_.parquet(), file_, row_group, lineage_fields_, rows), rows)));
  }
}

void FileEditor::BeginCopy() {
  if (splicer_) return;
  if (write_.rules.preserves_row_ids && lineage_fields_.empty()) {
    throw Error(
        errc::kUnsupportedTableFeature,
        Format("{} tracks row ids in a way that rewriting its files would lose", write_.table_name))
        .Hint(
            "Sandur can insert into this table and delete whole files or partitions. Use Spark to "
            "change single rows.");
  }
  datafile::FileLayout layout = LayoutOf(write_);
  layout.fields.insert(layout.fields.end(), lineage_fields_.begin(), lineage_fields_.end());
  const std::map<FieldId, const Field*> as_read = FieldsById(read_->schema().fields);
  std::vector<Field> source_fields = layout.fields;
  EditFields(source_fields, [&](Field& field) {
    const auto found = as_read.find(field.id);
    if (found != as_read.end()) field.physical_name = found->second->StoredName();
  });
  splicer_ = std::make_unique<datafile::Splicer>(
      write_.context, source_.parquet(), std::move(source_fields),
      write_.staged.Add(write_.table->NewDataPath(file_.partition, file_.spec_id)),
      std::move(layout));
}

void FileEditor::Splice(size_t row_group, datafile::RowEdits edits) {
  BeginCopy();
  PassOverGroupsBefore(row_group);
  std::vector<int64_t> deleted;
  std::ranges::set_union(edits.deleted, source_.Hidden(row_group), std::back_inserter(deleted));
  edits.deleted = std::move(deleted);
  dropped_rows_ += std::ssize(edits.deleted);
  next_row_group_ = row_group + 1;
  if (!lineage_fields_.empty()) {
    const Batch lineage =
        ReadLineage(source_.parquet(), file_, row_group, lineage_fields_, edits.updated);
    edits = WithLineage(std::move(edits), FieldsAt(read_->schema(), plan_.changed_columns),
                        source_.parquet(), row_group, lineage_fields_, lineage);
  }
  if (!edits.empty()) splicer_->Apply(row_group, edits);
}

void FileEditor::PassOverGroupsBefore(size_t row_group) {
  if (file_.deletes.empty() && lineage_fields_.empty()) return;
  while (next_row_group_ < row_group) Splice(next_row_group_, {});
}

void FileEditor::RecordOldRows(size_t row_group, const std::vector<int64_t>& rows,
                               const std::string& change_type) {
  const std::vector<Field>& fields = read_->schema().fields;
  const std::unique_ptr<BatchReader> reader = source_.parquet().Read(row_group, fields);
  auto next = rows.begin();
  int64_t first = 0;
  while (const Batch batch = next == rows.end() ? nullptr : reader->Next()) {
    std::vector<int64_t> wanted;
    for (; next != rows.end() && *next < first + batch->num_rows(); ++next)
      wanted.push_back(*next - first);
    RecordChange(TakeRows(batch, wanted), change_type);
    first += batch->num_rows();
  }
}

void FileEditor::RecordChange(const Batch& rows, const std::string& change_type) {
  const auto types = Repeat(change_type, Type::Of(TypeKind::kString), rows->num_rows());
  changes_.Write(Unwrap(rows->AddColumn(rows->num_columns(), "_change_type", types)));
}

bool FileEditor::KeepsSortOrder() const {
  return file_.sorted &&
         std::ranges::none_of(read_->definition().sort_order, [&](const SortField& key) {
           return std::ranges::contains(plan_.changed_columns,
                                        ColumnHolding(read_->schema(), key.source_id));
         });
}

Edited FileEditor::Finish() {
  if (!splicer_) return {};
  PassOverGroupsBefore(source_.parquet().row_groups().size());
  Edited edited{.added = moved_rows_.Finish(),
                .removed = {file_},
                .change_files = changes_.Finish(),
                .matched_rows = matched_rows_};
  int64_t written_rows = 0;
  if (std::optional<WrittenFile> copy = splicer_->Finish()) {
    edited.added.push_back(AsDataFile(std::move(*copy), file_.spec_id, file_.partition));
    edited.added.back().sorted = KeepsSortOrder();
  }
  for (const DataFile& file : edited.added) written_rows += file.row_count.value_or(0);

  // The last guard against losing or doubling a row.
  const int64_t expected =
      source_.parquet().row_count() - dropped_rows_ + (plan_.moves_rows ? matched_rows_ : 0);
  if (written_rows != expected) {
    throw Error(errc::kInternalError, Format("rewriting {} gave {} rows instead of {}", file_.path,
                                             written_rows, expected));
  }
  return edited;
}

}  // namespace sandur::write
