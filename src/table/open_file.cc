#include "table/open_file.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <numeric>

#include "datafile/arrow_bridge.h"
#include "table/function_scan.h"

namespace sandur {
namespace {

// Iceberg reserves these ids for the same two columns.
const std::vector<Field>& AddressFields() {
  static const std::vector<Field> kFields = {
      {.name = "_file",
       .type = Type::Of(TypeKind::kString),
       .nullable = false,
       .id = INT32_MAX - 1},
      {.name = "_pos", .type = Type::Of(TypeKind::kLong), .nullable = false, .id = INT32_MAX - 2}};
  return kFields;
}

FileConstants ConstantsOf(const TableState& table, const DataFile& file) {
  FileConstants constants;
  const auto spec = table.specs.find(file.spec_id);
  for (size_t i = 0; spec != table.specs.end() && i < file.partition.size(); ++i) {
    const PartitionField& field = spec->second.fields.at(i);
    if (field.transform.kind == Transform::Kind::kIdentity)
      constants[field.source_id] = file.partition[i];
  }
  return constants;
}

std::shared_ptr<arrow::Array> Counting(int64_t first, int64_t count) {
  std::vector<int64_t> values(count);
  std::iota(values.begin(), values.end(), first);
  return std::make_shared<arrow::Int64Array>(count, arrow::Buffer::FromVector(std::move(values)));
}

// `batch` starts at row `first` of the row group to which `hidden` belongs.
Batch WithoutHidden(const Batch& batch, int64_t first, const std::vector<int64_t>& hidden) {
  auto next = std::ranges::lower_bound(hidden, first);
  if (next == hidden.end() || *next >= first + batch->num_rows()) return batch;
  std::vector<int64_t> kept;
  for (int64_t row = 0; row < batch->num_rows(); ++row) {
    if (next != hidden.end() && *next == first + row) {
      ++next;
    } else {
      kept.push_back(row);
    }
  }
  return batch->num_columns() == 0 ? batch->Slice(0, std::ssize(kept)) : TakeRows(batch, kept);
}

}  // namespace

Schema WithRowAddress(Schema schema) {
  for (Field field : AddressFields()) {
    // As in Spark, a real column keeps its name and the hidden one gives way.
    while (IndexOfName(schema.fields, field.name)) field.name.insert(0, "_");
    schema.fields.push_back(std::move(field));
  }
  return schema;
}

std::optional<int64_t> RecordedLiveRows(const DataFile& file) {
  if (!file.row_count || file.deletes.size() > 1) return std::nullopt;
  if (file.deletes.empty()) return file.row_count;
  const DeleteSource& only = file.deletes.front();
  const bool is_vector =
      only.kind == DeleteSource::Kind::kVector || only.kind == DeleteSource::Kind::kInlineVector;
  if (!is_vector || !only.cardinality) return std::nullopt;
  return *file.row_count - *only.cardinality;
}

OpenFile::OpenFile(SnapshotPtr snapshot, const DataFile& file,
                   const std::shared_ptr<DeleteFiles>& delete_files)
    : snapshot_(std::move(snapshot)),
      path_(file.path),
      parquet_(delete_files->context(), file.path, snapshot_->state().conventions,
               ConstantsOf(snapshot_->state(), file)),
      hidden_(file, delete_files) {}

bool OpenFile::MayMatch(size_t row_group, const Predicate& filter) const {
  return parquet_.MatchRowGroup(row_group, snapshot_->schema(), filter) != Match::kNone;
}

int64_t OpenFile::CountLiveRows() const {
  int64_t count = parquet_.row_count();
  for (size_t group = 0; group < parquet_.row_groups().size(); ++group)
    count -= std::ssize(Hidden(group));
  return count;
}

std::unique_ptr<BatchReader> OpenFile::Read(size_t row_group,
                                            const std::vector<size_t>& columns) const {
  const std::vector<Field>& table_fields = snapshot_->schema().fields;
  const size_t width = table_fields.size();
  std::vector<Field> stored;
  std::vector<Field> wanted;
  for (const size_t column : columns) {
    if (column < width) stored.push_back(table_fields[column]);
    wanted.push_back(column < width ? table_fields[column] : AddressFields().at(column - width));
  }
  return ReaderOf([rows = parquet_.Read(row_group, stored), hidden = Hidden(row_group), columns,
                   width, schema = ToArrow(wanted), path = path_,
                   group_start = parquet_.row_groups()[row_group].first_row,
                   first = int64_t{0}]() mutable -> Batch {
    const Batch batch = rows->Next();
    if (!batch) return nullptr;
    const int64_t count = batch->num_rows();
    arrow::ArrayVector arrays;
    int next_stored = 0;
    for (const size_t column : columns) {
      arrays.push_back(column < width    ? batch->column(next_stored++)
                       : column == width ? Repeat(path, Type::Of(TypeKind::kString), count)
                                         : Counting(group_start + first, count));
    }
    return WithoutHidden(arrow::RecordBatch::Make(schema, count, std::move(arrays)),
                         std::exchange(first, first + count), hidden);
  });
}

}  // namespace sandur
