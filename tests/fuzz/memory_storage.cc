#include "fuzz/memory_storage.h"

#include <utility>

#include "sandur/error.h"

namespace sandur::fuzz {
namespace {

constexpr int64_t kNowMs = 1'700'000'000'000;

class MemoryInput final : public InputFile {
 public:
  MemoryInput(std::string path, std::string bytes)
      : path_(std::move(path)), bytes_(std::move(bytes)) {}

  const std::string& path() const override { return path_; }
  int64_t size() const override { return std::ssize(bytes_); }
  void ReadAt(int64_t offset, std::span<char> buffer) const override {
    if (offset < 0 || std::ssize(buffer) > size() - offset) {
      throw Error(errc::kCorruptFile, path_ + " ends early");
    }
    bytes_.copy(buffer.data(), buffer.size(), offset);
  }

 private:
  std::string path_;
  std::string bytes_;
};

class MemoryOutput final : public OutputFile {
 public:
  MemoryOutput(Files& files, std::string path) : files_(files), path_(std::move(path)) {}

  int64_t position() const override { return std::ssize(bytes_); }
  void Write(std::string_view bytes) override { bytes_ += bytes; }
  void CopyFrom(const InputFile& source, int64_t offset, int64_t length) override {
    Write(source.Read(offset, length));
  }
  void Close() override { files_[path_] = bytes_; }

 private:
  Files& files_;
  std::string path_;
  std::string bytes_;
};

class MemoryStorage final : public Storage {
 public:
  explicit MemoryStorage(Files& files) : files_(files) {}

  std::shared_ptr<InputFile> Open(const std::string& location) const override {
    if (!files_.contains(location)) throw Error(errc::kPathNotFound, location + " is missing");
    return std::make_shared<MemoryInput>(location, files_[location]);
  }
  std::optional<FileInfo> Stat(const std::string& location) const override {
    if (files_.contains(location)) return FileInfo{"", false, std::ssize(files_[location]), kNowMs};
    if (!List(location).empty()) return FileInfo{.is_directory = true};
    return std::nullopt;
  }
  std::vector<FileInfo> List(const std::string& folder) const override {
    std::vector<FileInfo> entries;
    for (const auto& [path, bytes] : files_) {
      if (!path.starts_with(folder + "/")) continue;
      const std::string rest = path.substr(folder.size() + 1);
      const std::string name = rest.substr(0, rest.find('/'));
      if (name.empty() || (!entries.empty() && entries.back().name == name)) continue;
      entries.push_back({name, name != rest, std::ssize(bytes), kNowMs});
    }
    return entries;
  }
  std::vector<std::string> ListNames(const std::string& folder) const override {
    std::vector<std::string> names;
    for (const FileInfo& entry : List(folder)) names.push_back(entry.name);
    return names;
  }
  std::string Canonical(const std::string& location) const override { return location; }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    return std::make_unique<MemoryOutput>(files_, location);
  }
  Publication Publish(const std::string& location, std::string_view bytes) override {
    return files_.emplace(location, bytes).second ? Publication::kPublished : Publication::kTaken;
  }
  void Replace(const std::string& location, std::string_view bytes) override {
    files_[location] = bytes;
  }
  void Remove(const std::string& location) override { files_.erase(location); }

 private:
  Files& files_;
};

}  // namespace

Context MemoryContext(Files& files) {
  Context context = Context::Local({{"sandur.threads", "1"}});
  context.storage = std::make_shared<MemoryStorage>(files);
  context.now_ms = [] { return kNowMs; };
  return context;
}

}  // namespace sandur::fuzz
