#include "delta/log.h"

#include <algorithm>
#include <array>
#include <mutex>
#include <ranges>

#include "core/text.h"
#include "io/location.h"
#include "table/newest_version.h"

namespace sandur::delta {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kPartDigits = 10;
// S3 lists 1,000 names at a time, and a version has two or three.
constexpr int64_t kVersionsInOnePage = 400;

std::optional<int64_t> ParseDigits(std::string_view text, size_t count) {
  if (text.size() != count || text.find_first_not_of("0123456789") != std::string_view::npos) {
    return std::nullopt;
  }
  const auto number = ParseInteger(text);
  return number == INT64_MAX ? std::nullopt : number;  // Every version must have a successor.
}

std::string FirstLine(const InputFile& file) {
  for (int64_t length = 4096;; length *= 8) {
    std::string text = file.Read(0, std::min(length, file.size()));
    const size_t end = text.find('\n');
    if (end != std::string::npos || length >= file.size()) return text.substr(0, end);
  }
}

bool IsFileAction(std::string_view line) {
  return line.ends_with("}}") &&
         (line.starts_with(R"({"add":)") || line.starts_with(R"({"remove":)") ||
          line.starts_with(R"({"cdc":)"));
}

void VisitLine(std::string_view line, const ActionVisitor& visit) {
  const Json action = ParseJson(line);
  if (!action.is_object()) throw Corrupt("an action is not an object");
  for (auto member = action.begin(); member != action.end(); ++member) {
    if (!member->is_null()) visit(member.key(), *member);
  }
}

// Runs `read`, and names the file if it turns out to be damaged.
void NamingFile(const std::string& path, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error& error) {
    if (error.code() != errc::kCorruptMetadata) throw;
    throw Corrupt(Format("the Delta log file {} is damaged: {}", path, error.message()))
        .Hint("Restore the file from a backup.");
  }
}

std::optional<int64_t> HintedCheckpoint(const Context& context, const std::string& table) {
  try {
    return RequiredCount(ParseJson(context.storage->ReadAll(LastCheckpointPath(table))), "version");
  } catch (const Error& error) {
    // Under some policies S3 refuses to say that an object is missing.
    const std::array harmless = {errc::kPathNotFound, errc::kCorruptMetadata, errc::kAccessDenied,
                                 errc::kIoError};
    if (!std::ranges::contains(harmless, error.code())) throw;
    return std::nullopt;
  }
}

}  // namespace

std::string LogFolder(const std::string& table) { return JoinPath(table, "_delta_log"); }

std::string LogPath(const std::string& table, int64_t version, std::string_view suffix) {
  return JoinPath(LogFolder(table), Format("{:020}.{}", version, suffix));
}

std::string LastCheckpointPath(const std::string& table) {
  return JoinPath(LogFolder(table), "_last_checkpoint");
}

std::optional<int64_t> RecentStart(const Context& context, const std::string& table) {
  if (!IsRemote(table)) return std::nullopt;
  const std::optional<int64_t> version = HintedCheckpoint(context, table);
  return version >= kVersionsInOnePage ? version : std::nullopt;
}

struct Log::Rest {
  int64_t end = 0;
  std::mutex mutex;
  std::optional<Listing> whole;
};

Log::Log(Context context, std::string table, std::optional<int64_t> start)
    : context_(std::move(context)), table_(std::move(table)) {
  if (start) {
    for (const std::string& name :
         context_.storage->ListNamesAfter(LogFolder(table_), Format("{:020}", *start))) {
      listed_.Note(table_, name);
    }
    listed_.DropUnfinishedCheckpoints();
    if (!listed_.checkpoints.empty() && listed_.EarliestVersion() == *start) {
      rest_ = std::make_shared<Rest>(*start);
      return;
    }
    listed_ = {};
  }
  ListBefore(INT64_MAX, listed_);
  NoteNewestVersion(context_, LogFolder(table_), LatestVersion().value_or(0));
}

Log::Log(Context context, std::string table, Listing listed, int64_t start)
    : context_(std::move(context)),
      table_(std::move(table)),
      listed_(std::move(listed)),
      rest_(std::make_shared<Rest>(start)) {}

