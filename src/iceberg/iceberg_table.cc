#include "iceberg/iceberg_table.h"

#include <algorithm>
#include <unordered_map>

#include "core/text.h"
#include "core/value_text.h"
#include "iceberg/iceberg_snapshot.h"
#include "iceberg/snapshot_producer.h"
#include "iceberg/staging.h"

namespace sandur::iceberg {
namespace {

using Outcome = CommitAttempt::Outcome;

const IcebergSnapshot& Own(const Snapshot& snapshot) {
  return dynamic_cast<const IcebergSnapshot&>(snapshot);
}

Error Conflict(std::string_view what) {
  return Error(errc::kConcurrentModification, Format("another commit {}", what))
      .Hint("Run the statement again.");
}

Error NotFound(const TableMetadata& metadata, std::string_view what) {
  std::vector<std::string> ids;
  const Json::array_t& snapshots = ListAt(metadata.document, "snapshots");
  for (auto entry = snapshots.rbegin(); entry != snapshots.rend() && ids.size() < 5; ++entry) {
    ids.push_back(std::to_string(LongAt(*entry, "snapshot-id")));
  }
  std::vector<std::string> refs;
  for (const auto& ref : Member(metadata.document, "refs").items()) refs.push_back(ref.key());
  return Error(errc::kVersionNotFound, Format("the table has no {}", what))
      .Hint(ids.empty() ? "It has no snapshots."
                        : Format("Its newest snapshots are {}. Its branches and tags are: {}.",
                                 Join(ids, ", "), Join(refs, ", ")));
}

std::string FormatMillis(int64_t ms) {
  const int64_t micros = std::clamp(ms, INT64_MIN / 1000, INT64_MAX / 1000) * 1000;
  return FormatValue(micros, Type::Of(TypeKind::kTimestamp)) + " UTC";
}

// By the snapshot log, which follows rollbacks, and not by the snapshots' own times.
int64_t SnapshotIdAt(const TableMetadata& metadata, int64_t ms) {
  const Json::array_t& log = ListAt(metadata.document, "snapshot-log");
  std::optional<int64_t> id;
  for (const Json& entry : log) {
    if (LongAt(entry, "timestamp-ms") <= ms) id = LongAt(entry, "snapshot-id");
  }
  if (id) return *id;
  const std::string start =
      log.empty() ? "" : "; its history starts at " + FormatMillis(LongAt(log[0], "timestamp-ms"));
  throw NotFound(metadata, Format("snapshot as of {}{}", FormatMillis(ms), start));
}

// A branch is read with the current schema, and anything else with its snapshot's.
IcebergSnapshot::Source Travel(const MetadataPtr& metadata, const AsOf& as_of) {
  std::optional<int64_t> id;
  bool branch = false;
  if (const auto* name = std::get_if<std::string>(&as_of)) {
    const Json* ref = FindMember(Member(metadata->document, "refs"), name->c_str());
    id = ref != nullptr ? LongAt(*ref, "snapshot-id") : ParseInteger(*name);
    if (!id) throw NotFound(*metadata, "branch or tag " + QuoteString(*name));
    branch = ref != nullptr && TextAt(*ref, "type") == "branch";
  } else if (const auto* time = std::get_if<AsOfTimestamp>(&as_of)) {
    id = SnapshotIdAt(*metadata, time->ms);
  } else {
    id = std::get<int64_t>(as_of);
  }
  const std::optional<SnapshotRecord> record = metadata->FindSnapshot(*id);
  if (!record) throw NotFound(*metadata, Format("snapshot {}", *id));
  return {metadata, record,
          branch ? metadata->schema_id : record->schema_id.value_or(metadata->schema_id),
          Error(errc::kReadOnly, "a table that is read as of a version or time cannot be written")};
}

// Staged ids were chosen above those that were then in use.
bool SameIdsInUse(const TableMetadata& a, const TableMetadata& b) {
  return a.format_version == b.format_version && a.specs == b.specs &&
         a.sort_orders == b.sort_orders && a.last_partition_id == b.last_partition_id &&
         Member(a.document, "schemas") == Member(b.document, "schemas");
}

void CheckRemovedUnchanged(const Snapshot& base, const Change& change) {
  std::unordered_map<std::string, std::vector<DeleteSource>> live;
  for (DataFile& file : base.PlanFiles(change.read_filter.value_or(Predicate{}))) {
    live[file.recorded_path] = std::move(file.deletes);
  }
  for (const DataFile& file : change.removed) {
    const auto found = live.find(file.recorded_path);
    if (found == live.end() || found->second != file.deletes) {
      throw Conflict(Format("changed rows of {}, which this statement changes too", file.path));
    }
  }
}

std::string OperationOf(const Change& change) {
  if (change.operation == Operation::kRewrite) return "replace";
  if (change.removed.empty()) return "append";
  return change.added.empty() ? "delete" : "overwrite";
}

class IcebergTable final : public Table {
 public:
  IcebergTable(Context context, std::shared_ptr<TableOperations> operations)
      : context_(std::move(context)), operations_(std::move(operations)) {}

