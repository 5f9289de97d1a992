#include "table/deletes.h"

#include <arrow/array.h>
#include <arrow/record_batch.h>

#include "core/text.h"
#include "datafile/arrow_bridge.h"
#include "io/store_path.h"
#include "sandur/error.h"
#include "table/position_deletes.h"
#include "table/row_keys.h"

namespace sandur {
namespace {

void ForEachBatch(const datafile::ParquetReader& reader, const std::vector<Field>& fields,
                  const std::function<void(const Batch&)>& visit) {
  for (size_t group = 0; group < reader.row_groups().size(); ++group) {
    const std::unique_ptr<BatchReader> rows = reader.Read(group, fields);
    while (const Batch batch = rows->Next()) visit(batch);
  }
}

std::vector<std::string> KeysOf(const Batch& batch, const std::vector<Field>& fields) {
  std::vector<std::string> keys(batch->num_rows());
  WalkFields(fields, [&](const FieldChain& chain) {
    if (chain.back()->type.kind == TypeKind::kStruct) return;
    if (chain.back()->type.IsNested()) {
      throw Error(errc::kUnsupportedTableFeature,
                  "an equality delete has an array or a map as its key");
    }
    const auto leaf =
        Descend(batch->column(static_cast<int>(chain.front() - fields.data())), chain);
    AppendToKeys(*leaf, keys);
  });
  return keys;
}

}  // namespace

DeleteFiles::DeleteFiles(Context context, FileConventions conventions)
    : context_(std::move(context)), conventions_(std::move(conventions)) {}

const DeleteFiles::PositionsByFile& DeleteFiles::PositionsIn(const DeleteSource& source) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = positions_.find(source.path); found != positions_.end())
    return found->second;
  const std::vector<Field>& fields = PositionDeleteFields();
  PositionsByFile by_file;
  ForEachBatch(datafile::ParquetReader(context_, source.path), fields, [&](const Batch& batch) {
    const auto& paths = static_cast<const arrow::StringArray&>(*batch->column(0));
    const auto& positions = static_cast<const arrow::Int64Array&>(*batch->column(1));
    if (paths.null_count() + positions.null_count() > 0) {
      throw Error(errc::kCorruptFile,
                  Format("the delete file {} lacks a file_path or pos", source.path));
    }
    auto entry = by_file.end();
    for (int64_t row = 0; row < batch->num_rows(); ++row) {
      if (row == 0 || paths.GetView(row) != paths.GetView(row - 1)) {
        // Tools that relocate a table respell the paths in its manifests, but not these.
        entry = by_file.try_emplace(std::string(WithoutStore(paths.GetView(row)))).first;
      }
      entry->second.push_back(positions.Value(row));
    }
  });
  return positions_[source.path] = std::move(by_file);
}

const DeleteFiles::Keys& DeleteFiles::KeysIn(const DeleteSource& source) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = keys_.find(source.path); found != keys_.end()) return found->second;
  Keys keys;
  ForEachBatch(datafile::ParquetReader(context_, source.path, conventions_), source.key_fields,
               [&](const Batch& batch) {
                 for (std::string& key : KeysOf(batch, source.key_fields))
                   keys.insert(std::move(key));
               });
  return keys_[source.path] = std::move(keys);
}

struct HiddenRows::State {
  // The equality deletes that share key columns, which are then read once for all of them.
  struct KeyGroup {
    std::vector<Field> fields;
    std::vector<const DeleteFiles::Keys*> sets;
  };

  std::shared_ptr<DeleteFiles> delete_files;
  Positions positions;
  std::vector<KeyGroup> key_groups;
};

HiddenRows::HiddenRows(const DataFile& file, std::shared_ptr<DeleteFiles> delete_files)
    : state_(std::make_unique<State>()) {
  state_->delete_files = std::move(delete_files);
  for (const DeleteSource& source : file.deletes) {
    if (source.kind == DeleteSource::Kind::kEquality) {
      auto& groups = state_->key_groups;
      auto group = std::ranges::find(groups, source.key_fields, &State::KeyGroup::fields);
      if (group == groups.end()) group = groups.insert(group, {.fields = source.key_fields});
      group->sets.push_back(&state_->delete_files->KeysIn(source));
    } else if (source.kind == DeleteSource::Kind::kPositions) {
      const DeleteFiles::PositionsByFile& by_file = state_->delete_files->PositionsIn(source);
      if (const auto found = by_file.find(WithoutStore(file.recorded_path));
          found != by_file.end()) {
        for (const int64_t position : found->second)
          state_->positions.add(static_cast<uint64_t>(position));
      }
    } else {
      state_->positions |= ReadDeletionVector(*state_->delete_files->context().storage, source);
    }
  }
}

HiddenRows::~HiddenRows() = default;

std::vector<int64_t> HiddenRows::In(const datafile::ParquetReader& reader, size_t row_group) const {
  const datafile::RowGroup& group = reader.row_groups()[row_group];
  Positions range;
  range.addRange(group.first_row, group.first_row + group.row_count);
  range &= state_->positions;
  for (const State::KeyGroup& keys : state_->key_groups) {
    const std::unique_ptr<BatchReader> rows = reader.Read(row_group, keys.fields);
    uint64_t position = group.first_row;
    while (const Batch batch = rows->Next()) {
      for (const std::string& key : KeysOf(batch, keys.fields)) {
        if (std::ranges::any_of(keys.sets, [&](const auto* set) { return set->contains(key); }))
          range.add(position);
        ++position;
      }
    }
  }
  std::vector<int64_t> hidden;
  hidden.reserve(range.cardinality());
  for (const uint64_t position : range)
    hidden.push_back(static_cast<int64_t>(position) - group.first_row);
  return hidden;
}

}  // namespace sandur
