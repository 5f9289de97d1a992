#include "io/storage.h"

#include "core/text.h"
#include "sandur/error.h"

namespace sandur {

std::string InputFile::Read(int64_t offset, int64_t length) const {
  if (offset < 0 || length < 0 || offset > size() || length > size() - offset) {
    throw Error(
        errc::kCorruptFile,
        Format("{} is truncated or damaged: it has {} bytes, but {} are needed at offset {}",
               path(), size(), length, offset))
        .Hint("Restore the file from a backup.");
  }
  std::string bytes(length, '\0');
  ReadAt(offset, bytes);
  return bytes;
}

std::string Storage::ReadAll(const std::string& location) const {
  const std::shared_ptr<InputFile> file = Open(location);
  return file->Read(0, file->size());
}

void Storage::WriteAll(const std::string& location, std::string_view bytes) {
  const std::unique_ptr<OutputFile> file = Create(location);
  file->Write(bytes);
  file->Close();
}

}  // namespace sandur
