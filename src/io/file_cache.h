#pragma once

#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <typeindex>
#include <utility>

#include "io/storage.h"

namespace sandur {

// What was worked out from a storage's files, kept from one statement to the next. The least
// recently used goes first. Whoever finds a value must check that it still holds. No value may own
// the storage, which owns the cache. Safe to share between threads.
class FileCache {
 public:
  explicit FileCache(size_t capacity_bytes) : capacity_bytes_(capacity_bytes) {}

  size_t capacity_bytes() const { return capacity_bytes_; }

  // Each type has its own keys.
  template <typename T>
  std::shared_ptr<const T> Find(std::string key) {
    return std::static_pointer_cast<const T>(FindAny({typeid(T), std::move(key)}));
  }

  // `bytes` is about how much memory it holds.
  template <typename T>
  void Keep(std::string key, std::shared_ptr<const T> value, size_t bytes) {
    KeepAny({typeid(T), std::move(key)}, std::move(value), bytes);
  }

 private:
  using Key = std::pair<std::type_index, std::string>;
  struct Entry {
    Key key;
    std::shared_ptr<const void> value;
    size_t bytes = 0;
  };

  std::shared_ptr<const void> FindAny(const Key& key);
  void KeepAny(Key key, std::shared_ptr<const void> value, size_t bytes);

  size_t capacity_bytes_;
  std::mutex mutex_;
  size_t bytes_ = 0;
  // Least recently used first.
  std::list<Entry> entries_;
  std::map<Key, std::list<Entry>::iterator> places_;
};

class CachingStorage : public Storage {
 public:
  explicit CachingStorage(size_t cache_bytes) : cache_(cache_bytes) {}
  FileCache& cache() const { return cache_; }

 private:
  mutable FileCache cache_;
};

// For any other storage than a CachingStorage, one that keeps nothing.
FileCache& CacheOf(const Storage& storage);

}  // namespace sandur
