#include "write/edit_rows.h"

#include <ranges>
#include <set>

#include "core/text.h"
#include "table/function_scan.h"
#include "table/listed_rows.h"
#include "table/pruning.h"
#include "table/table_source.h"
#include "write/batches.h"
#include "write/each_file.h"
#include "write/placement.h"
#include "write/rewrite_files.h"
#include "write/tasks/work.h"

namespace sandur::write {
namespace {

void RemoveFiles(const Context& context, const std::vector<DataFile>& files, Change& change) {
  const auto delete_files =
      std::make_shared<DeleteFiles>(context, change.read->state().conventions);
  const auto remove = [&](const DataFile& file) {
    const std::optional<int64_t> recorded = RecordedLiveRows(file);
    return Edited{.removed = file,
                  .rows_deleted = recorded
                                      ? *recorded
                                      : OpenFile(change.read, file, delete_files).CountLiveRows()};
  };
  Absorb({ForEachFile(context, files, remove)}, change);
}

bool MergesOnRead(const WriteRules& rules, Operation operation) {
  if (operation == Operation::kUpdate) return rules.merge_on_read.updates;
  return operation == Operation::kMerge ? rules.merge_on_read.merges : rules.merge_on_read.deletes;
}

class RowEditor {
 public:
  RowEditor(const WriteContext& write, const analyzer::RowChangeQuery& edits, bool merge_on_read)
      : write_(write),
        edits_(edits),
        request_(edits.query.scans.at(0).request),
        job_(write, write.table, edits.changed_columns, merge_on_read) {}

  FileChanges Edit(std::span<const DataFile> files) {
    FileChanges changes =
        edits_.query.row_by_row
            ? ForEachFile(write_.context, files, std::bind_front(&RowEditor::EditAlone, this))
            : Gather(EditFromOneQuery({files.begin(), files.end()}));
    changes.added.append_range(job_.moved_rows.Finish() | std::views::as_rvalue);
    changes.change_files = job_.changes.Finish();
    return changes;
  }

 private:
  // The statement is evaluated on each row group's candidate rows by themselves, a few groups at a
  // time.
  Edited EditAlone(const DataFile& file) {
    FileEditor editor(job_, file);
    const OpenFile& source = editor.source();
    const std::vector<datafile::RowSelection> groups =
        source.FindRows(0, source.parquet().row_groups().size(), request_.filter);
    for (const auto some : groups | std::views::chunk(write_.context.settings->threads())) {
      std::vector<MatchedRows> matched(some.size());
      write_.context.workers->ForEach(
          some.size(), [&](size_t i) { matched[i] = Evaluate(source, *(some.data() + i)); });
      for (const auto& [group, rows] : std::views::zip(some, matched))
        editor.Apply(group.row_group, rows);
    }
    return editor.Finish();
  }

  MatchedRows Evaluate(const OpenFile& source, const datafile::RowSelection& group) const {
    const datafile::RowGroup& extent = source.parquet().row_groups()[group.row_group];
    const ScanPtr rows =
        ScanOf(1, extent.row_count, [&](size_t) { return source.Read(group, request_.columns); });
    EditStream stream(write_.engine.Run(edits_.query, {rows}), edits_.changed_columns.size());
    MatchedRows matched = stream.Take(extent);
    stream.ExpectEnd();
    return matched;
  }

  // A statement with a join or subqueries is evaluated once, and its rows arrive sorted by file.
  std::vector<Edited> EditFromOneQuery(const std::vector<DataFile>& files) {
    std::vector<ScanPtr> scans = {ScanFiles(write_.context, write_.table, files, request_)};
    for (const analyzer::ScanBinding& other : edits_.query.scans | std::views::drop(1))
      scans.push_back(other.source->Plan(other.request));
    std::vector<Edited> results(files.size());
    ForEachEditedFile(*write_.context.workers, write_.engine.Run(edits_.query, std::move(scans)),
                      [&](size_t file, std::unique_ptr<BatchReader> rows) {
                        results.at(file) = EditFrom(files.at(file), std::move(rows));
                      });
    return results;
  }

