#pragma once

#include <algorithm>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

#include "core/text.h"
#include "faulty_disk.h"
#include "sandur/session.h"
#include "support/testing.h"

namespace sandur::test {

struct Layout {
  const char* name;
  const char* format;
  // Which make the next commit do all that one can, such as a checkpoint or a clean-up.
  const char* properties;
  bool by_path = false;
};

inline constexpr Layout kIceberg{"Iceberg", "iceberg",
                                 "'write.metadata.delete-after-commit.enabled' = 'true', "
                                 "'write.metadata.previous-versions-max' = '1'"};
inline constexpr Layout kDelta{
    "Delta", "delta", "'delta.checkpointInterval' = '1', 'delta.enableChangeDataFeed' = 'true'"};
inline constexpr Layout kHadoop{"Hadoop", "iceberg", kIceberg.properties, /*by_path=*/true};
inline constexpr Layout kPositionDeletes{"PositionDeletes", "iceberg",
                                         "'write.update.mode' = 'merge-on-read'"};
inline constexpr Layout kIcebergVectors{
    "IcebergVectors", "iceberg", "'format-version' = '3', 'write.update.mode' = 'merge-on-read'"};
inline constexpr Layout kDeltaVectors{"DeltaVectors", "delta",
                                      "'delta.enableDeletionVectors' = 'true'"};
inline constexpr Layout kDeltaMapping{"DeltaMapping", "delta",
                                      "'delta.columnMapping.mode' = 'name'"};

// A warehouse on a faulty disk, with one table in the namespace `n`. Statements call it ${t}, and
// one that does not exist yet ${u}.
class Lake {
 public:
  explicit Lake(const Layout& layout, const std::string& setup = "") : layout_(layout) {
    Prepare(
        "CREATE NAMESPACE n; CREATE TABLE ${t} ${using} AS SELECT * FROM VALUES (1, 10, 'x'), (2, "
        "20, 'x'), (3, 30, 'y') AS v(id, n, p)" +
        (setup.empty() ? "" : ";" + setup));
  }

  // Runs statements, and makes what they leave the starting state.
  void Prepare(const std::string& script) {
    Run(script);
    start_ = ReadImage(root_);
  }

  const std::string& root() const { return root_; }
  const DiskImage& start() const { return start_; }
  FaultyDisk& disk() { return disk_; }
  Session& session() { return session_; }
  const std::string& notices() const { return notices_; }

  // Runs statements in a second session. Throws if one fails.
  void Run(const std::string& script) {
    for (const std::string& statement : Split(script, ';')) other_.Sql(statement);
  }

  // Runs one statement from the starting state, and returns its error.
  std::optional<Error> Attempt(const std::string& statement, FaultyDisk::Hook hook) {
    Reset();
    // A new value gives it a new storage, which remembers no metadata and so makes the same calls.
    session_.SetConf("test.attempt", std::to_string(++attempts_));
    try {
      disk_.Watch(std::move(hook), [&] { session_.Sql(statement); });
    } catch (const Error& error) {
      return error;
    }
    return std::nullopt;
  }

  // What `statement` asks of the disk when nothing goes wrong.
  std::vector<DiskCall> CallsOf(const std::string& statement) {
    std::vector<DiskCall> calls;
    const std::optional<Error> error = Attempt(statement, [&](const DiskCall& call) {
      calls.push_back(call);
      return 0;
    });
    if (error) throw Error(*error);
    return calls;
  }

  void Reset() {
    if (ReadImage(root_) != start_) WriteImage(root_, start_);
    notices_.clear();
  }

  // The files that have appeared since the start.
  std::vector<std::string> NewFiles() const {
    std::vector<std::string> paths;
    for (const auto& [path, bytes] : ReadImage(root_)) {
      if (!start_.contains(path) && !path.contains("catalog.db")) paths.push_back(path);
    }
    return paths;
  }

  // All that a reader sees: namespaces, columns and rows.
  std::string State() {
    return Lines("SHOW NAMESPACES") + "t: " + Lines("SELECT * FROM ${t}") +
           "u: " + Lines("SELECT * FROM ${u}");
  }

  std::string StateAfter(const std::string& script) {
    Reset();
    Run(script);
    return State();
  }

  // Sorted.
  std::string Lines(const std::string& query) {
    std::ostringstream out;
    try {
      other_.Sql(query).Print(out, OutputFormat::kCsv);
    } catch (const Error& error) {
      return error.code() == errc::kTableOrViewNotFound ? "none " : error.what();
    }
    std::vector<std::string> lines = Split(Trim(out.str()), '\n');
    std::ranges::sort(lines);
    return Join(lines, " ") + " ";
  }

 private:
  std::string NameOf(const std::string& table) const {
    return layout_.by_path ? Format("{}.`{}/{}`", layout_.format, root_, table) : "n." + table;
  }

  // With one thread, a statement makes the same calls in the same order every time.
  Session Connect() {
    return Session({.warehouse = root_ + "/w",
                    .conf = {{"sandur.threads", "1"}},
                    .variables = {{"t", NameOf("t")},
                                  {"u", NameOf("u")},
                                  {"using", Format("USING {} PARTITIONED BY (p) TBLPROPERTIES ({})",
                                                   layout_.format, layout_.properties)}},
                    .on_notice = [this](std::string_view text) { notices_ += text; }});
  }

  Layout layout_;
  TempFolder folder_;
  std::string root_ = std::filesystem::canonical(folder_.path());
  FaultyDisk disk_{root_};
  std::string notices_;
  Session session_ = Connect();
  Session other_ = Connect();
  DiskImage start_;
  int attempts_ = 0;
};

}  // namespace sandur::test
