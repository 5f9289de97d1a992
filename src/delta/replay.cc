#include "delta/replay.h"

#include <ranges>
#include <unordered_set>

#include "core/text.h"
#include "delta/checkpoint_reader.h"
#include "delta/seal.h"
#include "io/read_ahead.h"

namespace sandur::delta {
namespace {

// Takes actions from newest to oldest, and keeps the first that it sees of each thing.
class Reconciler {
 public:
  Reconciler(const Log& log, Scope scope) : log_(log), scope_(scope), state_{.scope = scope} {}

  void TakeCommits(int64_t after, int64_t last) {
    const std::vector<std::string> paths = log_.CommitFiles(after, last);
    const auto files = OpenInTurn(log_.context(), paths);
    for (size_t i = 0; i < paths.size() && !IsComplete(); ++i) {
      VisitJsonActions(*files.Get(i), scope_, [this](std::string_view kind, const Json& body) {
        Take(kind, body, /*from_commit=*/true);
      });
      state_.sources.push_back(paths[i]);
    }
  }

  void TakeCheckpoint(const Checkpoint& checkpoint) {
    if (IsComplete()) return;
    bool has_protocol = false;
    bool has_metadata = false;
    const auto take = [&](std::string_view kind, const Json& body) {
      has_protocol |= kind == "protocol";
      has_metadata |= kind == "metaData";
      Take(kind, body, /*from_commit=*/false);
    };
    const std::vector<std::string> sidecars = ReadCheckpoint(
        log_, checkpoint, scope_, take, [this](const AddFiles& files) { TakeFiles(files); });
    if (!has_protocol || !has_metadata) {
      throw Corrupt(Format("{} lacks the table's protocol or metadata", checkpoint.parts.front()));
    }
    state_.sources.append_range(checkpoint.parts);
    state_.sources.append_range(sidecars);
  }

  void TakeState(const LogState& earlier) {
    Summary& summary = state_.summary;
    if (!std::exchange(has_protocol_, true)) summary.protocol = earlier.summary.protocol;
    if (!std::exchange(has_metadata_, true)) summary.metadata = earlier.summary.metadata;
    for (const auto& domain : earlier.summary.domains) {
      if (!seen_domains_.contains(domain.first)) summary.domains.insert(domain);
    }
    state_.transactions.insert(earlier.transactions.begin(), earlier.transactions.end());
    state_.files.reserve(earlier.files.size() + committed_.size());
    TakeFiles(earlier.files);
    if (passed_seal_) return;
    for (const auto& tombstone : earlier.tombstones) {
      if (!WasSeen(RequiredText(*tombstone, "path"), Member(*tombstone, "deletionVector")))
        state_.tombstones.push_back(tombstone);
    }
  }

  bool HasDefinition() const { return has_protocol_ && has_metadata_; }

  LogState Finish() && {
    state_.files.append_range(std::views::reverse(committed_));
    return std::move(state_);
  }

 private:
  bool WasSeen(const std::string& path, const Json& deletion_vector) const {
    if (seen_files_.empty()) return false;
    const bool is_own_key = deletion_vector.is_null() && !path.contains('%') && !path.contains(':');
    return is_own_key ? seen_files_.contains(path)
                      : seen_files_.contains(FileKey(path, deletion_vector));
  }

  void TakeFiles(const AddFiles& files) {
    for (const auto& file : files) {
      if (!WasSeen(file->path, file->deletion_vector)) state_.files.push_back(file);
    }
  }

  bool IsComplete() const {
    return scope_ == Scope::kDefinition && HasDefinition() &&
           !state_.summary.protocol.Supports("domainMetadata");
  }

  void Take(std::string_view kind, const Json& body, bool from_commit) {
    if (kind == "add" || kind == "remove") {
      if (scope_ != Scope::kDefinition) TakeFile(kind == "add", body, from_commit);
    } else if (kind == "protocol") {
      if (!std::exchange(has_protocol_, true)) state_.summary.protocol = ParseProtocol(body);
    } else if (kind == "metaData") {
      if (!std::exchange(has_metadata_, true)) state_.summary.metadata = ParseMetadata(body);
    } else if (kind == "domainMetadata") {
      const std::string name = RequiredText(body, "domain");
      if (seen_domains_.insert(name).second && OptionalFlag(body, "removed") != true) {
        state_.summary.domains[name] = RequiredText(body, "configuration");
      }
    } else if (kind == "txn" && scope_ == Scope::kEverything) {
      state_.transactions.emplace(RequiredText(body, "appId"), body);
    } else if (kind == "commitInfo" && IsSeal(body)) {
      passed_seal_ = true;
    }
  }

  void TakeFile(bool added, const Json& body, bool from_commit) {
    std::string key = FileKey(RequiredText(body, "path"), Member(body, "deletionVector"));
    // A checkpoint is reconciled already, so its own keys need not be remembered.
    if (from_commit ? !seen_files_.insert(std::move(key)).second : seen_files_.contains(key))
      return;
    if (added) {
      (from_commit ? committed_ : state_.files)
          .push_back(std::make_shared<const AddFile>(ParseAddFile(body)));
    } else if (scope_ == Scope::kEverything && !passed_seal_) {
      state_.tombstones.push_back(std::make_shared<const Json>(body));
    }
  }

  const Log& log_;
  Scope scope_;
  LogState state_;
  // Live files from commits, newest first.
  AddFiles committed_;
  std::unordered_set<std::string> seen_files_;
  std::unordered_set<std::string> seen_domains_;
  bool has_protocol_ = false;
  bool has_metadata_ = false;
  // No checkpoint may carry a tombstone from before an ERASE.
  bool passed_seal_ = false;
};

bool IsDamage(const Error& error) {
  return error.code() == errc::kCorruptFile || error.code() == errc::kCorruptMetadata ||
         error.code() == errc::kPathNotFound || error.code() == errc::kDatatypeMismatch ||
         error.code() == errc::kLimitExceeded;
}

}  // namespace

LogState Replay(const Log& log, int64_t version, Scope scope) {
  const Checkpoint beginning{.version = -1};
  std::vector<Checkpoint> starts = {log.NewestCheckpoint(version).value_or(beginning)};
  std::optional<Error> damage;
  for (size_t i = 0; i < starts.size(); ++i) {
    const Checkpoint start = starts[i];
    Reconciler reconciler(log, scope);
    try {
      reconciler.TakeCommits(start.version, version);
    } catch (const Error& error) {
      if (!damage || !IsDamage(error)) throw;
      throw Corrupt(Format("a Delta checkpoint cannot be read ({}), and {}", damage->message(),
                           error.message()));
    }
    try {
      if (!start.parts.empty()) reconciler.TakeCheckpoint(start);
    } catch (const Error& error) {
      if (!IsDamage(error)) throw;
      if (damage) continue;
      damage = error;
      // Only now, since it can take a longer listing.
      starts = log.CheckpointsUpTo(version);
      starts.push_back(beginning);
      continue;
    }
    if (!reconciler.HasDefinition()) break;
    if (damage) {
      log.context().notice(
          Format("Read the Delta log instead of a damaged checkpoint: {}", damage->message()));
    }
    return std::move(reconciler).Finish();
  }
  throw Corrupt(
      Format("the log of the Delta table at {} has no protocol or no metadata", log.table()));
}

LogState ReplayOnto(const Log& log, int64_t version, int64_t earlier, const LogState& state) {
  Reconciler reconciler(log, state.scope);
  reconciler.TakeCommits(earlier, version);
  reconciler.TakeState(state);
  return std::move(reconciler).Finish();
}

}  // namespace sandur::delta
