#include "write/edit_rows.h"

#include "table/function_scan.h"
#include "table/pruning.h"
#include "table/table_source.h"
#include "write/file_editor.h"

namespace sandur::write {
namespace {

// Under any spec, since an old file's partition must stay true of its rows as well.
bool ChangesPartition(const Snapshot& table, const std::vector<size_t>& changed_columns) {
  for (const auto& [id, spec] : table.state().specs) {
    for (const PartitionField& field : spec.fields) {
      if (field.transform.kind != Transform::Kind::kVoid &&
          table.schema().Find(field.source_id) != nullptr &&
          std::ranges::contains(changed_columns, ColumnHolding(table.schema(), field.source_id))) {
        return true;
      }
    }
  }
  return false;
}

int64_t CountLiveRows(const SnapshotPtr& table, const DataFile& file,
                      const std::shared_ptr<DeleteFiles>& delete_files) {
  const std::optional<int64_t> recorded = RecordedLiveRows(file);
  return recorded ? *recorded : OpenFile(table, file, delete_files).CountLiveRows();
}

Edited ForEachFile(const Context& context, const std::vector<DataFile>& files,
                   const std::function<Edited(const DataFile&)>& task) {
  std::vector<Edited> results(files.size());
  context.workers->ForEach(files.size(), [&](size_t i) {
    context.cancellation->Check();
    results[i] = task(files[i]);
  });
  Edited all;
  for (Edited& result : results) all.Absorb(std::move(result));
  return all;
}

Edited RemoveFiles(const Context& context, const SnapshotPtr& table,
                   const std::vector<DataFile>& files) {
  const auto delete_files = std::make_shared<DeleteFiles>(context, table->state().conventions);
  return ForEachFile(context, files, [&](const DataFile& file) {
    return Edited{.removed = {file}, .matched_rows = CountLiveRows(table, file, delete_files)};
  });
}

class RowEditor {
 public:
  RowEditor(const WriteContext& write, const analyzer::RowChangeQuery& edits)
      : write_(write),
        query_(edits.query),
        request_(query_.scans.at(0).request),
        plan_{.changed_columns = edits.changed_columns,
              .value_columns = edits.output_columns,
              .moves_rows = ChangesPartition(*write.table, edits.changed_columns)},
        constraints_(write, edits.output_columns),
        delete_files_(
            std::make_shared<DeleteFiles>(write.context, write.table->state().conventions)) {}

  Edited Edit(const std::vector<DataFile>& files) const {
    if (files.empty()) return {};
    if (!query_.row_by_row) return EditFromOneQuery(files);
    return ForEachFile(write_.context, files,
                       [&](const DataFile& file) { return EditAlone(file); });
  }

 private:
  // The statement is evaluated a row group at a time.
  Edited EditAlone(const DataFile& file) const {
    FileEditor editor(write_, plan_, constraints_, write_.table, file, delete_files_);
    const std::vector<datafile::RowGroup>& groups = editor.source().parquet().row_groups();
    for (size_t group = 0; group < groups.size(); ++group) {
      if (!editor.source().MayMatch(group, request_.filter)) continue;
      const ScanPtr rows = ScanOf(1, groups[group].row_count, [&](size_t) {
        return editor.source().Read(group, request_.columns);
      });
      EditStream stream(write_.engine.Run(query_, {rows}), plan_.value_columns.size());
      editor.Apply(group, stream.Take(file.path, groups[group]));
      if (!stream.AtEnd())
        throw Error(errc::kInternalError, "a row to change lies outside its row group");
    }
    return editor.Finish();
  }

  // A statement with subqueries is evaluated once, and its rows arrive sorted by file.
  Edited EditFromOneQuery(const std::vector<DataFile>& files) const {
    std::vector<ScanPtr> scans = {ScanFiles(write_.context, write_.table, files, request_)};
    for (const analyzer::ScanBinding& other : query_.scans | std::views::drop(1))
      scans.push_back(other.source->Plan(other.request));
    std::map<std::string, const DataFile*> unvisited;
    for (const DataFile& file : files) unvisited[file.path] = &file;

    Edited edited;
    EditStream stream(write_.engine.Run(query_, std::move(scans)), plan_.value_columns.size());
    while (const std::optional<std::string> path = stream.PeekFile()) {
      const auto file = unvisited.extract(*path);
      if (!file) throw Error(errc::kInternalError, "the rows to change are not grouped by file");
      FileEditor editor(write_, plan_, constraints_, write_.table, *file.mapped(), delete_files_);
      const std::vector<datafile::RowGroup>& groups = editor.source().parquet().row_groups();
      for (size_t group = 0; group < groups.size(); ++group)
        editor.Apply(group, stream.Take(*path, groups[group]));
      edited.Absorb(editor.Finish());
    }
    return edited;
  }

  const WriteContext& write_;
  const analyzer::Query& query_;
  const ScanRequest& request_;
  EditPlan plan_;
  Constraints constraints_;
  std::shared_ptr<DeleteFiles> delete_files_;
};

}  // namespace

bool NeedsWholeRow(const Snapshot& table, const WriteRules& rules,
                   const std::vector<size_t>& changed_columns) {
  return !changed_columns.empty() &&
         (rules.records_changes || HasRowConditions(table.definition()) ||
          ChangesPartition(table, changed_columns));
}

Change EditRows(const WriteContext& write, const analyzer::RowChangeQuery& edits) {
  const bool deletes = edits.changed_columns.empty();
  const Predicate& filter = edits.query.scans.at(0).request.filter;
  std::vector<DataFile> whole;
  std::vector<DataFile> partial;
  for (DataFile& file : write.table->PlanFiles(filter)) {
    const bool all_go = deletes && MatchFile(filter, write.table->state(), file) == Match::kAll;
    (all_go ? whole : partial).push_back(std::move(file));
  }
  if (write.rules.records_changes && !partial.empty()) {
    // Once a commit has one change file, readers take all of its changes from such files.
    std::ranges::move(std::exchange(whole, {}), std::back_inserter(partial));
  }
  Edited edited = RowEditor(write, edits).Edit(partial);
  edited.Absorb(RemoveFiles(write.context, write.table, whole));

  Change change{.operation = deletes ? Operation::kDelete : Operation::kUpdate,
                .read = write.table,
                .read_filter = filter};
  change.added = std::move(edited.added);
  change.removed = std::move(edited.removed);
  change.change_files = std::move(edited.change_files);
  (deletes ? change.counts.rows_deleted : change.counts.rows_updated) = edited.matched_rows;
  return change;
}

void RewriteAllFiles(const WriteContext& write, Change& change) {
  change.read_filter = Predicate::Constant(true);
  const EditPlan no_edits;
  const Constraints no_columns(write, {});
  const auto delete_files =
      std::make_shared<DeleteFiles>(write.context, change.read->state().conventions);
  Edited edited = ForEachFile(
      write.context, change.read->PlanFiles(*change.read_filter), [&](const DataFile& file) {
        FileEditor editor(write, no_edits, no_columns, change.read, file, delete_files);
        editor.BeginCopy();
        return editor.Finish();
      });
  change.added = std::move(edited.added);
  change.removed = std::move(edited.removed);
}

void RemoveAllFiles(const Context& context, Change& change) {
  change.read_filter = Predicate::Constant(true);
  change.removed = change.read->PlanFiles(*change.read_filter);
  change.counts.rows_deleted = RemoveFiles(context, change.read, change.removed).matched_rows;
}

}  // namespace sandur::write
