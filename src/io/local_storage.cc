#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <filesystem>

#include "core/text.h"
#include "core/uuid.h"
#include "io/local_file.h"
#include "io/location.h"
#include "io/storage.h"

namespace sandur {
namespace {

bool IsMissing() { return errno == ENOENT || errno == ENOTDIR; }

std::optional<FileInfo> StatPath(const std::string& path) {
  struct stat status{};
  if (lstat(path.c_str(), &status) != 0) {
    if (IsMissing()) return std::nullopt;
    throw SystemError("read", path);
  }
  const bool is_link = S_ISLNK(status.st_mode);
  if (is_link && stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileInfo{.name = BaseName(path),
                  .is_directory = S_ISDIR(status.st_mode),
                  .size_bytes = status.st_size,
                  .modified_ms = status.st_mtim.tv_sec * 1000 + status.st_mtim.tv_nsec / 1'000'000,
                  .is_link = is_link};
}

void MakeFolders(const std::string& path) {
  if (path.empty() || access(path.c_str(), F_OK) == 0) return;
  MakeFolders(ParentOf(path));
  if ((mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) || !SyncFolder(ParentOf(path))) {
    throw SystemError("create the folder", path);
  }
}

std::unique_ptr<OutputFile> CreateWithFolders(const std::string& path, bool sync_name) {
  // Another writer that is cleaning up may remove the folder while it is still empty.
  constexpr int kAttempts = 3;
  for (int attempt = 1;; ++attempt) {
    try {
      MakeFolders(ParentOf(path));
      return CreateLocalFile(path, sync_name);
    } catch (const Error& error) {
      if (error.code() != errc::kPathNotFound || attempt == kAttempts) throw;
    }
  }
}

// A durable, hidden file beside `target`, to be given that name.
class Draft {
 public:
  Draft(const std::string& target, std::string_view bytes)
      : path_(JoinPath(ParentOf(target), Format(".{}.tmp", RandomUuid()))) {
    const std::unique_ptr<OutputFile> file = CreateWithFolders(path_, false);
    file->Write(bytes);
    file->Close();
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() { unlink(path_.c_str()); }

  const char* path() const { return path_.c_str(); }

  // A plain rename would overwrite. Leaves errno set when it fails.
  bool TakeNameIfFree(const std::string& target) const {
    if (link(path(), target.c_str()) == 0) return true;
    const int cause = errno;
    if (cause == EPERM || cause == EOPNOTSUPP || cause == ENOSYS) {
      return renameat2(AT_FDCWD, path(), AT_FDCWD, target.c_str(), RENAME_NOREPLACE) == 0;
    }
    // Over NFS a link can succeed and still report failure, when its reply is lost.
    struct stat status{};
    if (stat(path(), &status) == 0 && status.st_nlink == 2) return true;
    errno = cause;
    return false;
  }

 private:
  std::string path_;
};

class LocalFileSystem final : public Storage {
 public:
  explicit LocalFileSystem(bool read_only) : read_only_(read_only) {}

  std::shared_ptr<InputFile> Open(const std::string& location) const override {
    return OpenLocalFile(LocalPath(location));
  }

  std::optional<FileInfo> Stat(const std::string& location) const override {
    return StatPath(LocalPath(location));
  }

  std::vector<FileInfo> List(const std::string& folder) const override {
    std::vector<FileInfo> entries;
    for (const std::string& name : ListNames(folder)) {
      if (std::optional<FileInfo> info = Stat(JoinPath(folder, name)))
        entries.push_back(std::move(*info));
    }
    return entries;
  }

  std::vector<std::string> ListNames(const std::string& folder) const override {
    const std::string path = LocalPath(folder);
    const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(path.c_str()), closedir);
    if (!listing && IsMissing()) return {};
    if (!listing) throw SystemError("list", path);
    std::vector<std::string> names;
    while (true) {
      errno = 0;
      const dirent* entry = readdir(listing.get());
      if (entry == nullptr) break;
      const std::string_view name = entry->d_name;
      if (name != "." && name != "..") names.emplace_back(name);
    }
    if (errno != 0) throw SystemError("list", path);
    std::ranges::sort(names);
    return names;
  }

  std::string Canonical(const std::string& location) const override {
    std::error_code error;
    const auto path =
        std::filesystem::weakly_canonical(std::filesystem::absolute(LocalPath(location)), error);
    if (error)
      throw Error(errc::kIoError, Format("cannot resolve {}: {}", location, error.message()));
    return AbsoluteLocation(path.string());
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    return CreateWithFolders(WritablePath(location), true);
  }

  Publication Publish(const std::string& location, std::string_view bytes) override {
    const std::string path = WritablePath(location);
    if (const Draft draft(path, bytes); !draft.TakeNameIfFree(path)) {
      if (errno == EEXIST) return Publication::kTaken;
      if (errno == EINVAL || errno == ENOSYS) {
        throw Error(
            errc::kIoError,
            Format("cannot commit {}: its file system cannot create a name atomically", path))
            .Hint("Keep the table on a file system that has hard links.");
      }
      throw SystemError("create", path);
    }
    return SyncFolder(ParentOf(path)) ? Publication::kPublished : Publication::kUnknown;
  }

  void Replace(const std::string& location, std::string_view bytes) override {
    const std::string path = WritablePath(location);
    const Draft draft(path, bytes);
    // Hadoop would check the new bytes against the old checksum.
    unlink(JoinPath(ParentOf(path), Format(".{}.crc", BaseName(path))).c_str());
    if (rename(draft.path(), path.c_str()) != 0 || !SyncFolder(ParentOf(path)))
      throw SystemError("write", path);
  }

  void Remove(const std::string& location) override {
    const std::string path = WritablePath(location);
    if (remove(path.c_str()) != 0 && !IsMissing() && errno != ENOTEMPTY && errno != EEXIST) {
      throw SystemError("remove", path);
    }
  }

 private:
  std::string WritablePath(const std::string& location) const {
    if (read_only_) {
      throw Error(errc::kReadOnly, Format("cannot write {}: the session is read-only", location))
          .Hint("Run without --read-only.");
    }
    return LocalPath(location);
  }

  bool read_only_;
};

}  // namespace

std::shared_ptr<Storage> LocalStorage(bool read_only) {
  return std::make_shared<LocalFileSystem>(read_only);
}

}  // namespace sandur
