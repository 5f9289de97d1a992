#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "core/schema_change.h"
#include "core/text.h"
#include "delta/delta_table.h"
#include "io/open_storage.h"
#include "support/testing.h"

namespace sandur::delta {

inline Field Column(const std::string& name, TypeKind kind, bool nullable = true) {
  return {name, Type::Of(kind), nullable};
}

// A table in a fresh folder. Its data files are only described, never written.
class DeltaTest : public ::testing::Test {
 protected:
  using Json = nlohmann::json;

  DeltaTest() {
    context_.notice = [this](const std::string& text) { notices_ += text + "\n"; };
    context_.now_ms = [this] { return now_ms_; };
    table_ = OpenTable(context_, folder_.path());
  }

  static TableDefinition Define(std::vector<Field> fields, Properties properties = {},
                                const std::vector<std::string>& partition_by = {}) {
    TableDefinition definition{.schema = Schema::Numbered(std::move(fields)),
                               .properties = std::move(properties)};
    for (const std::string& name : partition_by) {
      definition.partitioning.fields.push_back({definition.schema.Resolve({name}).id});
    }
    return definition;
  }

  static std::vector<Field> IdAndName() {
    return {Column("id", TypeKind::kInt), Column("name", TypeKind::kString)};
  }

  SnapshotPtr Latest() const { return table_->LoadLatest(); }
  // As another process would see the table.
  SnapshotPtr Reopen() const {
    return OpenTable(context_.Over(OpenStorage(context_)), folder_.path())->LoadLatest();
  }

  void Commit(Change change) {
    change.read = Latest();
    ASSERT_EQ(table_->TryCommit(change.read, change).outcome, CommitAttempt::Outcome::kCommitted);
  }

  void Create(TableDefinition definition) {
    Commit({.operation = Operation::kCreate, .staged = table_->StageCreate(std::move(definition))});
  }

  SnapshotPtr Stage(const Properties& set, const std::vector<SchemaChange>& changes = {}) const {
    TableDefinition wanted = Latest()->definition();
    for (const auto& [key, value] : set) wanted.properties[key] = value;
    for (const SchemaChange& change : changes) wanted.schema = Apply(wanted.schema, change);
    return Latest()->Stage(wanted, StageMode::kAlter);
  }

  void Alter(const Properties& set, const std::vector<SchemaChange>& changes = {}) {
    Commit({.operation = Operation::kAlter, .staged = Stage(set, changes)});
  }

  DataFile NewFile(StatsByField stats = {}, const Partition& partition = {}) const {
    return {.path = Latest()->NewDataPath(partition, 0),
            .size_bytes = 100,
            .row_count = 10,
            .partition = partition,
            .stats = std::move(stats)};
  }

  void Append(StatsByField stats = {}, const Partition& partition = {}) {
    Commit({.added = {NewFile(std::move(stats), partition)}});
  }

  std::string LogFile(int64_t version, const std::string& suffix = "json") const {
    return folder_ / Format("_delta_log/{:020}.{}", version, suffix);
  }

  // Commits as another writer would.
  void WriteLog(int64_t version, const std::vector<std::string>& lines) const {
    context_.storage->WriteAll(LogFile(version), Join(lines, "\n"));
  }

  std::vector<Json> Actions(int64_t version, const std::string& kind) const {
    std::vector<Json> found;
    for (const std::string& line : Split(context_.storage->ReadAll(LogFile(version)), '\n')) {
      if (line.starts_with("{\"" + kind + "\"")) found.push_back(Json::parse(line).at(kind));
    }
    return found;
  }

  Json Checksum(int64_t version) const {
    return Json::parse(context_.storage->ReadAll(LogFile(version, "crc")));
  }

  static std::vector<std::string> Paths(const SnapshotPtr& snapshot, const Predicate& filter = {}) {
    std::vector<std::string> paths;
    for (const DataFile& file : snapshot->PlanFiles(filter)) paths.push_back(file.recorded_path);
    return paths;
  }

  test::TempFolder folder_;
  Context context_ = Context::Local();
  std::shared_ptr<Table> table_;
  std::string notices_;
  int64_t now_ms_ = 1'700'000'000'000;
};

}  // namespace sandur::delta
