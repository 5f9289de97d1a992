#include "write/row_lineage.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include <algorithm>
#include <ranges>

#include "datafile/arrow_bridge.h"
#include "write/batches.h"

namespace sandur::write {
namespace {

std::vector<Batch> ReadAll(const datafile::ParquetReader& source, size_t row_group,
                           const std::vector<Field>& fields) {
  std::vector<Batch> batches;
  const std::unique_ptr<BatchReader> reader = source.Read(row_group, fields);
  while (Batch batch = reader->Next()) batches.push_back(std::move(batch));
  return batches;
}

}  // namespace

std::vector<Field> LineageFields(const WriteRules& rules) {
  if (!rules.preserves_row_ids || !rules.lineage) return {};
  return {rules.lineage->row_id, rules.lineage->row_version};
}

Batch ReadLineage(const datafile::ParquetReader& source, const DataFile& file, size_t row_group,
                  const std::vector<Field>& lineage_fields, const std::vector<int64_t>& changed) {
  const int64_t first_row = source.row_groups()[row_group].first_row;
  std::vector<Value> ids;
  std::vector<Value> versions;
  for (const Batch& stored : ReadAll(source, row_group, lineage_fields)) {
    const arrow::ArrayVector& columns = stored->columns();
    for (int64_t row = 0; row < stored->num_rows(); ++row) {
      Value id = ValueAt(*columns[0], row);
      Value version = ValueAt(*columns[1], row);
      // A file from before the table tracked rows has nothing to pass on.
      if (IsNull(id) && file.first_row_id) id = *file.first_row_id + first_row + std::ssize(ids);
      if (IsNull(version) && file.first_row_id && file.row_version) version = *file.row_version;
      ids.push_back(std::move(id));
      versions.push_back(std::move(version));
    }
  }
  for (const int64_t row : changed) versions.at(row) = {};
  const Type type = Type::Of(TypeKind::kLong);
  return arrow::RecordBatch::Make(ToArrow(lineage_fields), std::ssize(ids),
                                  {ArrayOf(ids, type), ArrayOf(versions, type)});
}

datafile::RowEdits WithLineage(datafile::RowEdits edits, const std::vector<Field>& edited_fields,
                               const datafile::ParquetReader& source, size_t row_group,
                               const std::vector<Field>& lineage_fields, const Batch& lineage) {
  const int64_t row_count = lineage->num_rows();
  std::vector<int64_t> staying;
  std::ranges::set_difference(std::views::iota(int64_t{0}, row_count), edits.deleted,
                              std::back_inserter(staying));
  if (staying.empty()) return edits;

  Batch values = TakeRows(lineage, staying);
  if (!edits.updated.empty()) {
    // Every row is now an update, so the rows that the statement left get their old values back.
    std::vector<Batch> old_then_new = ReadAll(source, row_group, edited_fields);
    old_then_new.push_back(edits.values);
    std::vector<int64_t> picks = staying;
    int64_t used = 0;
    for (int64_t& pick : picks) {
      if (used < std::ssize(edits.updated) && edits.updated[used] == pick)
        pick = row_count + used++;
    }
    values = SideBySide(TakeRows(Concatenated(old_then_new), picks), values);
  }
  for (const Field& field : lineage_fields) edits.columns.push_back(field.id);
  edits.updated = std::move(staying);
  edits.values = std::move(values);
  return edits;
}

}  // namespace sandur::write
