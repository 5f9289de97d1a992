#pragma once

#include <sys/types.h>

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

namespace sandur::cli {

// The reader of standard output has gone, as `head` does.
struct PipeClosed {};

// Where rows go: standard output, or a file that appears only once it is complete.
class Destination {
 public:
  explicit Destination(const std::optional<std::string>& path);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  // Adds and flushes what `print` writes. If that throws, a file keeps none of it.
  void Append(const std::function<void(std::ostream&)>& print);
  // Drops everything appended so far. Throws if that has already left the process.
  void Clear();
  bool empty() const { return size_ == 0; }
  bool IsFile() const;
  // Empty unless it is a terminal.
  std::optional<size_t> TerminalWidth() const;
  // Puts the file in place. Without this call, whatever was at its path stays.
  void Publish();

 private:
  void TruncateStaged();

  std::string path_ = "standard output";
  // Empty when writing directly, to standard output, a pipe or a device.
  std::string staged_path_;
  int descriptor_ = 1;
  off_t size_ = 0;
};

}  // namespace sandur::cli
