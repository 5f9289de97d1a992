#include "iceberg/updates.h"

#include <algorithm>
#include <set>

#include "core/uuid.h"
#include "iceberg/schema_json.h"

namespace sandur::iceberg {
namespace {

using Kind = Requirement::Kind;

std::optional<int64_t> ActualId(Kind kind, const std::string& ref, const TableMetadata& metadata) {
  switch (kind) {
    case Kind::kRefSnapshotId: {
      const Json* found = FindMember(Member(metadata.document, "refs"), ref.c_str());
      return found != nullptr ? OptionalLongAt(*found, "snapshot-id") : std::nullopt;
    }
    case Kind::kLastAssignedFieldId:
      return metadata.last_column_id;
    case Kind::kCurrentSchemaId:
      return metadata.schema_id;
    case Kind::kLastAssignedPartitionId:
      return metadata.last_partition_id;
    case Kind::kDefaultSpecId:
      return metadata.spec_id;
    case Kind::kDefaultSortOrderId:
      return metadata.sort_order_id;
    default:
      return std::nullopt;
  }
}

class Applier {
 public:
  Applier(Json& document, SnapshotHistory& history, int64_t now_ms)
      : document_(document), history_(history) {
    document_["last-updated-ms"] =
        std::max(now_ms, OptionalLongAt(document_, "last-updated-ms").value_or(0));
  }

  void operator()(const AssignUuid& update) { document_["table-uuid"] = update.uuid; }
  void operator()(const SetLocation& update) { document_["location"] = update.location; }
  void operator()(const SetCurrentSchema& update) { document_["current-schema-id"] = update.id; }
  void operator()(const SetDefaultSpec& update) { document_["default-spec-id"] = update.id; }
  void operator()(const SetDefaultSortOrder& update) {
    document_["default-sort-order-id"] = update.id;
  }

  void operator()(const UpgradeFormatVersion& update) {
    document_["format-version"] = update.version;
    if (update.version >= 2) Raise("last-sequence-number", 0);
    if (update.version >= 3) Raise("next-row-id", 0);
  }

  void operator()(const AddSchema& update) {
    document_["schemas"].push_back(update.schema);
    Raise("last-column-id", update.last_column_id);
  }

  void operator()(const AddSpec& update) {
    document_["partition-specs"].push_back(
        {{"spec-id", update.spec.id}, {"fields", SpecFieldsToJson(update.spec)}});
  }

  void operator()(const AddSortOrder& update) {
    document_["sort-orders"].push_back(
        {{"order-id", update.id}, {"fields", SortFieldsToJson(update.fields)}});
  }

  void operator()(const SetProperties& update) {
    for (const auto& [key, value] : update.values) document_["properties"][key] = value;
  }

  void operator()(const RemoveProperties& update) {
    for (const std::string& key : update.keys) document_["properties"].erase(key);
  }

  void operator()(const AddSnapshot& update) {
    const SnapshotRecord& snapshot = update.snapshot;
    const int version = IntAt(document_, "format-version");
    history_.snapshots.Append(SnapshotToJson(snapshot, version));
    if (version >= 2) Raise("last-sequence-number", snapshot.sequence_number);
    if (version >= 3) Raise("next-row-id", snapshot.first_row_id + snapshot.added_rows);
    // So that travelling to a snapshot's own time finds it in the log.
    document_["last-updated-ms"] = snapshot.timestamp_ms;
  }

  void operator()(const SetSnapshotRef& update) {
    Json& ref = document_["refs"][update.name];
    ref["snapshot-id"] = update.snapshot_id;
    ref["type"] = update.is_tag ? "tag" : "branch";
    if (update.retention) {
      const auto keep = [&](const char* key, const std::optional<int64_t>& value) {
        ref.erase(key);
        if (value) ref[key] = *value;
      };
      keep("max-ref-age-ms", update.retention->max_ref_age_ms);
      keep("max-snapshot-age-ms", update.retention->max_snapshot_age_ms);
      keep("min-snapshots-to-keep", update.retention->min_snapshots_to_keep);
    }
    if (update.name != kMainBranch) return;
    document_["current-snapshot-id"] = update.snapshot_id;
    history_.log.Append({{"snapshot-id", update.snapshot_id},
                         {"timestamp-ms", LongAt(document_, "last-updated-ms")}});
  }

  void operator()(const RemoveSnapshotRef& update) {
    document_["refs"].erase(update.name);
    if (update.name == kMainBranch) document_.erase("current-snapshot-id");
  }

  void operator()(const RemoveSnapshots& update) {
    const std::set<int64_t> ids(update.ids.begin(), update.ids.end());
    for (const char* list : {"statistics", "partition-statistics"}) Drop(list, ids);
    const auto leaves = [&](const Json& entry) {
      return ids.contains(LongAt(entry, "snapshot-id"));
    };
    history_.snapshots.EraseIf(leaves);
    // An entry before a gap would answer for times at which a removed snapshot was current.
    const auto log = history_.log.entries();
    int64_t count = std::ssize(log);
    while (count > 0 && !leaves(log[count - 1])) --count;
    history_.log.EraseFirst(count);
  }

