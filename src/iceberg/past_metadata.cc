#include "iceberg/past_metadata.h"

#include <algorithm>
#include <functional>
#include <set>

#include "iceberg/history.h"

namespace sandur::iceberg {
namespace {

struct Crossing {
  // The version right before `first`, if its file is still there.
  MetadataPtr before{};
  MetadataPtr first{};
};

// Another writer's commit may remove the oldest files at any moment.
MetadataPtr ReadUnlessGone(const Storage& storage, const std::string& file) {
  try {
    return ReadMetadata(storage, file);
  } catch (const Error& error) {
    if (error.code() != errc::kPathNotFound) throw;
    return nullptr;
  }
}

// The oldest version at hand of which `holds` is true, as it is of `latest` and of all in between.
Crossing FindFirst(const Storage& storage, const MetadataPtr& latest,
                   const std::function<bool(const TableMetadata&)>& holds) {
  Crossing found{.first = latest};
  std::set<std::string> searched;
  // A log holds only recent versions, but the oldest of them has a log of its own.
  while (!found.before && searched.insert(found.first->file).second) {
    const std::vector<std::string> files = LoggedFiles(storage, *latest, *found.first);
    for (size_t low = 0, high = files.size(); low < high;) {
      const size_t middle = low + (high - low) / 2;
      MetadataPtr version = ReadUnlessGone(storage, files[middle]);
      if (version && holds(*version)) {
        found.first = std::move(version);
        high = middle;
      } else {
        found.before = std::move(version);
        low = middle + 1;
      }
    }
  }
  const Json::array_t& log = ListAt(found.first->document, "metadata-log");
  if (found.before && (log.empty() || latest->TryResolve(TextAt(log.back(), "metadata-file")) !=
                                          found.before->file)) {
    found.before = nullptr;
  }
  return found;
}

}  // namespace

MetadataPtr MetadataThatAdded(const Storage& storage, const MetadataPtr& latest,
                              const SnapshotRecord& snapshot) {
  const auto [before, first] = FindFirst(storage, latest, [&](const TableMetadata& version) {
    return version.FindSnapshot(snapshot.id).has_value();
  });
  const Json::array_t& log = ListAt(first->document, "metadata-log");
  if (before || first->last_updated_ms <= snapshot.timestamp_ms) return first;
  // Without its predecessor, go by the time that the log gives for that.
  const bool added = log.empty() ? first->history.snapshots.entries().size() == 1
                                 : LongAt(log.back(), "timestamp-ms") < snapshot.timestamp_ms;
  return added ? first : nullptr;
}

MetadataPtr MetadataAt(const Storage& storage, const MetadataPtr& latest, int64_t ms) {
  const auto later = [&](const TableMetadata& version) { return version.last_updated_ms > ms; };
  return later(*latest) ? FindFirst(storage, latest, later).before : latest;
}

}  // namespace sandur::iceberg