std::optional<Log> Log::Probe(const Context& context, const std::string& table) {
  const auto exists = [&](int64_t version) {
    return context.storage->Stat(LogPath(table, version, "json")).has_value();
  };
  std::optional<int64_t> start;
  const std::optional<int64_t> latest = ProbeNewestVersion(
      context, LogFolder(table), exists, [&] { return start = HintedCheckpoint(context, table); });
  if (!latest || !start || !exists(*start)) return std::nullopt;
  const std::string checkpoint = LogPath(table, *start, "checkpoint.parquet");
  if (!context.storage->Stat(checkpoint)) return std::nullopt;
  Listing listed;
  listed.Note(table, BaseName(checkpoint));
  listed.commits.insert_range(std::views::iota(*start, *latest + 1));
  return Log(context, table, std::move(listed), *start);
}

void Log::ListBefore(int64_t end, Listing& listing) const {
  const std::string folder = LogFolder(table_);
  const std::string first_unwanted = Format("{:020}", end);
  if (IsRemote(folder)) {
    for (FileInfo& file : context_.storage->List(folder)) {
      if (file.name >= first_unwanted) break;
      if (const auto commit = listing.Note(table_, file.name))
        listing.files.emplace(*commit, std::move(file));
    }
  } else {
    for (const std::string& name : context_.storage->ListNames(folder)) {
      if (name < first_unwanted) listing.Note(table_, name);
    }
  }
  listing.DropUnfinishedCheckpoints();
}

const Log::Listing& Log::From(int64_t version) const {
  if (!rest_ || version >= rest_->end) return listed_;
  const std::scoped_lock lock(rest_->mutex);
  if (!rest_->whole) {
    Listing whole = listed_;
    ListBefore(rest_->end, whole);
    rest_->whole = std::move(whole);
  }
  return *rest_->whole;
}

std::optional<int64_t> Log::Listing::Note(const std::string& table, const std::string& name) {
  const auto version =
      ParseDigits(std::string_view(name).substr(0, kVersionDigits), kVersionDigits);
  if (!version || name.ends_with(".crc")) return std::nullopt;
  const std::vector<std::string> words = Split(name, '.');
  if (words.size() < 2 || words[0].size() != kVersionDigits) return std::nullopt;
  if (words.size() == 2 && words[1] == "json") {
    commits.insert(*version);
    return version;
  }
  if (words[1] == "checkpoint") {
    NoteCheckpoint(*version, words, JoinPath(LogFolder(table), name));
  } else if (words.size() == 4 && name.ends_with(".compacted.json")) {
    const auto last = ParseDigits(words[1], kVersionDigits);
    if (last && *last > *version) compactions.emplace(*last, *version);
  }
  return std::nullopt;
}

void Log::Listing::NoteCheckpoint(int64_t version, const std::vector<std::string>& words,
                                  const std::string& path) {
  const bool parquet = words.back() == "parquet";
  if ((words.size() == 3 && parquet) || (words.size() == 4 && (parquet || words[3] == "json"))) {
    checkpoints[{version, BaseName(path)}].paths.push_back(path);
  } else if (words.size() == 5 && parquet) {
    const auto part = ParseDigits(words[2], kPartDigits);
    const auto count = ParseDigits(words[3], kPartDigits);
    if (!part || !count || *part < 1 || *part > *count) return;
    Parts& parts = checkpoints[{version, words[3]}];
    parts.expected = *count;
    parts.paths.push_back(path);
  }
}

void Log::Listing::DropUnfinishedCheckpoints() {
  std::erase_if(checkpoints, [](const auto& entry) {
    return std::ssize(entry.second.paths) != entry.second.expected;
  });
}

bool Log::Listing::HasCommits(int64_t first, int64_t last) const {
  return std::distance(commits.lower_bound(first), commits.upper_bound(last)) == last - first + 1;
}

int64_t Log::Listing::EarliestVersion() const {
  return commits.contains(0) || checkpoints.empty() ? 0 : checkpoints.begin()->first.first;
}

std::optional<int64_t> Log::LatestVersion() const {
  std::optional<int64_t> latest;
  if (!listed_.commits.empty()) latest = *listed_.commits.rbegin();
  if (!listed_.checkpoints.empty())
    latest = std::max(latest.value_or(0), listed_.checkpoints.rbegin()->first.first);
  return latest;
}

int64_t Log::EarliestVersion() const { return Whole().EarliestVersion(); }

int64_t Log::EarliestListedVersion() const { return listed_.EarliestVersion(); }

