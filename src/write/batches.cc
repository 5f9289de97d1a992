#include "write/batches.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "datafile/arrow_bridge.h"

namespace sandur::write {

Batch Concatenated(const std::vector<Batch>& batches) {
  return batches.size() == 1 ? batches.front() : Unwrap(arrow::ConcatenateRecordBatches(batches));
}

Batch SideBySide(const Batch& left, const Batch& right) {
  Batch both = left;
  for (int i = 0; i < right->num_columns(); ++i) {
    both =
        Unwrap(both->AddColumn(both->num_columns(), right->schema()->field(i), right->column(i)));
  }
  return both;
}

Batch ReadRows(const datafile::ParquetReader& file, size_t row_group,
               const std::vector<Field>& fields, std::span<const int64_t> rows) {
  if (fields.empty())
    return arrow::RecordBatch::Make(ToArrow(fields), std::ssize(rows), arrow::ArrayVector());
  const std::unique_ptr<BatchReader> reader = file.Read(row_group, fields);
  std::vector<Batch> parts;
  int64_t first = 0;
  while (const Batch batch = rows.empty() ? nullptr : reader->Next()) {
    std::vector<int64_t> wanted;
    for (; !rows.empty() && rows.front() < first + batch->num_rows(); rows = rows.subspan(1))
      wanted.push_back(rows.front() - first);
    if (!wanted.empty()) parts.push_back(TakeRows(batch, wanted));
    first += batch->num_rows();
  }
  return Concatenated(parts);
}

}  // namespace sandur::write
