#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "delta/actions.h"
#include "io/context.h"

namespace sandur::delta {

std::string LogFolder(const std::string& table);
// `suffix` is "json" for a commit, "crc" or "checkpoint.parquet".
std::string LogPath(const std::string& table, int64_t version, std::string_view suffix);
std::string LastCheckpointPath(const std::string& table);

struct Checkpoint {
  int64_t version = 0;
  std::vector<std::string> parts{};
};

// What tells one commit file from another, without reading all of it.
struct CommitStamp {
  std::string path{};
  int64_t size_bytes = 0;
  int64_t modified_ms = 0;
  // From its commitInfo, if that comes first.
  std::optional<int64_t> in_commit_timestamp{};
  std::optional<std::string> transaction_id{};
  std::string first_line{};

  bool operator==(const CommitStamp&) const = default;
};

// For a long log in an object store, the version that `_last_checkpoint` names.
std::optional<int64_t> RecentStart(const Context& context, const std::string& table);

// One listing of a table's `_delta_log`. Safe to share between threads.
class Log {
 public:
  // With `start`, which is only a hint, the versions before it are listed when first needed.
  Log(Context context, std::string table, std::optional<int64_t> start = std::nullopt);

  // A long local log from its last checkpoint on, if that can be told without listing it.
  static std::optional<Log> Probe(const Context& context, const std::string& table);

  const Context& context() const { return context_; }
  const std::string& table() const { return table_; }
  const std::set<int64_t>& commits() const { return Whole().commits; }
  bool HasCommit(int64_t version) const { return From(version).commits.contains(version); }

  // Empty if there is no table.
  std::optional<int64_t> LatestVersion() const;
  // The oldest version that can still be rebuilt.
  int64_t EarliestVersion() const;
  // The same among those that were listed at first.
  int64_t EarliestListedVersion() const;
  // The oldest version that can be rebuilt and from which every later commit is there.
  int64_t EarliestUnbrokenVersion() const;
  // Those whose parts are all there, newest first.
  std::vector<Checkpoint> CheckpointsUpTo(int64_t version) const;
  // The first of them.
  std::optional<Checkpoint> NewestCheckpoint(int64_t version) const;
  // The files that cover the versions in (after, last], newest first. Throws kCorruptMetadata if
  // one is missing. A compaction only stands in for commits that are gone, since there are
  // compactions whose actions were never reconciled.
  std::vector<std::string> CommitFiles(int64_t after, int64_t last) const;

  // Of the version's checkpoint, if the commit itself is gone.
  CommitStamp Stamp(int64_t version) const;
  // Of the commit's file, if there is one.
  std::optional<FileInfo> Info(int64_t version) const;

 private:
  struct Parts {
    int64_t expected = 1;
    std::vector<std::string> paths{};
  };

  struct Listing {
    // Gives the version if it is a commit.
    std::optional<int64_t> Note(const std::string& table, const std::string& name);
    void NoteCheckpoint(int64_t version, const std::vector<std::string>& words,
                        const std::string& path);
    void DropUnfinishedCheckpoints();
    bool HasCommits(int64_t first, int64_t last) const;
    int64_t EarliestVersion() const;

    std::set<int64_t> commits;
    // Of commits, where listing them costs nothing and asking for one does.
    std::map<int64_t, FileInfo> files;
    // Each is (last version, first version).
    std::set<std::pair<int64_t, int64_t>> compactions;
    // By version, and what its parts' names share.
    std::map<std::pair<int64_t, std::string>, Parts> checkpoints;
  };

  struct Rest;

  Log(Context context, std::string table, Listing listed, int64_t start);

  void ListBefore(int64_t end, Listing& listing) const;
  const Listing& Whole() const { return From(0); }
  // Holds at least the versions from this one on.
  const Listing& From(int64_t version) const;

  Context context_;
  std::string table_;
  Listing listed_;
  // Set if `listed_` starts at a checkpoint, with more before it.
  std::shared_ptr<Rest> rest_;
};

// Visits the actions of a JSON log file, last first. Some outside `scope` may be passed over.
void ReadJsonActions(const Context& context, const std::string& path, Scope scope,
                     const ActionVisitor& visit);
// The same for a file that is open.
void VisitJsonActions(const InputFile& file, Scope scope, const ActionVisitor& visit);

}  // namespace sandur::delta
