#include "git_files.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <filesystem>
#include <sstream>

#include "input.h"
#include "text.h"

namespace sandur::cli {
namespace {

// Git's output, or nothing if it fails. Its own complaints go to standard error. No shell is
// involved.
std::optional<std::string> RunGit(const std::string& folder, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin(), {"git", "--literal-pathspecs", "-C", folder});
  std::vector<char*> pointers;
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw FileError("run", "git", errno);
  InputFile output("git's output", ends[0]);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
  pid_t child = 0;
  const int failure = posix_spawnp(&child, "git", &actions, nullptr, pointers.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  close(ends[1]);
  if (failure != 0) throw FileError("run", "git", failure).Hint("--against needs git on the PATH.");

  std::string text = output.ReadAll();
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) return std::nullopt;
  return text;
}

}  // namespace

std::vector<ContractFile> ReadContractFilesAt(const std::string& revision,
                                              const std::string& path) {
  const std::filesystem::path given(path);
  const bool is_folder = std::filesystem::is_directory(given);
  const std::filesystem::path folder = is_folder ? given : given.parent_path();
  const auto git = [&](std::vector<std::string> arguments) {
    std::optional<std::string> output =
        RunGit(folder.empty() ? "." : folder.string(), std::move(arguments));
    if (output) return *std::move(output);
    throw Error(errc::kInvalidArgument, "Git cannot read " + path + " at `" + revision + "`")
        .Hint(
            "Name a commit, branch or tag of the checkout. A shallow clone may have to fetch it.");
  };
  const std::string commit(Trimmed(
      git({"rev-parse", "--verify", "--quiet", "--end-of-options", revision + "^{commit}"})));
  std::istringstream names(git({"ls-tree", "-r", "-z", "--name-only", commit, "--",
                                is_folder ? "." : given.filename().string()}));
  std::vector<ContractFile> files;
  for (std::string name; std::getline(names, name, '\0');) {
    if (is_folder && !IsContractPath(name)) continue;
    files.push_back({(folder / name).string(), git({"cat-file", "blob", commit + ":./" + name})});
  }
  return files;
}

}  // namespace sandur::cli
