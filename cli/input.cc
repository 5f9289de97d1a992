#include "input.h"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "interrupt.h"

namespace sandur::cli {

Error FileError(std::string_view action, const std::string& path, int error_number) {
  return {error_number == ENOENT ? errc::kPathNotFound : errc::kIoError,
          "cannot " + std::string(action) + " " + path + ": " +
              std::generic_category().message(error_number)};
}

InputFile::InputFile(const std::string& path)
    : path_(path), descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw FileError("read", path, errno);
}

InputFile::~InputFile() {
  if (descriptor_ != STDIN_FILENO) close(descriptor_);
}

std::optional<std::string_view> InputFile::Read() {
  constexpr size_t kChunkBytes = 65'536;
  buffer_.resize(kChunkBytes);
  while (true) {
    ThrowIfInterrupted();
    const ssize_t count = read(descriptor_, buffer_.data(), buffer_.size());
    if (count > 0) return std::string_view(buffer_.data(), static_cast<size_t>(count));
    if (count == 0) return std::nullopt;
    if (errno != EINTR) throw FileError("read", path_, errno);
  }
}

std::string InputFile::ReadAll() {
  std::string text;
  while (const std::optional<std::string_view> chunk = Read()) text += *chunk;
  return text;
}

}  // namespace sandur::cli
