#include "delta/log_retention.h"

#include <algorithm>
#include <set>

#include "core/calendar.h"
#include "core/text.h"
#include "delta/checkpoint_reader.h"
#include "delta/properties.h"
#include "io/location.h"
#include "table/retention.h"

namespace sandur::delta {
namespace {

constexpr int64_t kDefaultLogRetentionMs = 30 * kDayMs;
constexpr size_t kVersionDigits = 20;

// Of a commit, checksum, checkpoint or compaction.
std::optional<int64_t> VersionOf(std::string_view name) {
  if (name.find('.') != kVersionDigits) return std::nullopt;
  return ParseInteger(name.substr(0, kVersionDigits));
}

// Most checkpoints find nothing to do, and learn that without listing a long log again.
bool MayHaveExpired(const Log& log, int64_t cutoff_ms) {
  if (const auto creation = log.Info(0); creation && creation->modified_ms > cutoff_ms)
    return false;
  const std::vector<Checkpoint> newest_first = log.CheckpointsUpTo(INT64_MAX);
  const auto first = std::ranges::find_last_if(newest_first, [&](const Checkpoint& checkpoint) {
    return !log.commits().empty() && checkpoint.version > *log.commits().begin();
  });
  return !first.empty() && log.Stamp(first.front().version).modified_ms <= cutoff_ms;
}

// A commit counts as no older than any before it.
int64_t NewestExpiredCommit(const std::vector<FileInfo>& files, int64_t cutoff_ms) {
  int64_t newest = -1;
  for (const FileInfo& file : files) {
    const std::optional<int64_t> version = VersionOf(file.name);
    if (!version || file.name.substr(kVersionDigits) != ".json") continue;
    if (file.modified_ms > cutoff_ms) break;
    newest = *version;
  }
  return newest;
}

void CheckReadable(const Log& log, const Checkpoint& checkpoint) {
  bool has_protocol = false;
  bool has_metadata = false;
  ReadCheckpoint(log, checkpoint, Scope::kEverything, [&](std::string_view kind, const Json&) {
    has_protocol |= kind == "protocol";
    has_metadata |= kind == "metaData";
  });
  if (!has_protocol || !has_metadata)
    throw Corrupt(Format("{} lacks the table's protocol or metadata", checkpoint.parts.front()));
}

void RemoveWithChecksums(const Context& context, const std::string& folder,
                         const std::vector<FileInfo>& files,
                         const std::function<bool(const FileInfo&)>& has_expired) {
  for (const FileInfo& file : files) {
    if (file.is_directory || !has_expired(file)) continue;
    context.cancellation->Check();
    const std::string checksum = Format(".{}.crc", file.name);  // Hadoop's.
    if (std::ranges::binary_search(files, checksum, {}, &FileInfo::name))
      context.storage->Remove(JoinPath(folder, checksum));
    context.storage->Remove(JoinPath(folder, file.name));
  }
}

void RemoveUnusedSidecars(const Log& log, int64_t first_version, int64_t cutoff_ms) {
  const std::string folder = JoinPath(LogFolder(log.table()), "_sidecars");
  const std::vector<FileInfo> files = log.context().storage->List(folder);
  if (files.empty() || log.context().storage->Stat(folder).value_or(FileInfo{}).is_link) return;
  std::set<std::string> used;
  const Log now(log.context(), log.table());
  for (const Checkpoint& checkpoint : now.CheckpointsUpTo(INT64_MAX)) {
    if (checkpoint.version < first_version) break;
    for (const std::string& sidecar : ReadCheckpoint(now, checkpoint, Scope::kDefinition,
                                                     [](std::string_view, const Json&) {})) {
      used.insert(BaseName(sidecar));
    }
  }
  // A checkpoint that is being written has its sidecars first.
  const int64_t before_ms = std::min(cutoff_ms, log.context().now_ms() - kDayMs);
  RemoveWithChecksums(log.context(), folder, files, [&](const FileInfo& file) {
    return file.name.ends_with(".parquet") && file.modified_ms < before_ms &&
           !used.contains(file.name);
  });
}

void RemoveIfExpired(const Log& log, const Summary& latest) {
  const Properties& configuration = latest.metadata.configuration;
  if (GetFlag(configuration, "delta.enableExpiredLogCleanup") == false ||
      GetFlag(configuration, kGcEnabled) == false) {
    return;
  }
  const Context& context = log.context();
  const int64_t retention_ms =
      GetDurationMs(configuration, "delta.logRetentionDuration").value_or(kDefaultLogRetentionMs);
  // As in Spark, by whole days.
  const int64_t cutoff_ms = FloorDiv(context.now_ms() - retention_ms, kDayMs) * kDayMs;
  if (!MayHaveExpired(log, cutoff_ms)) return;

  const std::string folder = LogFolder(log.table());
  const std::vector<FileInfo> files = context.storage->List(folder);
  const std::vector<Checkpoint> expired =
      log.CheckpointsUpTo(NewestExpiredCommit(files, cutoff_ms));
  if (expired.empty()) return;
  const Checkpoint& start = expired.front();
  // History from before a feature was dropped may go only all at once.
  if (start.version < GetInteger(configuration, "delta.requireCheckpointProtectionBeforeVersion"))
    return;
  CheckReadable(log, start);
  log.CommitFiles(start.version, log.LatestVersion().value_or(start.version));  // Throws at a gap.
  // Oldest first, which is how the names sort.
  RemoveWithChecksums(context, folder, files, [&](const FileInfo& file) {
    return VersionOf(file.name).value_or(INT64_MAX) < start.version;
  });
  RemoveUnusedSidecars(log, start.version, cutoff_ms);
}

}  // namespace

void RemoveExpiredLog(const Log& log, const Summary& latest) {
  try {
    RemoveIfExpired(log, latest);
  } catch (const Error& error) {
    log.context().notice(Format("Expired log files were left in place: {}", error.message()));
  }
}

}  // namespace sandur::delta
