#include "faulty_disk.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <utility>

namespace sandur::test {
namespace {

namespace fs = std::filesystem;

FaultyDisk* current = nullptr;

std::string PathOf(int descriptor) {
  std::error_code ignored;
  return fs::read_symlink("/proc/self/fd/" + std::to_string(descriptor), ignored);
}
std::string PathOf(const char* path) { return path; }

// Calls the C library's `name`, unless the disk ends the call on `file` itself.
template <typename Result, typename File, typename... Arguments>
Result Forward(const char* name, std::string_view verb, File file, Arguments... arguments) {
  const std::optional<int> ending =
      current != nullptr ? FaultyDisk::Intercept(verb, PathOf(file)) : std::nullopt;
  if (!ending)
    return reinterpret_cast<Result (*)(Arguments...)>(dlsym(RTLD_NEXT, name))(arguments...);
  errno = *ending;
  if constexpr (std::is_pointer_v<Result>) {
    return nullptr;
  } else {
    return *ending == 0 ? 0 : -1;
  }
}

std::string_view OpenVerb(int flags) { return (flags & O_CREAT) != 0 ? "create" : "open"; }

std::string ContentsOf(const std::string& path) {
  std::ostringstream bytes;
  bytes << std::ifstream(path, std::ios::binary).rdbuf();
  return bytes.str();
}

}  // namespace

// NOLINTBEGIN(bugprone-macro-parentheses, readability-identifier-naming)
#define STAND_IN(Result, name, parameters, ...)   \
  Result StandIn##name parameters __asm__(#name); \
  Result StandIn##name parameters { return Forward<Result>(#name, __VA_ARGS__); }

STAND_IN(int, open, (const char* path, int flags, mode_t mode), OpenVerb(flags), path, path, flags,
         mode)
STAND_IN(int, open64, (const char* path, int flags, mode_t mode), OpenVerb(flags), path, path,
         flags, mode)
STAND_IN(int, __lxstat, (int version, const char* path, void* status), "stat", path, version, path,
         status)
STAND_IN(void*, opendir, (const char* path), "list", path, path)
STAND_IN(ssize_t, pread, (int fd, void* to, size_t size, off_t at), "read", fd, fd, to, size, at)
STAND_IN(ssize_t, write, (int fd, const void* from, size_t size), "write", fd, fd, from, size)
STAND_IN(ssize_t, pwrite64, (int fd, const void* from, size_t size, off_t at), "write", fd, fd,
         from, size, at)
STAND_IN(ssize_t, copy_file_range,
         (int from, off_t* from_at, int to, off_t* to_at, size_t size, unsigned flags), "write", to,
         from, from_at, to, to_at, size, flags)
STAND_IN(int, fsync, (int fd), "sync", fd, fd)
STAND_IN(int, fdatasync, (int fd), "sync", fd, fd)
STAND_IN(int, link, (const char* from, const char* to), "link", to, from, to)
STAND_IN(int, rename, (const char* from, const char* to), "rename", to, from, to)
STAND_IN(int, renameat2,
         (int from_folder, const char* from, int to_folder, const char* to, unsigned flags),
         "rename", to, from_folder, from, to_folder, to, flags)
STAND_IN(int, unlink, (const char* path), "remove", path, path)
STAND_IN(int, remove, (const char* path), "remove", path, path)
STAND_IN(int, mkdir, (const char* path, mode_t mode), "mkdir", path, path, mode)
// NOLINTEND(bugprone-macro-parentheses, readability-identifier-naming)

bool DiskCall::NeedsSpace() const {
  return verb == "create" || verb == "write" || verb == "sync" || verb == "link" ||
         verb == "rename" || verb == "mkdir";
}

FaultyDisk::FaultyDisk(std::string root) : root_(std::move(root)) { current = this; }
FaultyDisk::~FaultyDisk() { current = nullptr; }

void FaultyDisk::Watch(Hook hook, const std::function<void()>& action) {
  hook_ = std::move(hook);
  try {
    action();
  } catch (...) {
    hook_ = nullptr;
    throw;
  }
  hook_ = nullptr;
}

std::optional<int> FaultyDisk::Intercept(std::string_view verb, const std::string& path) {
  if (!path.starts_with(current->root_)) return std::nullopt;
  if (current->hook_) {
    Hook hook = std::exchange(current->hook_, nullptr);
    const int failure = hook({verb, path});
    current->hook_ = std::move(hook);
    if (failure != 0) return failure;
  }
  return verb == "sync" ? std::optional(0) : std::nullopt;
}

DiskImage ReadImage(const std::string& root) {
  DiskImage image;
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
    if (entry.is_regular_file()) image[entry.path()] = ContentsOf(entry.path());
  }
  return image;
}

void WriteImage(const std::string& root, const DiskImage& image) {
  for (const fs::directory_entry& entry : fs::directory_iterator(root)) fs::remove_all(entry);
  for (const auto& [path, bytes] : image) {
    fs::create_directories(fs::path(path).parent_path());
    std::ofstream(path, std::ios::binary) << bytes;
  }
}

CrashRecorder::CrashRecorder(std::string root) : root_(std::move(root)), top_(&InodeAt(root_)) {
  Sync(root_);
  for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root_))
    Sync(entry.path());
}

CrashRecorder::~CrashRecorder() {
  for (const auto& [number, inode] : inodes_) close(inode.descriptor);
}

void CrashRecorder::Before(const DiskCall& call) {
  if (!call.Changes()) return;
  DiskImage image = ReadImage(root_);
  images_.insert(image);
  for (auto& [path, bytes] : image) bytes = InodeAt(path).bytes;
  images_.insert(std::move(image));
  images_.insert(Synced());
  if (call.verb == "sync") Sync(call.path);
}

DiskImage CrashRecorder::Synced() const {
  DiskImage image;
  Collect(root_, *top_, image);
  return image;
}

CrashRecorder::Inode& CrashRecorder::InodeAt(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) throw std::runtime_error("cannot find " + path);
  Inode& inode = inodes_[status.st_ino];
  if (inode.descriptor < 0) inode.descriptor = openat(AT_FDCWD, path.c_str(), O_PATH);
  inode.is_folder = S_ISDIR(status.st_mode);
  return inode;
}

void CrashRecorder::Sync(const std::string& path) {
  Inode& inode = InodeAt(path);
  if (!inode.is_folder) {
    inode.bytes = ContentsOf(path);
    return;
  }
  inode.entries.clear();
  for (const fs::directory_entry& entry : fs::directory_iterator(path)) {
    inode.entries[entry.path().filename()] = &InodeAt(entry.path());
  }
}

void CrashRecorder::Collect(const std::string& path, const Inode& inode, DiskImage& image) {
  if (!inode.is_folder) image[path] = inode.bytes;
  for (const auto& [name, child] : inode.entries) Collect(path + "/" + name, *child, image);
}

}  // namespace sandur::test
