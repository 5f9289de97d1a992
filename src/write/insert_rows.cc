#include "write/insert_rows.h"

#include <ranges>

#include "core/text.h"
#include "table/function_scan.h"
#include "write/constraints.h"
#include "write/identity_columns.h"
#include "write/side_files.h"
#include "write/sort_rows.h"

namespace sandur::write {
namespace {

// A smaller share is not worth a file of its own.
constexpr int64_t kFewestRowsPerTask = 200'000;

size_t CountTasks(const Scan& scan, int threads) {
  const int64_t worthwhile = scan.EstimatedRows().value_or(INT64_MAX) / kFewestRowsPerTask;
  return std::max<int64_t>(
      1, std::min<int64_t>({worthwhile, threads, static_cast<int64_t>(scan.split_count())}));
}

}  // namespace

Inserted InsertRows(const WriteContext& write, const analyzer::Query& query,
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
  for (DataFile& file : files | std::views::join) {
    inserted.row_count += file.row_count.value_or(0);
    inserted.files.push_back(std::move(file));
  }
  return inserted;
}

}  // namespace sandur::write
