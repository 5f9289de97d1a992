#include "delta/checkpoint_files.h"

#include <arrow/api.h>

#include "delta/checkpoint_schema.h"
#include "delta/checkpoint_values.h"

namespace sandur::delta {
namespace {

constexpr const char* kStats = "stats";
constexpr const char* kParsedStats = "stats_parsed";

std::vector<Field> ChildrenButStats() {
  std::vector<Field> actions = CheckpointFields(Scope::kLiveFiles);
  std::vector<Field> children = actions[IndexOfName(actions, "add").value()].type.children;
  std::erase_if(children, [](const Field& child) {
    return child.name == kStats || child.name == "dataChange";
  });
  return children;
}

std::optional<int64_t> NumberAt(const arrow::Int64Array& numbers, int64_t row) {
  return numbers.IsValid(row) ? std::optional(numbers.Value(row)) : std::nullopt;
}

std::optional<std::string> TextAt(const arrow::StringArray& texts, int64_t row) {
  return texts.IsValid(row) ? std::optional(texts.GetString(row)) : std::nullopt;
}

// One batch of the `add` column, without statistics.
class AddColumns {
 public:
  AddColumns(const arrow::StructArray& adds, const Type& type) : adds_(adds), type_(type) {}

  AddFile At(int64_t row) const {
    AddFile file{.path = paths_.GetString(row),
                 .size = NumberAt(sizes_, row).value_or(-1),
                 .modification_time = NumberAt(times_, row).value_or(0),
                 .base_row_id = NumberAt(row_ids_, row),
                 .default_row_commit_version = NumberAt(row_versions_, row),
                 .clustering_provider = TextAt(providers_, row)};
    const auto is_count = [](int64_t number) { return number >= 0 && number <= kMaxCount; };
    // The reader of commits knows what to make of anything odd.
    if (paths_.IsNull(row) || !is_count(file.size) || !is_count(file.base_row_id.value_or(0)))
      return ParseAddFile(JsonAt(adds_, row, type_));
    if (tags_.IsValid(row)) file.tags = JsonAt(tags_, row, TypeOf("tags"));
    if (vectors_.IsValid(row))
      file.deletion_vector = JsonAt(vectors_, row, TypeOf("deletionVector"));
    if (partitions_.IsNull(row)) return file;
    const auto& names = static_cast<const arrow::StringArray&>(*partitions_.keys());
    const auto& values = static_cast<const arrow::StringArray&>(*partitions_.items());
    for (int64_t i = partitions_.value_offset(row); i < partitions_.value_offset(row + 1); ++i)
      file.partition_values.emplace_back(names.GetString(i), TextAt(values, i));
    return file;
  }

 private:
  size_t IndexOf(const char* name) const { return IndexOfName(type_.children, name).value(); }
  const Type& TypeOf(const char* name) const { return type_.children[IndexOf(name)].type; }

  template <typename Array>
  const Array& Child(const char* name) const {
    return static_cast<const Array&>(*adds_.field(static_cast<int>(IndexOf(name))));
  }

  const arrow::StructArray& adds_;
  const Type& type_;
  const arrow::StringArray& paths_ = Child<arrow::StringArray>("path");
  const arrow::MapArray& partitions_ = Child<arrow::MapArray>("partitionValues");
  const arrow::Int64Array& sizes_ = Child<arrow::Int64Array>("size");
  const arrow::Int64Array& times_ = Child<arrow::Int64Array>("modificationTime");
  const arrow::Int64Array& row_ids_ = Child<arrow::Int64Array>("baseRowId");
  const arrow::Int64Array& row_versions_ = Child<arrow::Int64Array>("defaultRowCommitVersion");
  const arrow::StringArray& providers_ = Child<arrow::StringArray>("clusteringProvider");
  const arrow::Array& tags_ = Child<arrow::Array>("tags");
  const arrow::Array& vectors_ = Child<arrow::Array>("deletionVector");
};

}  // namespace

template <typename Read>
void CheckpointFiles::ReadAdds(std::vector<Field> children, const Read& read) const {
  const std::vector<Field> fields =
      Schema::Numbered({Field{"add", Type::Struct(std::move(children))}}).fields;
  const auto batches = reader_.Read(row_group_, fields);
  while (const Batch batch = batches->Next()) {
    context_.cancellation->Check();
    const auto adds = batch->column(0);
    read(static_cast<const arrow::StructArray&>(*adds), fields.front().type);
  }
}

void CheckpointFiles::ReadFiles() {
  ReadAdds(ChildrenButStats(), [&](const arrow::StructArray& adds, const Type& type) {
    const AddColumns columns(adds, type);
    for (int64_t row = 0; row < adds.length(); ++row)
      files_.push_back(adds.IsValid(row) ? std::make_shared<AddFile>(columns.At(row)) : nullptr);
  });
}

void CheckpointFiles::ReadStats() {
  ReadAdds(
      {{kStats, Type::Of(TypeKind::kString)}}, [&](const arrow::StructArray& adds, const Type&) {
        const auto& texts = static_cast<const arrow::StringArray&>(*adds.field(0));
        for (int64_t row = 0; row < adds.length(); ++row)
          stats_.emplace_back(adds.IsValid(row) && texts.IsValid(row) ? texts.GetView(row) : "");
      });
}

// They are typed like the table was at the time, which only the file knows.
void CheckpointFiles::ReadParsedStats() {
  const Schema stored{reader_.FileFields()};
  const Field* parsed = stored.Find({"add", kParsedStats});
  if (parsed == nullptr || parsed->type.kind != TypeKind::kStruct) return;
  size_t next = 0;
  ReadAdds({{kParsedStats, parsed->type}}, [&](const arrow::StructArray& adds, const Type& type) {
    for (int64_t row = 0; row < adds.length() && next < files_.size(); ++row) {
      const std::shared_ptr<AddFile>& file = files_[next++];
      if (file && file->stats.empty())
        file->stats = StatsText(*adds.field(0), row, type.children.front().type).value_or("");
    }
  });
}

AddFiles CheckpointFiles::Finish() && {
  if (stats_.size() != files_.size()) throw Corrupt("a checkpoint's columns differ in length");
  AddFiles files;
  bool lacks_stats = false;
  for (size_t row = 0; row < files_.size(); ++row) {
    if (!files_[row]) continue;
    lacks_stats |= stats_[row].empty();
    files_[row]->stats = std::move(stats_[row]);
    files.push_back(files_[row]);
  }
  if (lacks_stats) ReadParsedStats();
  return files;
}

}  // namespace sandur::delta
