#include "catalog/detached_table.h"

#include <ranges>

#include "delta/data_paths.h"
#include "iceberg/data_paths.h"
#include "iceberg/iceberg_snapshot.h"

namespace sandur::catalog {
namespace {

// Processes that share a file must cut it alike, however many threads each has.
constexpr int64_t kSplitBytes = int64_t{8} << 20;

class DetachedSnapshot final : public Snapshot {
 public:
  explicit DetachedSnapshot(DetachedTable table) : table_(std::move(table)) {
    table_.state.storage = table_.files.storage;
    if (!table_.state.split_bytes) table_.state.split_bytes = kSplitBytes;
  }

  const TableState& state() const override { return table_.state; }

  std::string NewDataPath(const Partition& partition, int32_t spec_id) const override {
    const auto& folders = table_.iceberg_folders;
    return folders ? iceberg::NewDataPath(folders->data, folders->by_spec.at(spec_id), partition)
                   : delta::NewDataPath(table_.state, partition);
  }

  std::string NewChangePath(const Partition& partition) const override {
    return delta::NewChangePath(table_.state, partition);
  }

  std::vector<DataFile> PlanFiles(const Predicate& /*filter*/) const override { Refuse(); }
  std::vector<std::string> ReachableFiles(Reach /*reach*/) const override { Refuse(); }
  std::optional<int64_t> AppVersion(const std::string& /*app_id*/) const override { Refuse(); }
  WriteRules Rules() const override { Refuse(); }
  SnapshotPtr Stage(TableDefinition /*wanted*/, StageMode /*mode*/) const override { Refuse(); }

 private:
  [[noreturn]] static void Refuse() {
    throw Error(errc::kInternalError, "a task asked for its table's metadata");
  }

  DetachedTable table_;
};

}  // namespace

DetachedTable Detach(const Snapshot& table) {
  DetachedTable detached{.state = table.state(),
                         .files = {table.state().storage, table.state().location}};
  detached.state.storage = nullptr;
  if (const auto* snapshot = dynamic_cast<const iceberg::IcebergSnapshot*>(&table)) {
    const iceberg::TableMetadata& metadata = *snapshot->source().metadata;
    auto& folders = detached.iceberg_folders.emplace(metadata.DataFolder());
    for (const int32_t spec_id : metadata.specs | std::views::keys)
      folders.by_spec[spec_id] = iceberg::LayoutOf(metadata, table.schema(), spec_id);
  }
  return detached;
}

SnapshotPtr AsSnapshot(DetachedTable table) {
  return std::make_shared<DetachedSnapshot>(std::move(table));
}

}  // namespace sandur::catalog