int64_t Log::EarliestUnbrokenVersion() const {
  const Listing& all = Whole();
  int64_t missing = LatestVersion().value_or(0);
  while (all.commits.contains(missing)) --missing;
  if (missing < 0) return 0;
  const auto checkpoint = all.checkpoints.lower_bound({missing, ""});
  return checkpoint == all.checkpoints.end() ? missing : checkpoint->first.first;
}

std::vector<Checkpoint> Log::CheckpointsUpTo(int64_t version) const {
  std::vector<Checkpoint> found;
  for (const auto& [key, parts] : std::views::reverse(Whole().checkpoints)) {
    if (key.first <= version) found.push_back({key.first, parts.paths});
  }
  return found;
}

std::optional<Checkpoint> Log::NewestCheckpoint(int64_t version) const {
  for (const auto& [key, parts] : std::views::reverse(From(version).checkpoints)) {
    if (key.first <= version) return Checkpoint{key.first, parts.paths};
  }
  return std::nullopt;
}

std::vector<std::string> Log::CommitFiles(int64_t after, int64_t last) const {
  const Listing& listing = From(after + 1);
  std::vector<std::string> paths;
  for (int64_t version = last; version > after; --version) {
    const auto widest = listing.compactions.lower_bound({version, after + 1});
    if (widest != listing.compactions.end() && widest->first == version &&
        !listing.HasCommits(widest->second, version)) {
      paths.push_back(LogPath(table_, widest->second, Format("{:020}.compacted.json", version)));
      version = widest->second;
      continue;
    }
    paths.push_back(LogPath(table_, version, "json"));
    // A listing can miss a file that was committed while it ran, and yet show a later one.
    if (!listing.commits.contains(version) && !context_.storage->Stat(paths.back())) {
      throw Corrupt(Format("the log of the Delta table at {} has a gap: version {} is missing",
                           table_, version))
          .Hint(Format("Restore {} from a backup.", paths.back()));
    }
  }
  return paths;
}

std::optional<FileInfo> Log::Info(int64_t version) const {
  if (const auto listed = listed_.files.find(version); listed != listed_.files.end())
    return listed->second;
  return context_.storage->Stat(LogPath(table_, version, "json"));
}

CommitStamp Log::Stamp(int64_t version) const {
  CommitStamp stamp{LogPath(table_, version, "json")};
  std::optional<FileInfo> info = Info(version);
  try {
    if (info) stamp.first_line = FirstLine(*context_.storage->Open(stamp.path));
  } catch (const Error& error) {
    if (error.code() != errc::kPathNotFound) throw;
    info.reset();  // Removed since it was listed.
  }
  const auto& checkpoints = (info ? listed_ : From(version)).checkpoints;
  if (const auto found = checkpoints.lower_bound({version, ""});
      !info && found != checkpoints.end() && found->first.first == version) {
    stamp.path = found->second.paths.front();
    info = context_.storage->Stat(stamp.path);
  }
  if (info) {
    stamp.size_bytes = info->size_bytes;
    stamp.modified_ms = info->modified_ms;
  }
  if (Trim(stamp.first_line).empty()) return stamp;
  NamingFile(stamp.path, [&] {
    VisitLine(stamp.first_line, [&](std::string_view kind, const Json& body) {
      if (kind != "commitInfo") return;
      stamp.in_commit_timestamp = OptionalCount(body, "inCommitTimestamp");
      if (Member(body, "txnId").is_string()) stamp.transaction_id = OptionalText(body, "txnId");
    });
  });
  return stamp;
}

void ReadJsonActions(const Context& context, const std::string& path, Scope scope,
                     const ActionVisitor& visit) {
  context.cancellation->Check();
  VisitJsonActions(*context.storage->Open(path), scope, visit);
}

void VisitJsonActions(const InputFile& file, Scope scope, const ActionVisitor& visit) {
  const std::string text = file.Read(0, file.size());
  NamingFile(file.path(), [&] {
    if (text.empty()) throw Corrupt("it is empty");
    for (std::string_view rest = text; !rest.empty();) {
      const size_t newline = rest.rfind('\n');
      const bool first = newline == std::string_view::npos;
      const std::string_view line = Trim(first ? rest : rest.substr(newline + 1));
      rest = rest.substr(0, first ? 0 : newline);
      if (line.empty() || (scope == Scope::kDefinition && IsFileAction(line))) continue;
      VisitLine(line, visit);
    }
  });
}

}  // namespace sandur::delta
