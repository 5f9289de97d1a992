#pragma once

#include <memory>
#include <string>

#include "io/open_storage.h"

namespace sandur {

// A storage that can say how another process would reach its files.
class PortableStorage {
 public:
  virtual ~PortableStorage() = default;
  // With credentials that are fresh, and that cannot be renewed.
  virtual StorageOptions OptionsAt(const std::string& location) const = 0;
};

// For any other storage, or none, the session's settings are all there is.
inline StorageOptions OptionsAt(const std::shared_ptr<Storage>& storage,
                                const std::string& location) {
  const auto* portable = dynamic_cast<const PortableStorage*>(storage.get());
  return portable != nullptr ? portable->OptionsAt(location) : StorageOptions{};
}

// The storage of the files at and below a location.
struct StorageAt {
  std::shared_ptr<Storage> storage;
  std::string location;
};

}  // namespace sandur
