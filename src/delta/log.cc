#include "delta/log.h"

#include <algorithm>
#include <ranges>

#include "core/text.h"
#include "io/location.h"

namespace sandur::delta {
namespace {

constexpr size_t kVersionDigits = 20;
constexpr size_t kPartDigits = 10;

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

}  // namespace

std::string LogFolder(const std::string& table) { return JoinPath(table, "_delta_log"); }

std::string LogPath(const std::string& table, int64_t version, std::string_view suffix) {
  return JoinPath(LogFolder(table), Format("{:020}.{}", version, suffix));
}

std::string LastCheckpointPath(const std::string& table) {
  return JoinPath(LogFolder(table), "_last_checkpoint");
}

Log::Log(Context context, std::string table)
    : context_(std::move(context)), table_(std::move(table)) {
  for (const std::string& name : context_.storage->ListNames(LogFolder(table_))) Note(name);
  std::erase_if(checkpoints_, [](const auto& entry) {
    return std::ssize(entry.second.paths) != entry.second.expected;
  });
}

void Log::Note(const std::string& name) {
  const auto version =
      ParseDigits(std::string_view(name).substr(0, kVersionDigits), kVersionDigits);
  if (!version || name.ends_with(".crc")) return;
  const std::vector<std::string> words = Split(name, '.');
  if (words.size() < 2 || words[0].size() != kVersionDigits) return;
  if (words.size() == 2 && words[1] == "json") {
    commits_.insert(*version);
  } else if (words[1] == "checkpoint") {
    NoteCheckpoint(*version, words, name);
  } else if (words.size() == 4 && name.ends_with(".compacted.json")) {
    const auto last = ParseDigits(words[1], kVersionDigits);
    if (last && *last > *version) compactions_.emplace(*last, *version);
  }
}

void Log::NoteCheckpoint(int64_t version, const std::vector<std::string>& words,
                         const std::string& name) {
  const bool parquet = words.back() == "parquet";
  const std::string path = JoinPath(LogFolder(table_), name);
  if ((words.size() == 3 && parquet) || (words.size() == 4 && (parquet || words[3] == "json"))) {
    checkpoints_[{version, name}].paths.push_back(path);
  } else if (words.size() == 5 && parquet) {
    const auto part = ParseDigits(words[2], kPartDigits);
    const auto count = ParseDigits(words[3], kPartDigits);
    if (!part || !count || *part < 1 || *part > *count) return;
    Parts& parts = checkpoints_[{version, words[3]}];
    parts.expected = *count;
    parts.paths.push_back(path);
  }
}

std::optional<int64_t> Log::LatestVersion() const {
  std::optional<int64_t> latest;
  if (!commits_.empty()) latest = *commits_.rbegin();
  if (!checkpoints_.empty())
    latest = std::max(latest.value_or(0), checkpoints_.rbegin()->first.first);
  return latest;
}

int64_t Log::EarliestVersion() const {
  return commits_.contains(0) || checkpoints_.empty() ? 0 : checkpoints_.begin()->first.first;
}

int64_t Log::EarliestUnbrokenVersion() const {
  int64_t missing = LatestVersion().value_or(0);
  while (commits_.contains(missing)) --missing;
  if (missing < 0) return 0;
  const auto checkpoint = checkpoints_.lower_bound({missing, ""});
  return checkpoint == checkpoints_.end() ? missing : checkpoint->first.first;
}

std::vector<Checkpoint> Log::CheckpointsUpTo(int64_t version) const {
  std::vector<Checkpoint> found;
  for (const auto& [key, parts] : std::views::reverse(checkpoints_)) {
    if (key.first <= version) found.push_back({key.first, parts.paths});
  }
  return found;
}

bool Log::HasCommits(int64_t first, int64_t last) const {
  return std::distance(commits_.lower_bound(first), commits_.upper_bound(last)) == last - first + 1;
}

std::vector<std::string> Log::CommitFiles(int64_t after, int64_t last) const {
  std::vector<std::string> paths;
  for (int64_t version = last; version > after; --version) {
    const auto widest = compactions_.lower_bound({version, after + 1});
    if (widest != compactions_.end() && widest->first == version &&
        !HasCommits(widest->second, version)) {
      paths.push_back(LogPath(table_, widest->second, Format("{:020}.compacted.json", version)));
      version = widest->second;
      continue;
    }
    paths.push_back(LogPath(table_, version, "json"));
    // A listing can miss a file that was committed while it ran, and yet show a later one.
    if (!commits_.contains(version) && !context_.storage->Stat(paths.back())) {
      throw Corrupt(Format("the log of the Delta table at {} has a gap: version {} is missing",
                           table_, version))
          .Hint(Format("Restore {} from a backup.", paths.back()));
    }
  }
  return paths;
}

CommitStamp Log::Stamp(int64_t version) const {
  CommitStamp stamp{LogPath(table_, version, "json")};
  std::optional<FileInfo> info = context_.storage->Stat(stamp.path);
  if (info) {
    stamp.first_line = FirstLine(*context_.storage->Open(stamp.path));
  } else if (const auto found = checkpoints_.lower_bound({version, ""});
             found != checkpoints_.end() && found->first.first == version) {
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
  const std::string text = context.storage->ReadAll(path);
  NamingFile(path, [&] {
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
