#include "delta/known_state.h"

#include <algorithm>
#include <ranges>

#include "io/file_cache.h"

namespace sandur::delta {
namespace {

// Reading a commit takes about as long as reading this many files from a checkpoint.
constexpr int64_t kFilesPerCommit = 100;

struct KnownState {
  int64_t version = 0;
  CommitStamp stamp;
  // Cached by itself, so that one too large to keep still serves while a statement holds it.
  std::weak_ptr<const LogState> state;
};

size_t MemoryBytes(const LogState& state) {
  constexpr size_t kActionBytes = 1024;
  size_t bytes = kActionBytes * (state.tombstones.size() + state.transactions.size()) +
                 Dump(state.summary.metadata.body).size();
  for (const auto& file : state.files) {
    bytes += sizeof(AddFile) + file->path.size() + file->stats.size() +
             file->partition_values.size() * sizeof(PartitionValues::value_type);
    if (!file->deletion_vector.is_null() || !file->tags.is_null()) bytes += kActionBytes;
  }
  return bytes;
}

bool IsWorthCatchingUp(const Log& log, int64_t from, int64_t to, const LogState& state) {
  const std::optional<Checkpoint> checkpoint = log.NewestCheckpoint(to);
  return !checkpoint || checkpoint->version <= from ||
         to - from <= 1 + std::ssize(state.files) / kFilesPerCommit;
}

// A commit that is still the same file has the same history behind it. A table that was dropped and
// made again has other files, and one that was erased or cleaned up has lost its oldest.
bool Continues(const Log& log, const KnownState& known, int64_t version) {
  return std::ranges::all_of(std::views::iota(known.version + 1, version + 1),
                             [&](int64_t later) { return log.HasCommit(later); }) &&
         log.Stamp(known.version) == known.stamp;
}

}  // namespace

std::shared_ptr<const LogState> StateAt(const Log& log, int64_t version, const CommitStamp& stamp,
                                        Scope scope) {
  FileCache& cache = CacheOf(*log.context().storage);
  const auto known = cache.Find<KnownState>(log.table());
  cache.Find<LogState>(log.table());  // Marks it as used.
  std::shared_ptr<const LogState> state = known ? known->state.lock() : nullptr;
  const bool serves = state && state->scope >= scope;
  if (serves && known->version == version && known->stamp == stamp) return state;

  const bool continues = serves && known->version < version &&
                         IsWorthCatchingUp(log, known->version, version, *state) &&
                         Continues(log, *known, version);
  state = std::make_shared<const LogState>(
      continues ? ReplayOnto(log, version, known->version, *state) : Replay(log, version, scope));
  // A look at the past must not displace the present.
  if (version == log.LatestVersion() && stamp.size_bytes > 0) {
    cache.Keep(log.table(), state, MemoryBytes(*state));
    cache.Keep(log.table(), std::make_shared<const KnownState>(version, stamp, state),
               stamp.first_line.size());
  }
  return state;
}

}  // namespace sandur::delta
