#include "write/erase_rows.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <ranges>
#include <unordered_map>

#include "table/deletion_vector.h"
#include "table/table_source.h"
#include "write/compact_files.h"
#include "write/each_file.h"
#include "write/placement.h"
#include "write/row_lineage.h"
#include "write/stale_keys.h"
#include "write/tasks/work.h"

namespace sandur::write {
namespace {

std::optional<DataFile> CopyWithout(EditJob& job, const TaintedFile& tainted) {
  FileEditor editor(job, tainted.file);
  editor.BeginFreshCopy();
  if (!tainted.matching) return editor.Finish().added;
  const Positions& matching = *tainted.matching;
  auto next = matching.begin();
  for (size_t i = 0; const datafile::RowGroup& group : editor.source().parquet().row_groups()) {
    MatchedRows rows;
    for (; next != matching.end() && std::cmp_less(*next, group.first_row + group.row_count);
         ++next)
      rows.deleted.push_back(static_cast<int64_t>(*next) - group.first_row);
    editor.Apply(i++, rows);
  }
  return editor.Finish().added;
}

using Verdict = InspectWork::Verdict;

void FindMatches(const WriteContext& write, const analyzer::Query& query,
                 std::span<const InspectWork::Item> files, std::vector<Verdict>& verdicts) {
  std::vector<DataFile> scanned;
  std::vector<Verdict*> of_scanned;
  for (const auto [item, verdict] : std::views::zip(files, verdicts)) {
    if (!item.reads_rows) continue;
    scanned.push_back(item.file);
    of_scanned.push_back(&verdict);
  }
  if (scanned.empty()) return;
  std::vector<ScanPtr> scans = {
      ScanFiles(write.context, write.table, std::move(scanned), query.scans[0].request)};
  for (const analyzer::ScanBinding& other : query.scans | std::views::drop(1))
    scans.push_back(other.source->Plan(other.request));
  const std::unique_ptr<BatchReader> matches = write.engine.Run(query, std::move(scans));
  while (const Batch batch = matches->Next()) {
    const auto* positions =
        batch->column_data(analyzer::RowChangeQuery::kPositionColumn)->GetValues<int64_t>(1);
    const auto* numbers = batch->column_data().back()->GetValues<int32_t>(1);
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      Verdict& verdict = *of_scanned.at(numbers[row]);
      if (!verdict.matching) verdict.matching = std::make_shared<Positions>();
      verdict.matching->add(static_cast<uint64_t>(positions[row]));
    }
  }
}

}  // namespace

std::vector<Verdict> InspectWork::Run(const WriteContext& write,
                                      std::span<const Item> files) const {
  const Snapshot& table = *write.table;
  std::vector<Verdict> verdicts(files.size());
  FindMatches(write, rows.query, files, verdicts);

  const StaleKeys stale_keys(table.schema(), rows.query.scans.at(0).request.filter);
  std::vector<Field> stored_fields = LayoutOf(write).fields;
  stored_fields.append_range(LineageFields(write.rules));
  const auto holds_more_than_rows = [&, anywhere = stale_keys.HasText()](
                                        const Item& item, const datafile::ParquetReader& reader) {
    return StoresOtherColumns(reader, stored_fields) || HasDroppedPartition(table, item.file) ||
           ((anywhere || item.is_candidate) && stale_keys.AnyIn(item.file, reader));
  };
  const auto delete_files = std::make_shared<DeleteFiles>(write.context, table.state().conventions);
  write.context.workers->ForEach(files.size(), [&](size_t i) {
    write.context.cancellation->Check();
    const DataFile& file = files[i].file;
    Verdict& verdict = verdicts[i];
    verdict.is_tainted = verdict.matching || !file.deletes.empty();
    if (!file.deletes.empty()) {
      const OpenFile open(write.table, file, delete_files);
      verdict.hidden_rows = open.parquet().row_count() - open.CountLiveRows();
    } else if (!verdict.matching && files[i].reads_footer) {
      const OpenFile open(write.table, file, delete_files);
      verdict.is_tainted = holds_more_than_rows(files[i], open.parquet());
    }
  });
  return verdicts;
}

Finding RowEraser::Find(const WriteContext& write, const analyzer::RowChangeQuery& rows) {
  const Snapshot& table = *write.table;
  if (table.schema().fields != schema_.fields) {
    trusted_.clear();
    inspected_.clear();
  }
  schema_ = table.schema();
  std::unordered_map<std::string, StatsByField> candidates;
  for (DataFile& file : table.PlanFiles(rows.query.scans.at(0).request.filter))
    candidates[file.path] = std::move(file.stats);

  Finding finding;
  const auto clear = [&](std::string path) {
    trusted_.insert(path);
    inspected_.insert(path);
    finding.clean.push_back(std::move(path));
  };
  std::vector<InspectWork::Item> suspects;
  for (DataFile& file : table.PlanFiles({})) {
    const auto candidate = candidates.find(file.path);
    const bool is_candidate = candidate != candidates.end();
    const bool reads_rows = is_candidate && !trusted_.contains(file.path);
    const bool reads_footer = !inspected_.contains(file.path);
    if (reads_rows) file.stats = candidate->second;
    if (reads_rows || reads_footer || !file.deletes.empty()) {
      suspects.push_back({std::move(file), is_candidate, reads_rows, reads_footer});
    } else {
      clear(std::move(file.path));
    }
  }

  const auto verdicts =
      RunWork(Placed(write, EditObstacle(rows.query)), InspectWork{rows}, suspects);
  for (const auto [suspect, verdict] : std::views::zip(suspects, verdicts | std::views::join)) {
    // Going on would erase more rows with every look.
    if (verdict.matching && !suspect.reads_footer) {
      throw Error(errc::kInvalidQuery, "the condition matches rows that it did not match before")
          .Hint("Use a condition that depends on nothing that changes while the statement runs.");
    }
    if (!verdict.is_tainted) {
      clear(std::move(suspect.file.path));
      continue;
    }
    if (verdict.matching)
      finding.matching_rows += static_cast<int64_t>(verdict.matching->cardinality());
    finding.hidden_rows += verdict.hidden_rows;
    finding.tainted.push_back({std::move(suspect.file), verdict.matching, verdict.hidden_rows});
  }
  return finding;
}

FileChanges EraseWork::Run(const WriteContext& write, std::span<const Item> files) {
  EditJob job(write, write.table, {}, /*merge_on_read=*/false);
  const auto copy = [&](const TaintedFile& entry) { return Edited{CopyWithout(job, entry)}; };
  return ForEachFile(write.context, files, copy, &TaintedFile::file);
}

void RowEraser::Rewrite(const WriteContext& write, const Finding& finding, Change& change) {
  WriteContext unrecorded = write;
  unrecorded.rules.records_changes = false;
  Absorb(RunWork(unrecorded, EraseWork{}, finding.tainted), change);
  for (const TaintedFile& entry : finding.tainted) change.removed.push_back(entry.file);
  LeaveDroppedPartitions(unrecorded, change.added);
  for (const DataFile& copy : change.added) inspected_.insert(copy.path);
  change.counts.rows_deleted = finding.matching_rows;
}

}  // namespace sandur::write
