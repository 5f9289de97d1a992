#include "write/insert_rows.h"

#include <ranges>

#include "core/text.h"
#include "table/function_scan.h"
#include "write/constraints.h"
#include "write/identity_columns.h"
#include "write/placement.h"
#include "write/side_files.h"
#include "write/sort_rows.h"
#include "write/tasks/executor.h"
#include "write/tasks/work.h"

namespace sandur::write {
namespace {

// A smaller share is not worth a file of its own.
constexpr int64_t kFewestRowsPerTask = 200'000;

size_t CountTasks(const Scan& scan, int threads) {
  const int64_t worthwhile = scan.EstimatedRows().value_or(INT64_MAX) / kFewestRowsPerTask;
  return std::max<int64_t>(
      1, std::min<int64_t>({worthwhile, threads, static_cast<int64_t>(scan.split_count())}));
}

Inserted InsertHere(const WriteContext& write, const analyzer::Query& query,
                    const InsertOptions& options) {
  const TableDefinition& definition = write.table->definition();
  Constraints constraints(write, AllColumns(definition.schema));
  if (!options.condition_sql.empty()) {
    constraints.Require(Format("the REPLACE WHERE condition ({})", options.condition_sql),
                        options.condition_sql);
  }
  ChangeRecorder changes(write);
  IdentityColumns identities(definition.schema);
  const bool sorted = WantsSortedRows(definition);

  ScanPtr source;
  if (query.row_by_row && !sorted) source = query.scans.at(0).source->Plan(query.scans[0].request);
  const size_t tasks = source ? CountTasks(*source, write.context.settings->threads()) : 1;
  const auto share_of = [&](size_t task) {
    if (!source) return write.engine.Run(query);
    const size_t splits = source->split_count();
    return write.engine.Run(
        query, {SliceScan(source, task * splits / tasks, (task + 1) * splits / tasks)});
  };

  std::atomic<bool> failed = false;
  std::vector<std::vector<DataFile>> files(tasks);
  write.context.workers->ForEach(tasks, [&](size_t task) {
    try {
      std::unique_ptr<BatchReader> rows = ReaderOf([&, given = share_of(task)]() -> Batch {
        const Batch batch = given->Next();
        return batch ? constraints.Enforce(identities.Fill(batch)) : nullptr;
      });
      if (sorted) rows = SortRows(write, std::move(rows));
      RowWriter writer(write, sorted ? RowWriter::Kind::kSortedData : RowWriter::Kind::kData);
      while (const Batch batch = rows->Next()) {
        if (failed) return;  // Another task's error is about to be reported.
        writer.Write(batch);
        if (options.records_changes) changes.Record(batch, "insert");
      }
      files[task] = writer.Finish();
    } catch (...) {
      failed = true;
      throw;
    }
  });

  Inserted inserted{.change_files = changes.Finish(), .definition = identities.Advance(definition)};
  inserted.files.append_range(files | std::views::join | std::views::as_rvalue);
  return inserted;
}

// Empty if the rows must be written here.
std::optional<Inserted> InsertOnExecutor(const WriteContext& write, const analyzer::Query& query,
                                         const InsertOptions& options) {
  const auto has_files = [](const auto& scan) { return IsDivisible(*scan.source); };
  if (!Executor::Of(write.context) || std::ranges::none_of(query.scans, has_files)) return {};
  std::string obstacle = InsertObstacle(query);
  if (obstacle.empty()) obstacle = InsertObstacle(write.table->schema());
  if (!Executor::Of(Placed(write, obstacle).context)) return {};
  const auto& [source, request] = query.scans.front();
  const SourceFiles files = DivideForTasks(write.context, *source, request.filter).value();
  // With no task, nothing would find out that a constraint cannot be evaluated.
  if (files.parts.empty()) return {};
  Change change;
  Absorb(RunWork(write, InsertWork{query, options, files.origin}, files.parts), change);
  return Inserted{.files = std::move(change.added), .change_files = std::move(change.change_files)};
}

}  // namespace

FileChanges InsertWork::Run(const WriteContext& write, std::span<const Item> parts) const {
  analyzer::Query share = rows;
  share.scans.at(0).source = OpenParts(write.context, origin, parts);
  Inserted inserted = InsertHere(write, share, options);
  return {.added = std::move(inserted.files), .change_files = std::move(inserted.change_files)};
}

Inserted InsertRows(const WriteContext& write, const analyzer::Query& query,
                    const InsertOptions& options) {
  std::optional<Inserted> inserted = InsertOnExecutor(write, query, options);
  if (!inserted) inserted = InsertHere(write, query, options);
  for (const DataFile& file : inserted->files) inserted->row_count += file.row_count.value_or(0);
  return *std::move(inserted);
}

}  // namespace sandur::write
