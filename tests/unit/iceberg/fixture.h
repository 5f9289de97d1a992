#pragma once

#include "core/schema_change.h"
#include "iceberg/iceberg_snapshot.h"
#include "iceberg/iceberg_table.h"
#include "iceberg/manifest_reader.h"
#include "iceberg/path_operations.h"
#include "support/testing.h"

namespace sandur::iceberg {

using Edit = std::function<void(TableDefinition&)>;

inline Field Column(std::string name, TypeKind kind, bool nullable = true) {
  return {std::move(name), Type::Of(kind), nullable};
}

inline PartitionField By(FieldId source, std::string_view transform = "identity") {
  return {source, Transform::Parse(transform)};
}

// A table in the Hadoop layout, whose data files exist only in its metadata.
class IcebergTest : public testing::Test {
 protected:
  // Columns: 1 id int, 2 name string, 3 ts timestamp, 4 x double.
  static TableDefinition Plain(Properties properties = {}, std::vector<PartitionField> spec = {}) {
    return {.schema = Schema::Numbered(
                {Column("id", TypeKind::kInt), Column("name", TypeKind::kString),
                 Column("ts", TypeKind::kTimestamp), Column("x", TypeKind::kDouble)}),
            .partitioning = {.fields = std::move(spec)},
            .properties = std::move(properties)};
  }

  std::shared_ptr<Table> Open(const std::string& location) const {
    return OpenTable(context_, PathOperations(context_, location));
  }
  SnapshotPtr Latest() const { return table_->LoadLatest(); }
  MetadataPtr Metadata() const {
    return dynamic_cast<const IcebergSnapshot&>(*Latest()).source().metadata;
  }
  Properties Summary() const { return Metadata()->CurrentSnapshot()->summary; }

  void Commit(const Change& change) {
    const SnapshotPtr base = Latest();
    if (base) table_->Validate(*base, change);
    ASSERT_EQ(table_->TryCommit(base, change).outcome, CommitAttempt::Outcome::kCommitted);
  }
  void Create(TableDefinition definition) {
    Commit({.operation = Operation::kCreate, .staged = table_->StageCreate(std::move(definition))});
  }
  void Alter(const Edit& edit) {
    const SnapshotPtr read = Latest();
    TableDefinition wanted = read->definition();
    edit(wanted);
    Commit({Operation::kAlter, read, read->Stage(wanted, StageMode::kAlter)});
  }
  void Evolve(const SchemaChange& change) {
    Alter([&](TableDefinition& wanted) { wanted.schema = Apply(wanted.schema, change); });
  }

  // Ten rows with ids from `first_id`.
  DataFile File(const std::string& name, int64_t first_id = 0, Partition partition = {}) const {
    return {
        .path = location_ + "/data/" + name,
        .size_bytes = 100,
        .row_count = 10,
        .spec_id = Latest() ? Latest()->definition().partitioning.id : 0,
        .partition = std::move(partition),
        .stats = {
            {1, {.lower = first_id, .upper = first_id + 9, .value_count = 10, .null_count = 0}}}};
  }
  void Append(std::vector<DataFile> files) {
    Commit({.read = Latest(), .added = std::move(files)});
  }
  Change Removal(const std::string& name) const {
    std::vector<DataFile> files = Latest()->PlanFiles({});
    std::erase_if(files, [&](const DataFile& file) { return !file.path.ends_with("/" + name); });
    return {.operation = Operation::kDelete, .read = Latest(), .removed = files};
  }

  static std::string NameOf(const std::string& path) { return path.substr(path.rfind('/') + 1); }
  // Like "a b[d1,d2]": the files, each with its deletes.
  static std::string Files(const SnapshotPtr& snapshot, const Predicate& filter = {}) {
    std::string text;
    for (const DataFile& file : snapshot->PlanFiles(filter)) {
      text += (text.empty() ? "" : " ") + NameOf(file.path);
      for (const DeleteSource& deletes : file.deletes) {
        text += (&deletes == file.deletes.data() ? "[" : ",") + NameOf(deletes.path);
      }
      if (!file.deletes.empty()) text += "]";
    }
    return text;
  }
  std::vector<ManifestFile> Manifests() const {
    const MetadataPtr metadata = Metadata();
    return ManifestReader(context_, *metadata, Latest()->schema())
        .List(*metadata->CurrentSnapshot());
  }
  std::map<std::string, ManifestEntry> Entries() const {
    const MetadataPtr metadata = Metadata();
    const ManifestReader reader(context_, *metadata, Latest()->schema());
    std::map<std::string, ManifestEntry> entries;
    for (const ManifestFile& manifest : Manifests()) {
      reader.Read(manifest, nullptr,
                  [&](const ManifestEntry& entry) { entries[NameOf(entry.path)] = entry; });
    }
    return entries;
  }
  // Changes the current metadata file in place, as if another engine had written it that way.
  void Tamper(const std::function<void(Json&)>& edit) {
    const MetadataPtr metadata = Metadata();
    Json document = ParseJson(SerializeMetadata(*metadata, ""));
    edit(document);
    context_.storage->Replace(metadata->file, document.dump());
  }

  test::TempFolder folder_;
  std::string location_ = folder_ / "t";
  Context context_ = Context::Local();
  std::shared_ptr<Table> table_ = Open(location_);
};

}  // namespace sandur::iceberg
