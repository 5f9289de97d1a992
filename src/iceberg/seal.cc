#include "iceberg/seal.h"

#include <algorithm>
#include <ranges>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/history.h"
#include "table/erasure.h"

namespace sandur::iceberg {
namespace {

using Outcome = CommitAttempt::Outcome;

// In a seal's summary: the ids of its last ancestors, newest first.
constexpr const char* kFollows = "sandur.erase.follows";

// The ids of the current snapshot and its ancestors, as far back as the metadata tells.
std::vector<std::string> Lineage(const TableMetadata& metadata) {
  std::vector<std::string> ids;
  for (const SnapshotRecord& snapshot : Ancestors(metadata)) {
    ids.push_back(std::to_string(snapshot.id));
    if (const std::string erased = GetText(snapshot.summary, kFollows).value_or("");
        !erased.empty())
      ids.append_range(Split(erased, ','));
  }
  return ids;
}

Outcome OutcomeOfOvertaken(const TableMetadata& current, const TableMetadata& base,
                           const TableMetadata& next, const std::string& file) {
  if (current.file == file) return Outcome::kCommitted;
  const std::optional<int64_t> own = next.current_snapshot_id;
  if (own && !base.FindSnapshot(*own)) {
    const std::vector<std::string> lineage = Lineage(current);
    const auto has = [&](int64_t id) { return std::ranges::contains(lineage, std::to_string(id)); };
    if (has(*own) || current.FindSnapshot(*own)) return Outcome::kCommitted;
    const bool passed_over = base.current_snapshot_id && has(*base.current_snapshot_id);
    return passed_over ? Outcome::kLostRace : Outcome::kUnknown;
  }
  for (const Json& entry : ListAt(current.document, "metadata-log")) {
    if (TextAt(entry, "metadata-file") == file &&
        LongAt(entry, "timestamp-ms") == next.last_updated_ms) {
      return Outcome::kCommitted;
    }
  }
  return Outcome::kUnknown;
}

}  // namespace

void MarkAsSeal(const TableMetadata& base, SnapshotRecord& snapshot) {
  std::vector<std::string> ids = Lineage(base);
  ids.resize(std::min<size_t>(ids.size(), kCommitsNamedBySeal));
  snapshot.summary[kFollows] = Join(ids, ",");
}

void CheckNotErased(const TableMetadata& now, const TableMetadata& then) {
  if (now.current_snapshot_id == then.current_snapshot_id) return;
  const auto hides_a_past = [&](const Json& json) {
    const SnapshotRecord snapshot = SnapshotFromJson(json);
    const bool has_lost_its_parent = snapshot.parent_id && !now.FindSnapshot(*snapshot.parent_id);
    return (snapshot.summary.contains(kFollows) || has_lost_its_parent) &&
           !then.FindSnapshot(snapshot.id);
  };
  if (then.current_snapshot_id
          ? now.FindSnapshot(*then.current_snapshot_id).has_value()
          : std::ranges::none_of(now.history.snapshots.entries(), hides_a_past)) {
    return;
  }
  throw Error(
      errc::kConcurrentModification,
      Format("the version of the table at {} that the statement read is gone", now.location))
      .Hint("Nothing was written. Run the statement again.");
}

Outcome ConfirmCommit(const Context& context, const TableOperations& operations,
                      const TableMetadata& base, const TableMetadata& next,
                      const std::string& file) {
  try {
    // Versions are removed oldest first, so while the base is there no later number has been freed.
    if (context.storage->Stat(base.file)) return Outcome::kCommitted;
  } catch (const Error& error) {
    context.notice(Format("The commit could not be checked: {}", error.message()));
    return Outcome::kCommitted;
  }
  try {
    const MetadataPtr current = operations.Refresh().metadata;
    if (!current) return Outcome::kUnknown;
    const Outcome outcome = OutcomeOfOvertaken(*current, base, next, file);
    // It is not the current version, and it knows the history that has been removed.
    if (outcome != Outcome::kCommitted) Discard(context, file);
    return outcome;
  } catch (const Error& error) {
    context.notice(Format("The commit could not be checked: {}", error.message()));
    return Outcome::kUnknown;
  }
}

}  // namespace sandur::iceberg
