#include "catalog/rest/effect.h"

#include <algorithm>

#include "iceberg/schema_json.h"

namespace sandur::catalog::rest {
namespace {

using iceberg::SnapshotRecord;
using iceberg::TableMetadata;

// The parts of one version that some updates set, whoever wrote its JSON.
class Touched {
 public:
  Touched(const TableMetadata& metadata, const std::vector<iceberg::Update>& updates)
      : metadata_(metadata) {
    for (const iceberg::Update& update : updates) std::visit(*this, update);
  }

  const Json& parts() const { return parts_; }

  void operator()(const iceberg::AssignUuid&) { Add(metadata_.uuid); }
  void operator()(const iceberg::UpgradeFormatVersion&) { Add(metadata_.format_version); }
  void operator()(const iceberg::SetLocation&) { Add(metadata_.location); }
  // Each comes with the update that makes it current.
  void operator()(const iceberg::AddSchema&) {}
  void operator()(const iceberg::AddSpec&) {}
  void operator()(const iceberg::AddSortOrder&) {}
  void operator()(const iceberg::SetCurrentSchema&) {
    const Json& schema = metadata_.SchemaJson(metadata_.schema_id);
    Add(iceberg::SchemaToJson(iceberg::FieldsFromJson(schema),
                              iceberg::IdentifierFieldsFromJson(schema)));
    Add(metadata_.last_column_id);
  }
  void operator()(const iceberg::SetDefaultSpec&) {
    Add(iceberg::SpecFieldsToJson(metadata_.specs.at(metadata_.spec_id)));
  }
  void operator()(const iceberg::SetDefaultSortOrder&) {
    const auto order = metadata_.sort_orders.find(metadata_.sort_order_id);
    Add(order == metadata_.sort_orders.end() ? Json::array()
                                             : iceberg::SortFieldsToJson(order->second));
  }
  void operator()(const iceberg::SetProperties& update) {
    for (const auto& [key, value] : update.values) Add(GetText(metadata_.properties, key));
  }
  void operator()(const iceberg::RemoveProperties& update) {
    for (const std::string& key : update.keys) Add(GetText(metadata_.properties, key));
  }
  void operator()(const iceberg::AddSnapshot& update) {
    AddListed("snapshots", {update.snapshot.id});
  }
  void operator()(const iceberg::SetSnapshotRef& update) { AddRef(update.name); }
  void operator()(const iceberg::RemoveSnapshotRef& update) { AddRef(update.name); }
  void operator()(const iceberg::RemoveSnapshots& update) {
    AddListed("snapshots", {update.ids.begin(), update.ids.end()});
  }
  void operator()(const iceberg::RemoveStatistics& update) {
    AddListed("statistics", {update.snapshot_id});
  }
  void operator()(const iceberg::RemovePartitionStatistics& update) {
    AddListed("partition-statistics", {update.snapshot_id});
  }
  void operator()(const iceberg::RemoveSchemas&) { Add(metadata_.document.at("schemas").size()); }
  void operator()(const iceberg::RemoveSpecs&) { Add(metadata_.specs.size()); }

 private:
  void Add(Json part) { parts_.push_back(std::move(part)); }
  template <typename T>
  void Add(const std::optional<T>& part) {
    Add(part ? Json(*part) : Json());
  }

  void AddRef(const std::string& name) {
    const Json* ref = iceberg::FindMember(metadata_.document.at("refs"), name.c_str());
    for (const char* key :
         {"snapshot-id", "max-ref-age-ms", "max-snapshot-age-ms", "min-snapshots-to-keep"})
      Add(ref != nullptr ? iceberg::OptionalLongAt(*ref, key) : std::nullopt);
  }

  void AddListed(const char* list, const std::set<int64_t>& ids) {
    Add(std::ranges::count_if(metadata_.SnapshotIdsIn(list),
                              [&](int64_t id) { return ids.contains(id); }));
  }

  const TableMetadata& metadata_;
  Json parts_ = Json::array();
};

// A snapshot that is missing may also have been committed and then expired. It was not if the
// history has no gap where it would be.
bool WasNeverAdded(const SnapshotRecord& ours, const TableMetadata& base,
                   const TableMetadata& current) {
  const std::map<int64_t, SnapshotRecord> snapshots = current.SnapshotsById();
  if (base.format_version >= 2) {
    return current.last_sequence_number < ours.sequence_number ||
           std::ranges::any_of(
               snapshots,
               [&](const auto& entry) {
                 return entry.second.sequence_number == ours.sequence_number;
               });
  }
  // Version 1 has no sequence numbers, but expiry takes the parent no later than its child.
  const auto is_child = [&](const auto& entry) { return entry.second.parent_id == ours.id; };
  return std::ranges::none_of(snapshots, is_child) &&
         (base.current_snapshot_id ? snapshots.contains(*base.current_snapshot_id)
                                   : std::ranges::all_of(snapshots, [&](const auto& entry) {
                                       const auto& parent = entry.second.parent_id;
                                       return !parent || snapshots.contains(*parent);
                                     }));
}

const SnapshotRecord* AddedSnapshot(const iceberg::CommitRequest& request) {
  for (const iceberg::Update& update : request.updates) {
    if (const auto* add = std::get_if<iceberg::AddSnapshot>(&update)) return &add->snapshot;
  }
  return nullptr;
}

}  // namespace

Effect EffectOf(const iceberg::CommitRequest& request, const TableMetadata& next,
                const TableMetadata* current) {
  const TableMetadata* base = request.base.get();
  // An existing table may have been renamed, with the commit in it.
  if (current == nullptr) return base == nullptr ? Effect::kNotYet : Effect::kUnknown;
  const SnapshotRecord* added = AddedSnapshot(request);
  if (added != nullptr && current->FindSnapshot(added->id)) return Effect::kMade;
  if (base == nullptr) return current->uuid == next.uuid ? Effect::kMade : Effect::kOvertaken;
  if (!base->uuid.empty() && current->uuid != base->uuid) return Effect::kUnknown;

  if (added != nullptr) {
    if (!WasNeverAdded(*added, *base, *current)) return Effect::kUnknown;
  } else {
    const Touched now(*current, request.updates);
    if (now.parts() == Touched(next, request.updates).parts()) return Effect::kMade;
    if (now.parts() != Touched(*base, request.updates).parts()) return Effect::kUnknown;
  }
  const auto holds = [&](const auto& requirement) { return iceberg::Holds(requirement, current); };
  if (!std::ranges::all_of(request.requirements, holds)) return Effect::kOvertaken;
  return Effect::kNotYet;
}

}  // namespace sandur::catalog::rest
