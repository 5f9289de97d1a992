#include "io/open_storage.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/text.h"
#include "io/file_cache.h"
#include "io/location.h"
#include "io/portable_storage.h"
#include "io/s3/address.h"
#include "io/s3/input.h"
#include "io/s3/listing.h"
#include "io/s3/output.h"
#include "io/s3/removal.h"

namespace sandur {
namespace {

constexpr int64_t kMostCachedBytes = int64_t{256} << 20;

std::vector<std::string> NamesOf(std::vector<FileInfo> entries) {
  std::vector<std::string> names;
  for (FileInfo& entry : entries) {
    // An object and a folder can have one name.
    if (names.empty() || names.back() != entry.name) names.push_back(std::move(entry.name));
  }
  return names;
}

// Whatever is not on S3 goes to the local storage, which refuses other schemes.
class StorageByScheme final : public CachingStorage, public PortableStorage {
 public:
  StorageByScheme(Context context, StorageOptions options)
      : CachingStorage(std::min(context.settings->memory_bytes() / 4, kMostCachedBytes)),
        context_(std::move(context)),
        options_(std::move(options)),
        local_(LocalStorage(context_.read_only)) {
    // Or each SET would keep the storage before it alive.
    context_.storage = nullptr;
  }

  StorageOptions OptionsAt(const std::string& /*location*/) const override {
    Properties properties = options_.renew ? options_.renew() : options_.properties;
    // The rest are for the catalog, and may be its secrets.
    std::erase_if(properties, [](const auto& property) {
      const std::string& key = property.first;
      return !key.starts_with("s3.") && !key.starts_with("client.") &&
             !key.starts_with("hadoop.fs.s3a.");
    });
    return {std::move(properties), options_.setting_prefix};
  }

  std::shared_ptr<InputFile> Open(const std::string& location) const override {
    if (!s3::IsLocation(location)) return local_->Open(location);
    auto [bucket, key] = Find(location);
    if (key.empty())
      throw Error(errc::kPathNotFound, Format("{} is a bucket, not a file", location));
    return std::make_shared<s3::Input>(std::move(bucket), std::move(key), location);
  }

  std::optional<FileInfo> Stat(const std::string& location) const override {
    if (!s3::IsLocation(location)) return local_->Stat(location);
    const Object object = Find(location);
    return s3::StatKey(*object.bucket, object.key);
  }

  std::vector<FileInfo> List(const std::string& folder) const override {
    return s3::IsLocation(folder) ? ListObjects(folder, {}) : local_->List(folder);
  }

  std::vector<std::string> ListNames(const std::string& folder) const override {
    return s3::IsLocation(folder) ? NamesOf(ListObjects(folder, {})) : local_->ListNames(folder);
  }

  std::vector<std::string> ListNamesAfter(const std::string& folder,
                                          const std::string& after) const override {
    return s3::IsLocation(folder) ? NamesOf(ListObjects(folder, {.after = after}))
                                  : local_->ListNamesAfter(folder, after);
  }

  std::vector<FileInfo> ListBelow(const std::string& folder) const override {
    return s3::IsLocation(folder) ? ListObjects(folder, {.recursive = true})
                                  : local_->ListBelow(folder);
  }

  std::string Canonical(const std::string& location) const override {
    return s3::IsLocation(location) ? s3::Canonical(location) : local_->Canonical(location);
  }

  std::unique_ptr<OutputFile> Create(const std::string& location) override {
    if (!WritesToS3(location)) return local_->Create(location);
    auto [bucket, key] = FindWritable(location);
    return s3::CreateObject(std::move(bucket), std::move(key));
  }

  Publication Publish(const std::string& location, std::string_view bytes) override {
    if (!WritesToS3(location)) return local_->Publish(location, bytes);
    const Object object = FindWritable(location);
    return s3::PutIfAbsent(*object.bucket, object.key, bytes);
  }

  void Replace(const std::string& location, std::string_view bytes) override {
    if (!WritesToS3(location)) return local_->Replace(location, bytes);
    // Hadoop keeps no checksum files on S3.
    const Object object = FindWritable(location);
    s3::Put(*object.bucket, object.key, bytes);
  }

  void Remove(const std::string& location) override {
    if (!WritesToS3(location)) return local_->Remove(location);
    const Object object = Find(location);
    s3::RemoveKeyOrMarker(*object.bucket, object.key);
  }

  void RemoveAll(std::span<const std::string> locations) override {
    std::map<std::shared_ptr<s3::Bucket>, std::vector<std::string>> keys;
    for (const std::string& location : locations) {
      if (WritesToS3(location)) {
        Object object = Find(location);
        keys[object.bucket].push_back(std::move(object.key));
      } else {
        local_->Remove(location);
      }
    }
    for (const auto& [bucket, own] : keys) s3::RemoveKeys(*bucket, own);
  }

 private:
  struct Object {
    std::shared_ptr<s3::Bucket> bucket;
    std::string key;
  };

  // In a read-only session the local storage refuses every write, wherever to.
  bool WritesToS3(const std::string& location) const {
    return s3::IsLocation(location) && !context_.read_only;
  }

  Object Find(const std::string& location) const {
    s3::Address address = s3::ParseLocation(location);
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<s3::Bucket>& bucket = buckets_[address.bucket];
    if (!bucket) {
      bucket = std::make_shared<s3::Bucket>(context_, address.bucket,
                                            s3::OptionsFor(context_, options_, address.bucket));
    }
    return {bucket, std::move(address.key)};
  }

  Object FindWritable(const std::string& location) {
    Object object = Find(location);
    if (object.key.empty())
      throw Error(errc::kInvalidArgument, Format("{} is a bucket, not a file", location));
    s3::RequireConditionalPut(*object.bucket, object.key);
    return object;
  }

  std::vector<FileInfo> ListObjects(const std::string& folder, const s3::ListOptions& how) const {
    const Object object = Find(folder);
    return s3::ListFolder(*object.bucket, object.key, how);
  }

  Context context_;
  StorageOptions options_;
  std::shared_ptr<Storage> local_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<s3::Bucket>> buckets_;
};

}  // namespace

std::shared_ptr<Storage> OpenStorage(const Context& context, StorageOptions options) {
  return std::make_shared<StorageByScheme>(context, std::move(options));
}

}  // namespace sandur
