#include "delta/time_travel.h"

#include <algorithm>

#include "core/settings.h"
#include "core/text.h"
#include "core/value_text.h"
#include "delta/properties.h"

namespace sandur::delta {
namespace {

std::string TimeText(const Log& log, int64_t ms) {
  constexpr int64_t kLimit = INT64_MAX / 2000;
  return FormatValue(std::clamp(ms, -kLimit, kLimit) * 1000, Type::Of(TypeKind::kTimestamp),
                     log.context().settings->time_zone());
}

// When each commit that can be travelled to was made.
class CommitTimes {
 public:
  CommitTimes(const Log& log, const Summary& latest)
      : log_(log),
        versions_(log.commits().lower_bound(log.EarliestVersion()), log.commits().end()) {
    const Properties& configuration = latest.metadata.configuration;
    const int64_t recorded_from =
        latest.HasCommitTimestamps()
            ? GetInteger(configuration, property::kTimestampsSinceVersion).value_or(0)
            : INT64_MAX;
    for (const int64_t version : versions_) {
      if (version >= recorded_from) break;
      const auto info = log.context().storage->Stat(LogPath(log.table(), version, "json"));
      const int64_t modified = info ? info->modified_ms : 0;
      // As in Spark, a file that is no newer than the one before counts as a millisecond later.
      file_times_.push_back(file_times_.empty() ? modified
                                                : std::max(modified, file_times_.back() + 1));
    }
  }

  int64_t VersionAt(int64_t ms) const {
    if (versions_.empty()) throw NotFound(ms, "its log has no commit left to date it by");
    // Recorded times take precedence, since copying a table renews its files' times.
    const size_t recorded = file_times_.size();
    const bool use_recorded = recorded < versions_.size() && TimeOf(recorded) <= ms;
    size_t low = use_recorded ? recorded : 0;
    size_t high = use_recorded ? versions_.size() : recorded;
    while (low < high) {
      const size_t middle = low + (high - low) / 2;
      if (TimeOf(middle) <= ms) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    const int64_t newest = TimeOf(versions_.size() - 1);
    if (low == 0 || ms > newest) {
      throw NotFound(ms, Format("its commits are from {} to {}", TimeText(log_, TimeOf(0)),
                                TimeText(log_, newest)));
    }
    return versions_[low - 1];
  }

 private:
  int64_t TimeOf(size_t index) const {
    if (index < file_times_.size()) return file_times_[index];
    const CommitStamp stamp = log_.Stamp(versions_[index]);
    if (stamp.in_commit_timestamp) return *stamp.in_commit_timestamp;
    throw Corrupt(Format("{} lacks its in-commit timestamp", stamp.path));
  }

  Error NotFound(int64_t ms, std::string_view reason) const {
    return {errc::kVersionNotFound, Format("the Delta table at {} has no version at {}: {}",
                                           log_.table(), TimeText(log_, ms), reason)};
  }

  const Log& log_;
  std::vector<int64_t> versions_;
  // For the first versions, up to the one that began to record its time.
  std::vector<int64_t> file_times_;
};

}  // namespace

int64_t ResolveVersion(const Log& log, const Summary& latest, const AsOf& as_of) {
  if (const auto* time = std::get_if<AsOfTimestamp>(&as_of)) {
    return CommitTimes(log, latest).VersionAt(time->ms);
  }
  const auto* name = std::get_if<std::string>(&as_of);
  const std::string text = name != nullptr ? *name : std::to_string(std::get<int64_t>(as_of));
  const std::optional<int64_t> version = ParseInteger(text);
  const int64_t first = log.EarliestVersion();
  const int64_t last = log.LatestVersion().value_or(first);
  if (version && *version >= first && *version <= last) return *version;
  throw Error(errc::kVersionNotFound,
              Format("the Delta table at {} has no version {}: it has versions {} to {}{}",
                     log.table(), version ? text : QuoteString(text), first, last,
                     version ? "" : ", and Delta has no branches or tags"));
}

}  // namespace sandur::delta
