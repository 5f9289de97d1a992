#include "iceberg/expiry.h"

#include <algorithm>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/history.h"

namespace sandur::iceberg {
namespace {

constexpr int64_t kDefaultMaxSnapshotAgeMs = 5 * kDayMs;

class Chooser {
 public:
  Chooser(const TableMetadata& metadata, const ExpiryRule& rule, int64_t now_ms)
      : metadata_(metadata),
        rule_(rule),
        now_ms_(now_ms),
        cutoff_ms_(rule.older_than_ms ? *rule.older_than_ms : Ago(MaxSnapshotAgeMs(metadata))),
        snapshots_(metadata.SnapshotsById()) {}

  Expiry Choose() && {
    metadata_.CurrentSnapshot();  // Throws if it is missing.
    Expiry expiry;
    for (const auto& ref : Member(metadata_.document, "refs").items()) {
      if (ref.key() != kMainBranch && HasAgedOut(ref.value())) {
        expiry.refs.insert(ref.key());
      } else {
        KeepRef(ref.key(), ref.value());
      }
    }
    if (rule_.keeps_version_at_cutoff) KeepThoseCurrentSinceCutoff();
    for (const auto& [id, snapshot] : snapshots_) {
      const bool is_young_stray = !referenced_.contains(id) && snapshot.timestamp_ms >= cutoff_ms_;
      if (!kept_.contains(id) && !is_young_stray) expiry.snapshots.insert(id);
    }
    for (const int64_t id : rule_.versions) {
      if (snapshots_.contains(id)) expiry.snapshots.insert(id);
    }
    return expiry;
  }

 private:
  int64_t Ago(int64_t ms) const { return now_ms_ - std::max<int64_t>(ms, 0); }

  const SnapshotRecord* Find(std::optional<int64_t> id) const {
    const auto found = id ? snapshots_.find(*id) : snapshots_.end();
    return found == snapshots_.end() ? nullptr : &found->second;
  }

  bool HasAgedOut(const Json& ref) const {
    const SnapshotRecord* head = Find(LongAt(ref, "snapshot-id"));
    std::optional<int64_t> limit = OptionalLongAt(ref, "max-ref-age-ms");
    if (!limit) limit = GetInteger(metadata_.properties, "history.expire.max-ref-age-ms");
    return head == nullptr || (limit && head->timestamp_ms < Ago(*limit));
  }

  void KeepRef(const std::string& name, const Json& ref) {
    const int64_t head = LongAt(ref, "snapshot-id");
    if (std::ranges::contains(rule_.versions, head)) {
      throw Error(errc::kHistoryInUse,
                  Format("snapshot {} cannot expire, because the {} {} points to it", head,
                         TextAt(ref, "type"), QuoteName(name)))
          .Hint("Leave it out of snapshot_ids, or move or drop the reference first.");
    }
    // Whatever the limits say.
    kept_.insert(head);
    referenced_.insert(head);
    if (TextAt(ref, "type") == "branch") KeepAncestors(head, ref);
  }

  void KeepAncestors(int64_t head, const Json& branch) {
    const std::optional<int64_t> age = OptionalLongAt(branch, "max-snapshot-age-ms");
    const int64_t cutoff_ms = age ? Ago(*age) : cutoff_ms_;
    std::optional<int64_t> least = OptionalLongAt(branch, "min-snapshots-to-keep");
    if (!least) least = rule_.retain_last;
    if (!least) least = GetInteger(metadata_.properties, "history.expire.min-snapshots-to-keep");

    bool keeping = true;
    bool was_current_at_cutoff = false;
    const SnapshotRecord* snapshot = Find(head);
    // The count also ends a circle of parents.
    for (int64_t count = 0; snapshot != nullptr && count < std::ssize(snapshots_); ++count) {
      referenced_.insert(snapshot->id);
      keeping = keeping && (count < least.value_or(1) || snapshot->timestamp_ms >= cutoff_ms ||
                            was_current_at_cutoff);
      if (keeping) kept_.insert(snapshot->id);
      was_current_at_cutoff =
          rule_.keeps_version_at_cutoff && !age && snapshot->timestamp_ms > cutoff_ms;
      snapshot = Find(snapshot->parent_id);
    }
  }

  // After a rollback these are not the newest ancestors.
  void KeepThoseCurrentSinceCutoff() {
    if (const auto id = SnapshotIdAt(metadata_, cutoff_ms_)) kept_.insert(*id);
    for (const Json& entry : metadata_.history.log.entries()) {
      if (LongAt(entry, "timestamp-ms") >= cutoff_ms_) kept_.insert(LongAt(entry, "snapshot-id"));
    }
  }

  const TableMetadata& metadata_;
  const ExpiryRule& rule_;
  int64_t now_ms_;
  int64_t cutoff_ms_;
  std::map<int64_t, SnapshotRecord> snapshots_;
  std::set<int64_t> kept_;
  // Tagged, or an ancestor of a branch.
  std::set<int64_t> referenced_;
};

}  // namespace

int64_t MaxSnapshotAgeMs(const TableMetadata& metadata) {
  return GetInteger(metadata.properties, kMaxSnapshotAge).value_or(kDefaultMaxSnapshotAgeMs);
}

Expiry ChooseExpired(const TableMetadata& metadata, const ExpiryRule& rule, int64_t now_ms) {
  return Chooser(metadata, rule, now_ms).Choose();
}

std::vector<Update> RemoveUnusedDefinitions(const TableMetadata& metadata,
                                            const std::set<int64_t>& expired, ManifestNeeds needs) {
  RemoveSpecs specs;
  std::set<FieldId> fields = std::move(needs.equality_ids);
  for (const auto& [id, spec] : metadata.specs) {
    if (id != metadata.spec_id && !needs.spec_ids.contains(id)) {
      specs.ids.push_back(id);
      continue;
    }
    for (const PartitionField& field : spec.fields) fields.insert(field.source_id);
  }

  const auto id_of = [](const Json& json) { return OptionalIntAt(json, "schema-id").value_or(0); };
  std::set<int32_t> used = {metadata.schema_id};
  for (const Json& snapshot : metadata.history.snapshots.entries()) {
    if (!expired.contains(LongAt(snapshot, "snapshot-id"))) used.insert(id_of(snapshot));
  }
  // Only an old schema has the type of a column that was dropped since.
  for (const FieldId field : fields) {
    if (const Json* schema = metadata.FindSchemaWith({field})) used.insert(id_of(*schema));
  }
  RemoveSchemas schemas;
  for (const Json& schema : ListAt(metadata.document, "schemas")) {
    if (!used.contains(id_of(schema))) schemas.ids.push_back(id_of(schema));
  }

  std::vector<Update> updates;
  if (!specs.ids.empty()) updates.emplace_back(std::move(specs));
  if (!schemas.ids.empty()) updates.emplace_back(std::move(schemas));
  return updates;
}

}  // namespace sandur::iceberg
