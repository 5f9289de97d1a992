#include "io/local_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>

#include "core/text.h"
#include "io/location.h"

namespace sandur {
namespace {

// Write-back starts after each such stretch, so that the disk works while we encode or copy and
// the final fsync has little left to do.
constexpr int64_t kWriteBackBytes = int64_t{2} << 20;
constexpr size_t kBufferBytes = size_t{32} << 10;

class Descriptor {
 public:
  Descriptor(const std::string& path, int flags)
      : fd_(open(path.c_str(), flags | O_CLOEXEC, 0666)) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (fd_ >= 0) close(fd_);
  }
  int get() const { return fd_; }

 private:
  int fd_;
};

class LocalInput final : public InputFile {
 public:
  // Non-blocking, so that opening a pipe by mistake is an error and not a hang.
  explicit LocalInput(const std::string& path) : path_(path), fd_(path, O_RDONLY | O_NONBLOCK) {
    struct stat status{};
    if (fd_.get() < 0 || fstat(fd_.get(), &status) != 0) throw SystemError("read", path);
    if (!S_ISREG(status.st_mode)) {
      throw Error(errc::kIoError, Format("cannot read {}: it is not a regular file", path));
    }
    size_ = status.st_size;
  }

  const std::string& path() const override { return path_; }
  int64_t size() const override { return size_; }
  int descriptor() const { return fd_.get(); }

  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    while (!buffer.empty()) {
      const ssize_t count = pread(fd_.get(), buffer.data(), buffer.size(), offset);
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw SystemError("read", path_);
      if (count == 0) {
        throw Error(errc::kCorruptFile,
                    Format("{} is truncated: it ends before byte {}", path_, offset))
            .Hint("Restore the file from a backup.");
      }
      buffer = buffer.subspan(count);
      offset += count;
    }
  }

 private:
  std::string path_;
  Descriptor fd_;
  int64_t size_ = 0;
};

class LocalOutput final : public OutputFile {
 public:
  LocalOutput(const std::string& path, bool sync_name)
      : path_(path), sync_name_(sync_name), fd_(path, O_WRONLY | O_CREAT | O_EXCL) {
    if (fd_.get() < 0) throw SystemError("create", path);
  }
  ~LocalOutput() override {
    if (!closed_) unlink(path_.c_str());
  }

  int64_t position() const override { return written_ + std::ssize(buffer_); }

  void Write(std::string_view bytes) override {
    if (buffer_.size() + bytes.size() > kBufferBytes) Flush();
    if (bytes.size() > kBufferBytes) {
      WriteThrough(bytes);
    } else {
      buffer_ += bytes;
    }
  }

  void CopyFrom(const InputFile& source, int64_t offset, int64_t length) override {
    Flush();
    const auto* local = dynamic_cast<const LocalInput*>(&source);
    for (const int64_t end = offset + length; offset < end;) {
      const int64_t step = std::min(end - offset, kWriteBackBytes);
      loff_t from = offset;
      const ssize_t copied = local == nullptr ? -1
                                              : copy_file_range(local->descriptor(), &from,
                                                                fd_.get(), nullptr, step, 0);
      if (copied > 0) {
        Advance(copied);
        offset += copied;
      } else {
        // Not every pair of file systems can copy. A real fault shows again here, with its cause.
        local = nullptr;
        WriteThrough(source.Read(offset, step));
        offset += step;
      }
    }
  }

  void Close() override {
    Flush();
    if (fsync(fd_.get()) != 0 || (sync_name_ && !SyncFolder(ParentOf(path_)))) {
      throw SystemError("write", path_);
    }
    closed_ = true;
  }

 private:
  void Flush() {
    WriteThrough(buffer_);
    buffer_.clear();
  }

  void WriteThrough(std::string_view bytes) {
    while (!bytes.empty()) {
      const ssize_t count = write(fd_.get(), bytes.data(), bytes.size());
      if (count < 0 && errno == EINTR) continue;
      if (count < 0) throw SystemError("write", path_);
      bytes.remove_prefix(count);
      Advance(count);
    }
  }

  void Advance(int64_t count) {
    written_ += count;
    // Whole stretches only: a page under write-back would have to be written twice.
    const int64_t full = written_ / kWriteBackBytes * kWriteBackBytes;
    if (full > started_)
      sync_file_range(fd_.get(), started_, full - started_, SYNC_FILE_RANGE_WRITE);
    started_ = full;
  }

  std::string path_;
  bool sync_name_;
  Descriptor fd_;
  std::string buffer_;
  int64_t written_ = 0;
  int64_t started_ = 0;
  bool closed_ = false;
};

}  // namespace

Error SystemError(std::string_view verb, const std::string& path) {
  const int number = errno;
  const bool missing = number == ENOENT || number == ENOTDIR;
  Error error(missing ? errc::kPathNotFound : errc::kIoError,
              Format("cannot {} {}: {}", verb, path, std::generic_category().message(number)));
  if (missing)
    return error.Hint(
        "Check the path. If a table was vacuumed or dropped meanwhile, run the statement again; a "
        "file that its current version needs must be restored.");
  if (number == ENOSPC || number == EDQUOT)
    return error.Hint("Free some disk space and try again.");
  if (number == EACCES || number == EPERM || number == EROFS)
    return error.Hint("Check the permissions.");
  if (number == EMFILE) return error.Hint("Raise the limit on open files with ulimit -n.");
  return error;
}

bool SyncFolder(const std::string& path) {
  const Descriptor folder(path.empty() ? "." : path, O_RDONLY | O_DIRECTORY);
  // EINVAL: this file system has nothing to sync for a folder.
  return folder.get() >= 0 && (fsync(folder.get()) == 0 || errno == EINVAL);
}

std::shared_ptr<InputFile> OpenLocalFile(const std::string& path) {
  return std::make_shared<LocalInput>(path);
}

std::unique_ptr<OutputFile> CreateLocalFile(const std::string& path, bool sync_name) {
  return std::make_unique<LocalOutput>(path, sync_name);
}

}  // namespace sandur