  SnapshotPtr LoadLatest() const override {
    const auto [metadata, refusal] = operations_->Refresh();
    if (!metadata) return nullptr;
    return std::make_shared<IcebergSnapshot>(
        context_, IcebergSnapshot::Source{metadata, metadata->CurrentSnapshot(),
                                          metadata->schema_id, refusal});
  }

  SnapshotPtr Load(const AsOf& as_of) const override {
    const MetadataPtr metadata = operations_->Refresh().metadata;
    if (!metadata) throw Error(errc::kTableOrViewNotFound, "the Iceberg table does not exist");
    return std::make_shared<IcebergSnapshot>(context_, Travel(metadata, as_of));
  }

  SnapshotPtr StageCreate(TableDefinition wanted) const override {
    return IcebergSnapshot::Staged(context_, nullptr,
                                   PlanCreate(operations_->NewTableLocation(), std::move(wanted)));
  }

  void Validate(const Snapshot& base, const Change& change) const override {
    if (!change.read) return;
    const TableMetadata& now = *Own(base).source().metadata;
    const TableMetadata& then = *Own(*change.read).source().metadata;
    if (change.staged && !SameIdsInUse(now, then)) throw Conflict("changed the table's definition");
    if (change.removed.empty()) return;
    if (now.format_version >= 3 && then.format_version < 3 && !change.added.empty()) {
      throw Conflict("upgraded the table to format version 3");
    }
    if (now.current_snapshot_id != then.current_snapshot_id) CheckRemovedUnchanged(base, change);
  }

  CommitAttempt TryCommit(const SnapshotPtr& base, const Change& change) override {
    CommitRequest request;
    if (base) {
      Own(*base).CheckWritable();
      request.base = Own(*base).source().metadata;
    }
    if (change.staged) request.updates = Own(*change.staged).source().pending;
    // The staged definition on top of any snapshots that were added since it was staged.
    const MetadataPtr defined = change.staged
                                    ? std::make_shared<const TableMetadata>(ApplyUpdates(
                                          request.base.get(), request.updates, context_.now_ms()))
                                    : request.base;
    const bool replaces = base && base->state().version && !defined->current_snapshot_id;
    if (change.added.empty() && change.removed.empty()) {
      return Publish(request, defined->current_snapshot_id);
    }

    SnapshotProducer producer(context_, *defined,
                              (change.staged ? change.staged : base)->definition());
    const SnapshotRecord snapshot =
        replaces ? producer.Produce("overwrite", change.added, {})
                 : producer.Produce(OperationOf(change), change.added, change.removed);
    request.updates.emplace_back(AddSnapshot{snapshot});
    request.updates.emplace_back(SetSnapshotRef{kMainBranch, snapshot.id});
    const CommitAttempt attempt = Publish(request, snapshot.id);
    if (attempt.outcome != Outcome::kLostRace) producer.Keep();
    return attempt;
  }

 private:
  CommitAttempt Publish(CommitRequest& request, std::optional<int64_t> version) {
    request.requirements = RequirementsOf(request.base.get(), request.updates);
    return {operations_->Commit(request), version};
  }

  Context context_;
  std::shared_ptr<TableOperations> operations_;
};

}  // namespace

std::shared_ptr<Table> OpenTable(const Context& context,
                                 std::shared_ptr<TableOperations> operations) {
  return std::make_shared<IcebergTable>(context, std::move(operations));
}

}  // namespace sandur::iceberg
