#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/metadata.h"

namespace sandur::iceberg {

// Counts the files that a snapshot adds and removes, for its `summary`.
class SummaryBuilder {
 public:
  void Added(const ManifestEntry& entry) { Tally(entry, /*added=*/true); }
  void Removed(const ManifestEntry& entry) { Tally(entry, /*added=*/false); }

  // A total that the parent lacks and `manifests` do not give is left out.
  Properties Finish(const std::string& operation, const std::optional<SnapshotRecord>& parent,
                    const std::vector<ManifestFile>& manifests) const;

 private:
  void Tally(const ManifestEntry& entry, bool added);
  int64_t Count(const std::string& key) const;

  std::map<std::string, int64_t> counts_;
  std::set<std::string> partitions_;
};

}  // namespace sandur::iceberg
