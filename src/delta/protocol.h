#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "core/schema.h"

namespace sandur::delta {

// The versions at which a protocol lists its features instead of implying them.
inline constexpr int kListingReaderVersion = 3;
inline constexpr int kListingWriterVersion = 7;

using FeatureNames = std::set<std::string, std::less<>>;

struct Protocol {
  int reader_version = 1;
  int writer_version = 2;
  FeatureNames reader_features{};
  FeatureNames writer_features{};

  // Those listed, and those that the versions imply. Supported does not mean switched on.
  FeatureNames Features() const;
  bool Supports(std::string_view feature) const;

  bool operator==(const Protocol&) const = default;
};

// Both throw kUnsupportedTableFeature, naming the version or the features.
void CheckReadable(const Protocol& protocol, const std::string& location);
void CheckWritable(const Protocol& protocol, const std::string& location);

// The features that a table with these properties and columns relies on.
FeatureNames FeaturesInUse(const Properties& configuration, const Schema& schema);
// The proper spelling of a feature that users may ask for. Throws for any other.
std::string WritableFeature(std::string_view name);
// Whether readers must support the feature too, as they must any that we do not know.
bool ConcernsReaders(std::string_view feature);

struct ProtocolRequest {
  FeatureNames features{};
  // Zero unless asked for.
  int reader_version = 0;
  int writer_version = 0;
};

// The lowest protocol that is no lower than `protocol` and meets the request.
Protocol Raise(Protocol protocol, const ProtocolRequest& request);

}  // namespace sandur::delta
