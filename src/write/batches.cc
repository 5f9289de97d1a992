#include "write/batches.h"

#include <arrow/array.h>
#include <arrow/io/memory.h>
#include <arrow/ipc/api.h>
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
  datafile::RowRanges ranges;
  for (const int64_t row : rows) Extend(ranges, {row, 1});
  const std::unique_ptr<BatchReader> reader = file.Read(row_group, fields, std::move(ranges));
  std::vector<Batch> parts;
  while (Batch batch = reader->Next()) parts.push_back(std::move(batch));
  return Concatenated(parts);
}

std::shared_ptr<arrow::Buffer> AsBytes(const arrow::RecordBatch& batch) {
  return Unwrap(arrow::ipc::SerializeRecordBatch(batch, arrow::ipc::IpcWriteOptions()));
}

Batch FromBytes(std::shared_ptr<arrow::Buffer> bytes, const std::vector<Field>& fields) {
  arrow::io::BufferReader reader(std::move(bytes));
  const arrow::ipc::DictionaryMemo no_dictionaries;
  return Unwrap(arrow::ipc::ReadRecordBatch(ToArrow(fields), &no_dictionaries, {}, &reader));
}

}  // namespace sandur::write
