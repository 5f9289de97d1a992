#include "write/row_writer.h"

#include <arrow/record_batch.h>
#include <arrow/util/byte_size.h>

#include <algorithm>

#include "datafile/arrow_bridge.h"

namespace sandur::write {
namespace {

constexpr size_t kMostOpenFiles = 16;
constexpr int64_t kMostWaitingBytes = int64_t{192} << 20;
// What Arrow spends on describing one column of a slice.
constexpr int64_t kSliceColumnBytes = 256;
constexpr int64_t kFewestRowsPerStep = 100;

}  // namespace

datafile::FileLayout LayoutOf(const WriteContext& write) {
  const TableState& table = write.table->state();
  datafile::FileLayout layout{.fields = table.definition.schema.fields,
                              .conventions = table.conventions,
                              .options = write.rules.parquet};
  if (!table.conventions.stores_partition_columns) {
    std::erase_if(layout.fields, [&](const Field& field) {
      return std::ranges::contains(table.definition.partitioning.fields, field.id,
                                   &PartitionField::source_id);
    });
  }
  return layout;
}

DataFile AsDataFile(WrittenFile written, int32_t spec_id, Partition partition) {
  return {.path = std::move(written.path),
          .size_bytes = written.size_bytes,
          .row_count = written.row_count,
          .spec_id = spec_id,
          .partition = std::move(partition),
          .stats = std::move(written.stats),
          .split_offsets = std::move(written.split_offsets)};
}

std::vector<Value> TransformColumn(const Batch& batch, const Schema& schema, FieldId source,
                                   const Transform& transform) {
  std::vector<Value> values(batch->num_rows());
  if (transform.kind == Transform::Kind::kVoid) return values;
  const auto column = batch->column(static_cast<int>(ColumnHolding(schema, source)));
  const FieldChain chain = schema.ChainOf(source);
  const std::shared_ptr<arrow::Array> leaf = Descend(column, chain);
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    values[row] = transform.Apply(ValueAt(*leaf, row), chain.back()->type);
  }
  return values;
}

RowWriter::RowWriter(const WriteContext& write, Kind kind, const std::vector<Field>& extra_fields)
    : write_(write), kind_(kind), layout_(LayoutOf(write)) {
  const std::vector<Field>& fields = write.table->schema().fields;
  for (size_t i = 0; i < fields.size() && stored_columns_.size() < layout_.fields.size(); ++i) {
    if (fields[i].id == layout_.fields[stored_columns_.size()].id)
      stored_columns_.push_back(static_cast<int>(i));
  }
  for (size_t i = 0; i < extra_fields.size(); ++i) {
    stored_columns_.push_back(static_cast<int>(fields.size() + i));
    layout_.fields.push_back(extra_fields[i]);
  }
}

void RowWriter::Write(const Batch& batch) {
  if (batch->num_rows() == 0) return;
  write_.context.cancellation->Check();
  const int64_t bytes =
      arrow::util::ReferencedBufferSize(*batch).ValueOr(arrow::util::TotalBufferSize(*batch));
  // The size is looked at often enough to stop near the target.
  rows_per_step_ = std::max(kFewestRowsPerStep,
                            write_.rules.written_file_bytes / 4 / (bytes / batch->num_rows() + 1));
  if (write_.table->definition().partitioning.fields.empty()) {
    Append({}, outputs_[{}], Unwrap(batch->SelectColumns(stored_columns_)));
    return;
  }
  const Partition last = Distribute(batch);
  waiting_bytes_ += bytes;
  const Settings& settings = *write_.context.settings;
  if (kind_ == Kind::kSortedData) {
    Flush(
        [&](const Partition& partition) { return &outputs_.at(partition) == &outputs_.at(last); });
  } else if (waiting_bytes_ >
             std::min(kMostWaitingBytes, settings.memory_bytes() / 4 / settings.threads())) {
    size_t open = 0;
    Flush([&](const Partition&) { return ++open <= kMostOpenFiles; });
  }
}

Partition RowWriter::Distribute(const Batch& batch) {
  const TableDefinition& definition = write_.table->definition();
  std::vector<std::vector<Value>> keys;
  keys.reserve(definition.partitioning.fields.size());
  for (const PartitionField& field : definition.partitioning.fields) {
    keys.push_back(TransformColumn(batch, definition.schema, field.source_id, field.transform));
  }
  std::map<Partition, std::vector<int64_t>, PartitionOrder> rows_by_partition;
  Partition partition(keys.size());
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    for (size_t i = 0; i < keys.size(); ++i) partition[i] = std::move(keys[i][row]);
    rows_by_partition[partition].push_back(row);
  }

  Batch grouped = Unwrap(batch->SelectColumns(stored_columns_));
  if (rows_by_partition.size() > 1) {
    std::vector<int64_t> order;
    for (const auto& [key, rows] : rows_by_partition)
      order.insert(order.end(), rows.begin(), rows.end());
    grouped = TakeRows(grouped, order);
  }
  int64_t offset = 0;
  for (const auto& [key, rows] : rows_by_partition) {
    outputs_[key].waiting.push_back(grouped->Slice(offset, std::ssize(rows)));
    offset += std::ssize(rows);
    waiting_bytes_ += kSliceColumnBytes * grouped->num_columns();
  }
  return partition;
}

void RowWriter::Flush(const std::function<bool(const Partition&)>& stays_open) {
  struct Job {
    const Partition* partition;
    Output* output;
    bool close;
  };
  std::vector<Job> jobs;
  jobs.reserve(outputs_.size());
  for (auto& [partition, output] : outputs_)
    jobs.push_back({&partition, &output, !stays_open(partition)});
  write_.context.workers->ForEach(jobs.size(), [&](size_t i) {
    write_.context.cancellation->Check();
    const Job& job = jobs[i];
    for (const Batch& rows : std::exchange(job.output->waiting, {}))
      Append(*job.partition, *job.output, rows);
    if (job.close) Close(*job.partition, *job.output);
    // A few held rows would keep alive the whole batches that they are slices of.
    if (job.output->file && kind_ != Kind::kSortedData) job.output->file->EndRowGroup();
  });
  std::erase_if(outputs_, [](const auto& entry) { return !entry.second.file; });
  waiting_bytes_ = 0;
}

void RowWriter::Append(const Partition& partition, Output& output, const Batch& rows) {
  for (int64_t offset = 0; offset < rows->num_rows(); offset += rows_per_step_) {
    if (!output.file) {
      const Snapshot& table = *write_.table;
      std::string path = kind_ == Kind::kChanges
                             ? table.NewChangePath(partition)
                             : table.NewDataPath(partition, table.definition().partitioning.id);
      output.file = std::make_unique<datafile::ParquetWriter>(
          write_.context, write_.staged.Add(std::move(path)), layout_);
    }
    output.file->Write(rows->Slice(offset, rows_per_step_));
    if (output.file->EstimatedBytes() >= write_.rules.written_file_bytes) Close(partition, output);
  }
}

void RowWriter::Close(const Partition& partition, Output& output) {
  if (!output.file) return;
  DataFile file =
      AsDataFile(output.file->Finish(), write_.table->definition().partitioning.id, partition);
  file.sorted = kind_ == Kind::kSortedData && !write_.table->definition().sort_order.empty();
  output.file.reset();
  const std::scoped_lock lock(files_mutex_);
  files_.push_back(std::move(file));
}

std::vector<DataFile> RowWriter::Finish() {
  Flush([](const Partition&) { return false; });
  std::ranges::stable_sort(files_, PartitionOrder(), &DataFile::partition);
  return std::move(files_);
}

}  // namespace sandur::write