  void operator()(const RemoveStatistics& update) { Drop("statistics", {update.snapshot_id}); }
  void operator()(const RemovePartitionStatistics& update) {
    Drop("partition-statistics", {update.snapshot_id});
  }

  void operator()(const RemoveSchemas& update) { DropNumbered("schemas", "schema-id", update.ids); }
  void operator()(const RemoveSpecs& update) {
    DropNumbered("partition-specs", "spec-id", update.ids);
  }

 private:
  void DropNumbered(const char* list, const char* key, const std::vector<int32_t>& ids) {
    std::erase_if(document_[list].get_ref<Json::array_t&>(), [&](const Json& entry) {
      return std::ranges::contains(ids, OptionalIntAt(entry, key).value_or(0));
    });
  }

  void Drop(const char* list, const std::set<int64_t>& snapshot_ids) {
    if (!document_.contains(list) || !document_[list].is_array()) return;
    std::erase_if(document_[list].get_ref<Json::array_t&>(), [&](const Json& entry) {
      return snapshot_ids.contains(LongAt(entry, "snapshot-id"));
    });
  }

  void Raise(const char* key, int64_t least) {
    document_[key] = std::max(least, OptionalLongAt(document_, key).value_or(0));
  }

  Json& document_;
  SnapshotHistory& history_;
};

// Keeps the members whose presence or form depends on the format version.
void ConformToVersion(TableMetadata& metadata) {
  Json& document = metadata.document;
  if (!metadata.current_snapshot_id) {
    document["current-snapshot-id"] = metadata.format_version < 3 ? Json(-1) : Json();
  }
  if (metadata.uuid.empty()) document["table-uuid"] = metadata.uuid = RandomUuid();
  for (Json& spec : document["partition-specs"]) {
    const PartitionSpec& parsed = metadata.specs.at(IntAt(spec, "spec-id"));
    for (size_t i = 0; i < parsed.fields.size(); ++i) {
      spec["fields"][i]["field-id"] = parsed.fields[i].field_id;
    }
    if (metadata.format_version == 1 && parsed.id == metadata.spec_id) {
      document["partition-spec"] = spec["fields"];
    }
  }
  if (metadata.format_version == 1) {
    document["schema"] = metadata.SchemaJson(metadata.schema_id);
  } else {
    document.erase("schema");
    document.erase("partition-spec");
  }
}

}  // namespace

std::vector<Requirement> RequirementsOf(const TableMetadata* base,
                                        const std::vector<Update>& updates) {
  if (base == nullptr) return {{Kind::kCreate}};
  std::vector<Requirement> requirements = {{Kind::kTableUuid, base->uuid}};
  const auto require = [&](Kind kind, const std::string& ref = "") {
    const Requirement requirement{kind, ref, ActualId(kind, ref, *base)};
    if (!std::ranges::contains(requirements, requirement)) requirements.push_back(requirement);
  };
  // Partition specs, sort orders and data files are all made for one schema.
  require(Kind::kCurrentSchemaId);
  for (const Update& update : updates) {
    if (std::holds_alternative<AddSchema>(update)) require(Kind::kLastAssignedFieldId);
    if (std::holds_alternative<AddSpec>(update)) require(Kind::kLastAssignedPartitionId);
    if (std::holds_alternative<SetDefaultSpec>(update)) require(Kind::kDefaultSpecId);
    if (std::holds_alternative<RemoveSpecs>(update)) require(Kind::kDefaultSpecId);
    if (std::holds_alternative<SetDefaultSortOrder>(update)) require(Kind::kDefaultSortOrderId);
    if (const auto* set = std::get_if<SetSnapshotRef>(&update)) {
      require(Kind::kRefSnapshotId, set->name);
    }
    if (const auto* remove = std::get_if<RemoveSnapshotRef>(&update)) {
      require(Kind::kRefSnapshotId, remove->name);
    }
  }
  return requirements;
}

bool Holds(const Requirement& requirement, const TableMetadata* current) {
  if (current == nullptr) return requirement.kind == Kind::kCreate;
  if (requirement.kind == Kind::kCreate) return false;
  if (requirement.kind == Kind::kTableUuid) return requirement.name == current->uuid;
  return requirement.id == ActualId(requirement.kind, requirement.name, *current);
}

TableMetadata ApplyUpdates(const TableMetadata* base, const std::vector<Update>& updates,
                           int64_t now_ms) {
  Json document = base != nullptr ? base->document : Json::object();
  SnapshotHistory history = base != nullptr ? base->history : SnapshotHistory{};
  Applier applier(document, history, now_ms);
  for (const Update& update : updates) std::visit(applier, update);
  TableMetadata next(std::move(document), std::move(history));
  ConformToVersion(next);
  return next;
}

}  // namespace sandur::iceberg
