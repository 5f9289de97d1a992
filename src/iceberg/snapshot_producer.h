#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "iceberg/manifest_reader.h"
#include "iceberg/manifest_writer.h"
#include "iceberg/properties.h"
#include "iceberg/summary.h"
#include "table/table.h"

namespace sandur::iceberg {

// Writes the manifests and the manifest list of one attempt to commit files. Unless Keep is called,
// destroying it removes them.
class SnapshotProducer {
 public:
  // The table as it will be defined after the commit. All three must outlive the producer.
  SnapshotProducer(const Context& context, const TableMetadata& metadata,
                   const TableDefinition& definition);
  SnapshotProducer(const SnapshotProducer&) = delete;
  SnapshotProducer& operator=(const SnapshotProducer&) = delete;
  ~SnapshotProducer();

  // The child of the current snapshot. Call it once.
  SnapshotRecord Produce(const std::string& operation, const std::vector<DataFile>& added,
                         const std::vector<DataFile>& removed);
  void Keep() { written_.clear(); }

 private:
  using Manifests = std::vector<ManifestFile>;
  using Paths = std::unordered_set<std::string>;

  Manifests LiveManifests(const SnapshotRecord& parent) const;
  Manifests WriteAdded(const std::vector<DataFile>& added);
  void Remove(const std::vector<DataFile>& removed, Manifests& manifests);
  // Rewrites the manifest if it has entries for `paths`, and returns the paths that it had.
  Paths RemoveFrom(ManifestFile& manifest, const Paths& paths);
  void MergeSmall(Manifests& manifests);
  // One manifest with the live entries of `sources`; those for `removed` become deleted.
  ManifestFile Rewrite(const Manifests& sources, const Paths& removed);
  void AssignRowIds(Manifests& manifests);
  std::string NewManifestPath();

  const Context& context_;
  const TableMetadata& metadata_;
  const TableDefinition& definition_;
  ManifestReader reader_;
  CommitOptions options_;
  std::string commit_uuid_;
  SnapshotRecord snapshot_;
  // Guards the two below while manifests are rewritten in parallel.
  std::mutex mutex_;
  SummaryBuilder summary_;
  std::vector<std::string> written_;
};

}  // namespace sandur::iceberg
