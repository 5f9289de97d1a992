#pragma once

#include <algorithm>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "io/file_cache.h"

namespace sandur::test {

// Local files, with a cache of their own as a session has, and a record of what was asked of them.
class CountingStorage final : public CachingStorage {
 public:
  explicit CountingStorage(size_t cache_bytes = size_t{64} << 20) : CachingStorage(cache_bytes) {}

  // Since the last call. Each is like "open /a/b".
  std::vector<std::string> TakeCalls() {
    const std::scoped_lock lock(mutex_);
    return std::exchange(calls_, {});
  }

  std::shared_ptr<InputFile> Open(const std::string& path) const override {
    return Note("open", path).Open(path);
  }
  std::optional<FileInfo> Stat(const std::string& path) const override {
    return Note("stat", path).Stat(path);
  }
  std::vector<FileInfo> List(const std::string& path) const override {
    return Note("list", path).List(path);
  }
  std::vector<std::string> ListNames(const std::string& path) const override {
    return Note("list", path).ListNames(path);
  }
  std::string Canonical(const std::string& path) const override { return local_->Canonical(path); }
  std::unique_ptr<OutputFile> Create(const std::string& path) override {
    return Note("write", path).Create(path);
  }
  Publication Publish(const std::string& path, std::string_view bytes) override {
    return Note("write", path).Publish(path, bytes);
  }
  void Replace(const std::string& path, std::string_view bytes) override {
    Note("write", path).Replace(path, bytes);
  }
  void Remove(const std::string& path) override { Note("remove", path).Remove(path); }

 private:
  Storage& Note(const std::string& verb, const std::string& path) const {
    const std::scoped_lock lock(mutex_);
    calls_.push_back(verb + " " + path);
    return *local_;
  }

  std::shared_ptr<Storage> local_ = LocalStorage();
  mutable std::mutex mutex_;
  mutable std::vector<std::string> calls_;
};

inline int64_t CountCalls(const std::vector<std::string>& calls, const std::string& verb,
                          const std::string& ending = "") {
  return std::ranges::count_if(calls, [&](const std::string& call) {
    return call.starts_with(verb) && call.ends_with(ending);
  });
}

}  // namespace sandur::test
