#include "io/file_cache.h"

namespace sandur {

std::shared_ptr<const void> FileCache::FindAny(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto place = places_.find(key);
  if (place == places_.end()) return nullptr;
  entries_.splice(entries_.end(), entries_, place->second);
  return place->second->value;
}

void FileCache::KeepAny(Key key, std::shared_ptr<const void> value, size_t bytes) {
  constexpr size_t kBookkeepingBytes = 256;
  bytes += kBookkeepingBytes + 2 * key.second.size();
  // Freed outside the lock, since that can take a while.
  std::list<Entry> dropped;
  const std::scoped_lock lock(mutex_);
  const auto drop = [&](std::list<Entry>::iterator entry) {
    bytes_ -= entry->bytes;
    places_.erase(entry->key);
    dropped.splice(dropped.end(), entries_, entry);
  };
  if (const auto place = places_.find(key); place != places_.end()) drop(place->second);
  if (bytes > capacity_bytes_) return;
  while (bytes_ + bytes > capacity_bytes_) drop(entries_.begin());
  const auto entry = entries_.insert(entries_.end(), {key, std::move(value), bytes});
  bytes_ += bytes;
  places_.emplace(std::move(key), entry);
}

FileCache& CacheOf(const Storage& storage) {
  static FileCache none(0);
  const auto* caching = dynamic_cast<const CachingStorage*>(&storage);
  return caching != nullptr ? caching->cache() : none;
}

}  // namespace sandur
