#pragma once

#include <optional>
#include <string>
#include <vector>

#include "iceberg/updates.h"
#include "io/context.h"
#include "table/snapshot.h"

namespace sandur::iceberg {

// One snapshot of one version of a table's metadata, committed or staged.
class IcebergSnapshot final : public Snapshot {
 public:
  struct Source {
    MetadataPtr metadata;
    // Empty before the first snapshot.
    std::optional<SnapshotRecord> record{};
    int32_t schema_id = 0;
    // Why the table cannot be written, if so.
    std::optional<Error> refusal{};
    // What leads from the committed metadata to this.
    std::vector<Update> pending{};
  };

  IcebergSnapshot(Context context, Source source);
  // The current snapshot after `updates`, which follow `base` unless they create the table.
  static SnapshotPtr Staged(const Context& context, const Source* base,
                            std::vector<Update> updates);
  // A snapshot that is only to be read.
  static SnapshotPtr Past(const Context& context, MetadataPtr metadata, SnapshotRecord record,
                          int32_t schema_id);

  const Source& source() const { return source_; }
  void CheckWritable() const;

  const TableState& state() const override { return state_; }
  std::vector<DataFile> PlanFiles(const Predicate& filter) const override;
  std::vector<std::string> ReachableFiles(Reach reach) const override;
  std::optional<int64_t> AppVersion(const std::string& app_id) const override;
  RowSourcePtr MetadataTable(const std::string& name) const override;
  WriteRules Rules() const override;
  std::string NewDataPath(const Partition& partition, int32_t spec_id) const override;
  SnapshotPtr Stage(TableDefinition wanted, StageMode mode) const override;

 private:
  Context context_;
  Source source_;
  TableState state_;
};

}  // namespace sandur::iceberg
