#include "write/broadcast.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include "datafile/arrow_bridge.h"
#include "table/deletion_vector.h"
#include "table/table_source.h"
#include "write/tasks/executor.h"
#include "write/tasks/work.h"

namespace sandur::write {
namespace {

RowSourcePtr Without(const BroadcastRows& source, const Positions& numbers) {
  std::vector<Batch> kept;
  for (uint64_t next = 0; const Batch& batch : source.batches()) {
    std::vector<int64_t> rows;
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (!numbers.contains(next++)) rows.push_back(row);
    }
    if (!rows.empty()) kept.push_back(TakeRows(batch, rows));
  }
  return MemorySource(source.schema().fields, std::move(kept));
}

}  // namespace

bool IsBroadcast(const analyzer::ScanBinding& scan) {
  return dynamic_cast<const BroadcastRows*>(scan.source.get()) != nullptr;
}

int64_t MostBroadcastBytes(const Settings& settings) {
  return GetBytes(settings.values(), "sandur.task.broadcast.bytes").value_or(int64_t{128} << 20);
}

RowSourcePtr BroadcastIfSmall(const Context& context, RowSourcePtr source) {
  if (!Executor::Of(context)) return source;
  const Field number{.name = "", .type = Type::Of(TypeKind::kLong)};
  const ScanPtr scan = source->Plan({AllColumns(source->schema())});
  int64_t room = MostBroadcastBytes(*context.settings);
  int64_t next = 0;
  std::vector<Batch> batches;
  for (size_t split = 0; split < scan->split_count(); ++split) {
    for (const auto rows = scan->Open(split); const Batch batch = rows->Next();) {
      room -= Unwrap(arrow::util::ReferencedBufferSize(*batch));
      if (room < 0) return source;
      std::vector<Value> numbers(batch->num_rows());
      for (Value& value : numbers) value = next++;
      batches.push_back(Unwrap(
          batch->AddColumn(batch->num_columns(), number.name, ArrayOf(numbers, number.type))));
    }
  }
  std::vector<Field> fields = source->schema().fields;
  fields.push_back(number);
  return std::make_shared<BroadcastRows>(std::move(fields), std::move(batches));
}

std::shared_ptr<Positions> MatchWork::Run(const WriteContext& write,
                                          std::span<const Item> files) const {
  std::vector<ScanPtr> scans;
  for (const analyzer::ScanBinding& scan : matches.scans) {
    scans.push_back(IsBroadcast(scan) ? scan.source->Plan(scan.request)
                                      : ScanFiles(write.context, write.table,
                                                  {files.begin(), files.end()}, scan.request));
  }
  auto found = std::make_shared<Positions>();
  for (const auto rows = write.engine.Run(matches, std::move(scans));
       const Batch batch = rows->Next();) {
    found->addMany(batch->num_rows(), batch->column_data(0)->GetValues<uint64_t>(1));
  }
  return found;
}

analyzer::Query RowsToInsert(const WriteContext& write, const analyzer::MergeQueries& queries) {
  analyzer::Query inserts = queries.inserts.value();
  if (!queries.matches || !Executor::Of(write.context)) return inserts;
  const auto target = std::ranges::find_if_not(queries.matches->scans, IsBroadcast);
  Positions matched;
  for (const auto& found :
       RunWork(write, MatchWork{*queries.matches}, write.table->PlanFiles(target->request.filter)))
    matched |= *found;
  for (analyzer::ScanBinding& scan : inserts.scans) {
    scan.source = IsBroadcast(scan)
                      ? Without(dynamic_cast<const BroadcastRows&>(*scan.source), matched)
                      : MemorySource(scan.source->schema().fields, {});
  }
  return inserts;
}

}  // namespace sandur::write
