#include "destination.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <ostream>
#include <vector>

#include "input.h"
#include "terminal.h"

namespace sandur::cli {
namespace {

// Unlike a file stream, it says why a write failed.
class DescriptorBuffer final : public std::streambuf {
 public:
  explicit DescriptorBuffer(int descriptor) : descriptor_(descriptor), bytes_(kBufferBytes) {
    Reset();
  }

  int error_number() const { return error_number_; }
  off_t written() const { return written_; }

 protected:
  int_type overflow(int_type c) override {
    if (sync() != 0) return traits_type::eof();
    return c == traits_type::eof() ? 0 : sputc(traits_type::to_char_type(c));
  }

  int sync() override {
    for (const char* next = pbase(); next < pptr() && error_number_ == 0;) {
      const ssize_t count = write(descriptor_, next, static_cast<size_t>(pptr() - next));
      if (count < 0) {
        error_number_ = errno;
      } else {
        next += count;
        written_ += count;
      }
    }
    Reset();
    return error_number_ == 0 ? 0 : -1;
  }

 private:
  static constexpr size_t kBufferBytes = 65'536;

  void Reset() { setp(bytes_.data(), bytes_.data() + bytes_.size()); }

  int descriptor_;
  std::vector<char> bytes_;
  int error_number_ = 0;
  off_t written_ = 0;
};

// Replacing a symbolic link would leave its target unchanged.
std::string FollowLinks(const std::string& path) {
  const std::unique_ptr<char, void (*)(void*)> real(realpath(path.c_str(), nullptr), std::free);
  return real ? real.get() : path;
}

mode_t DefaultFileMode() {
  const mode_t mask = umask(0);
  umask(mask);
  return 0666 & ~mask;
}

}  // namespace

Destination::Destination(const std::optional<std::string>& path) {
  if (!path || *path == "/dev/stdout") return;
  struct stat status = {};
  const bool exists = stat(path->c_str(), &status) == 0;
  if (path->empty() || (exists && !S_ISREG(status.st_mode))) {
    path_ = *path;
    descriptor_ = open(path_.c_str(), O_WRONLY | O_CLOEXEC);
    if (descriptor_ < 0) throw FileError("write", path_, errno);
    return;
  }
  path_ = FollowLinks(*path);
  staged_path_ = path_.substr(0, path_.rfind('/') + 1) + ".sandur-output-XXXXXX";
  descriptor_ = mkostemp(staged_path_.data(), O_CLOEXEC);
  if (descriptor_ < 0) throw FileError("write", path_, errno);
  fchmod(descriptor_, exists ? status.st_mode & 0777 : DefaultFileMode());
}

Destination::~Destination() {
  if (!staged_path_.empty()) unlink(staged_path_.c_str());
  if (descriptor_ != STDOUT_FILENO) close(descriptor_);
}

void Destination::Append(const std::function<void(std::ostream&)>& print) {
  DescriptorBuffer buffer(descriptor_);
  std::ostream out(&buffer);
  try {
    print(out);
    if (!out.flush()) throw FileError("write", path_, buffer.error_number());
  } catch (const Error&) {
    // Direct output still ends with a whole row.
    out.flush();
    if (!staged_path_.empty()) TruncateStaged();
    if (buffer.error_number() == EPIPE) throw PipeClosed{};
    if (buffer.error_number() == EINTR) throw Error(errc::kCancelled, "interrupted");
    if (buffer.error_number() != 0) throw FileError("write", path_, buffer.error_number());
    throw;
  }
  size_ += buffer.written();
}

void Destination::Clear() {
  if (empty()) return;
  if (staged_path_.empty()) {
    throw Error(errc::kInvalidArgument, path_ + " already holds the rows of an earlier query")
        .Hint("Run one query, or give --output a regular file.");
  }
  size_ = 0;
  TruncateStaged();
}

bool Destination::IsFile() const {
  struct stat status = {};
  return fstat(descriptor_, &status) == 0 && S_ISREG(status.st_mode);
}

std::optional<size_t> Destination::TerminalWidth() const {
  if (isatty(descriptor_) != 1) return std::nullopt;
  return SizeOfScreen(descriptor_).columns;
}

void Destination::Publish() {
  if (staged_path_.empty()) return;
  if (fsync(descriptor_) != 0 || std::rename(staged_path_.c_str(), path_.c_str()) != 0) {
    throw FileError("write", path_, errno);
  }
  staged_path_.clear();
}

void Destination::TruncateStaged() {
  if (ftruncate(descriptor_, size_) != 0 || lseek(descriptor_, size_, SEEK_SET) < 0) {
    throw FileError("write", path_, errno);
  }
}

}  // namespace sandur::cli
