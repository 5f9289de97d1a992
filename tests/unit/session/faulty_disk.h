#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

// Storage that fails on demand. It stands in for the C library's file functions in this program,
// so it lies below Storage and below SQLite, and sees what each really syncs.
namespace sandur::test {

struct DiskCall {
  // "create", "open", "stat", "list", "read", "write", "sync", "link", "rename", "remove", "mkdir".
  std::string_view verb;
  std::string path;

  bool NeedsSpace() const;
  bool Changes() const { return NeedsSpace() || verb == "remove"; }
};

// While one lives, nothing below `root` is really synced. For one thread at a time.
class FaultyDisk {
 public:
  // Runs before the call, and returns an errno to fail it with, or 0. Its own calls are not seen.
  using Hook = std::function<int(const DiskCall&)>;

  explicit FaultyDisk(std::string root);
  FaultyDisk(const FaultyDisk&) = delete;
  FaultyDisk& operator=(const FaultyDisk&) = delete;
  ~FaultyDisk();

  // Runs `action`, passing each of its calls below the root through `hook`.
  void Watch(Hook hook, const std::function<void()>& action);
  // For the stand-ins. Empty means "go ahead"; otherwise the call ends with this errno, or with 0.
  static std::optional<int> Intercept(std::string_view verb, const std::string& path);

 private:
  std::string root_;
  Hook hook_;
};

// The contents of every file, by path.
using DiskImage = std::map<std::string, std::string>;

DiskImage ReadImage(const std::string& root);
void WriteImage(const std::string& root, const DiskImage& image);

// Follows what has been synced below `root`, where everything starts out durable.
class CrashRecorder {
 public:
  explicit CrashRecorder(std::string root);
  CrashRecorder(const CrashRecorder&) = delete;
  CrashRecorder& operator=(const CrashRecorder&) = delete;
  ~CrashRecorder();

  // Adds what a crash just before `call` could leave: everything; every name, but only synced
  // contents; and only synced names and contents.
  void Before(const DiskCall& call);
  const std::set<DiskImage>& images() const { return images_; }
  // The least that a power cut would leave now.
  DiskImage Synced() const;

 private:
  // As last synced.
  struct Inode {
    // Held open, so that its number is not given to another file.
    int descriptor = -1;
    bool is_folder = false;
    std::string bytes;
    std::map<std::string, const Inode*> entries;
  };

  Inode& InodeAt(const std::string& path);
  void Sync(const std::string& path);
  static void Collect(const std::string& path, const Inode& inode, DiskImage& image);

  std::string root_;
  std::map<ino_t, Inode> inodes_;
  const Inode* top_;
  std::set<DiskImage> images_;
};

}  // namespace sandur::test
