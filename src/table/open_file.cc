#include "table/open_file.h"

#include <arrow/array.h>
#include <arrow/buffer.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <numeric>

#include "datafile/arrow_bridge.h"
#include "table/char_padding.h"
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

// Counts through some ranges of rows.
class RowCounter {
 public:
  explicit RowCounter(datafile::RowRanges ranges) : ranges_(std::move(ranges)) {}

  // The next `count` of them, from `origin`.
  std::vector<int64_t> Next(int64_t count, int64_t origin) {
    std::vector<int64_t> rows(count);
    for (auto out = rows.begin(); out != rows.end();) {
      datafile::RowRange& range = ranges_.at(next_);
      const int64_t taken = std::min(range.count, rows.end() - out);
      std::iota(out, out + taken, origin + range.first);
      out += taken;
      range = {range.first + taken, range.count - taken};
      if (range.count == 0) ++next_;
    }
    return rows;
  }

 private:
  datafile::RowRanges ranges_;
  size_t next_ = 0;
};

datafile::RowRanges Without(const datafile::RowRanges& ranges, const std::vector<int64_t>& hidden) {
  datafile::RowRanges live;
  auto next = hidden.begin();
  for (const datafile::RowRange& range : ranges) {
    int64_t first = range.first;
    for (next = std::lower_bound(next, hidden.end(), first);
         next != hidden.end() && *next < range.end(); ++next) {
      if (*next > first) live.push_back({first, *next - first});
      first = *next + 1;
    }
    Extend(live, {first, range.end() - first});
  }
  return live;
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

std::vector<datafile::RowSelection> OpenFile::FindRows(size_t first, size_t end,
                                                       const Predicate& filter) const {
  return parquet_.FindRows(first, end, snapshot_->schema(), filter);
}

int64_t OpenFile::CountLiveRows() const {
  int64_t count = parquet_.row_count();
  for (size_t group = 0; group < parquet_.row_groups().size(); ++group)
    count -= std::ssize(Hidden(group));
  return count;
}

std::unique_ptr<BatchReader> OpenFile::Read(size_t row_group,
                                            const std::vector<size_t>& columns) const {
  return ReadStored({row_group, {{0, parquet_.row_groups().at(row_group).row_count}}}, columns, {});
}

std::unique_ptr<BatchReader> OpenFile::Read(const datafile::RowSelection& selection,
                                            const std::vector<size_t>& columns,
                                            const Predicate& filter) const {
  std::unique_ptr<BatchReader> rows = ReadStored(selection, columns, filter);
  const std::vector<Field>& fields = snapshot_->schema().fields;
  const auto is_char = [&](size_t column) {
    return column < fields.size() && IsChar(fields[column]);
  };
  if (std::ranges::none_of(columns, is_char)) return rows;
  std::vector<Field> chars;
  chars.reserve(columns.size());
  for (const size_t column : columns) chars.push_back(is_char(column) ? fields[column] : Field{});
  return ReaderOf([rows = std::move(rows), chars] { return WithCharsPadded(rows->Next(), chars); });
}

std::unique_ptr<BatchReader> OpenFile::ReadStored(const datafile::RowSelection& selection,
                                                  const std::vector<size_t>& columns,
                                                  const Predicate& filter) const {
  const size_t row_group = selection.row_group;
  const std::vector<Field>& table_fields = snapshot_->schema().fields;
  const size_t width = table_fields.size();
  std::vector<Field> stored;
  std::vector<Field> wanted;
  for (const size_t column : columns) {
    if (column < width) stored.push_back(table_fields[column]);
    wanted.push_back(column < width ? table_fields[column] : AddressFields().at(column - width));
  }
  const datafile::RowRanges live = Without(selection.rows, Hidden(row_group));
  // Rows can be counted only if none is left out.
  const bool counts = std::ranges::contains(columns, width + 1);
  return ReaderOf([rows = parquet_.Read(row_group, stored, live, counts ? Predicate() : filter),
                   counter = RowCounter(live), counts, columns, width, schema = ToArrow(wanted),
                   path = path_,
                   origin = parquet_.row_groups()[row_group].first_row]() mutable -> Batch {
    const Batch batch = rows->Next();
    if (!batch) return nullptr;
    const int64_t count = batch->num_rows();
    const std::vector<int64_t> positions = counter.Next(counts ? count : 0, origin);
    arrow::ArrayVector arrays;
    int next_stored = 0;
    for (const size_t column : columns) {
      arrays.push_back(column < width    ? batch->column(next_stored++)
                       : column == width ? Repeat(path, Type::Of(TypeKind::kString), count)
                                         : std::make_shared<arrow::Int64Array>(
                                               count, arrow::Buffer::FromVector(positions)));
    }
    return arrow::RecordBatch::Make(schema, count, std::move(arrays));
  });
}

}  // namespace sandur
