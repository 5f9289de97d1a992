#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "sandur/error.h"

namespace sandur::cli {

// For a system call that failed with `error_number`. `action` is like "read".
Error FileError(std::string_view action, const std::string& path, int error_number);

// A file, or standard input, read as it arrives.
class InputFile {
 public:
  InputFile() = default;
  explicit InputFile(const std::string& path);
  // Takes over an open descriptor.
  InputFile(std::string name, int descriptor) : path_(std::move(name)), descriptor_(descriptor) {}
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  // Waits for some bytes, which stay valid until the next call. Empty at the end.
  std::optional<std::string_view> Read();
  std::string ReadAll();

 private:
  std::string path_ = "standard input";
  int descriptor_ = 0;
  std::string buffer_;
};

}  // namespace sandur::cli