  Edited EditFrom(const DataFile& file, std::unique_ptr<BatchReader> rows) {
    FileEditor editor(job_, file);
    const datafile::ParquetReader& source = editor.source().parquet();
    EditStream stream(std::move(rows), edits_.changed_columns.size());
    for (size_t group = 0; group < source.row_groups().size(); ++group) {
      const MatchedRows matched = stream.Take(source.row_groups()[group]);
      if (matched.repeated && !edits_.every_match_deletes)
        throw MatchedTwice(source, group, *matched.repeated);
      editor.Apply(group, matched);
    }
    stream.ExpectEnd();
    return editor.Finish();
  }

  Error MatchedTwice(const datafile::ParquetReader& file, size_t group, int64_t row) const {
    const Schema& schema = write_.table->schema();
    const std::vector<Field> keys =
        edits_.key_columns.empty() ? schema.fields : FieldsAt(schema, edits_.key_columns);
    return Error(errc::kMergeCardinalityViolation,
                 Format("several source rows match the row {} of {}",
                        DescribeRow(ReadRows(file, group, keys, {&row, 1}), 0, keys),
                        write_.table_name))
        .Hint("Nothing was written. Leave one source row for each key, or narrow the ON clause.");
  }

  const WriteContext& write_;
  const analyzer::RowChangeQuery& edits_;
  const ScanRequest& request_;
  EditJob job_;
};

// Matches every row of those partitions, and perhaps more.
Predicate AroundPartitions(const TableDefinition& definition,
                           const std::set<Partition, PartitionOrder>& partitions) {
  std::vector<Predicate> tests;
  for (size_t i = 0; i < definition.partitioning.fields.size(); ++i) {
    const PartitionField& field = definition.partitioning.fields[i];
    if (field.transform.kind != Transform::Kind::kIdentity) continue;
    const Field& source = *definition.schema.Find(field.source_id);
    std::vector<Value> values;
    values.reserve(partitions.size());
    for (const Partition& partition : partitions) values.push_back(partition[i]);
    std::vector<Predicate> either;
    if (std::erase_if(values, IsNull) > 0)
      either.push_back(Predicate::Test(Predicate::Op::kIsNull, source));
    if (!values.empty()) either.push_back(Predicate::Test(Predicate::Op::kIn, source, values));
    tests.push_back(Predicate::Or(std::move(either)));
  }
  return Predicate::And(std::move(tests));
}

}  // namespace

FileChanges EditWork::Run(const WriteContext& write, std::span<const Item> files) const {
  return RowEditor(write, edits, merge_on_read).Edit(files);
}

void EditRows(const WriteContext& write, const analyzer::RowChangeQuery& edits, Change& change) {
  const bool deletes = edits.changed_columns.empty() && change.operation != Operation::kMerge;
  const Predicate& filter = edits.query.scans.at(0).request.filter;
  change.read_filter = filter;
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
  // A MERGE has been placed as a whole.
  const bool placed = change.operation == Operation::kMerge || partial.empty();
  const EditWork work{edits, MergesOnRead(write.rules, change.operation)};
  Absorb(RunWork(Placed(write, placed ? "" : EditObstacle(edits.query)), work, partial), change);
  RemoveFiles(write.context, whole, change);
}

void RewriteAllFiles(const WriteContext& write, Change& change) {
  change.read_filter = Predicate::Constant(true);
  RewriteFiles(write, change.read->PlanFiles(*change.read_filter), change);
}

void RemoveAllFiles(const Context& context, Change& change) {
  change.read_filter = Predicate::Constant(true);
  RemoveFiles(context, change.read->PlanFiles(*change.read_filter), change);
}

void RemoveReplacedPartitions(const Context& context, Change& change) {
  const TableDefinition& definition = change.read->definition();
  std::set<Partition, PartitionOrder> partitions;
  for (const DataFile& file : change.added) partitions.insert(file.partition);
  if (partitions.empty()) return;
  change.read_filter = AroundPartitions(definition, partitions);
  std::vector<DataFile> files = change.read->PlanFiles(*change.read_filter);
  std::erase_if(files, [&](const DataFile& file) {
    return file.spec_id != definition.partitioning.id || !partitions.contains(file.partition);
  });
  RemoveFiles(context, files, change);
}

}  // namespace sandur::write
