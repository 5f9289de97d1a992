#pragma once

#include <algorithm>
#include <functional>
#include <iterator>
#include <set>
#include <utility>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/manifest_schema.h"
#include "io/avro_file.h"
#include "io/context.h"
#include "io/read_ahead.h"

namespace sandur::iceberg {

// Reads the manifests of one table. Safe to share between threads.
class ManifestReader {
 public:
  // Partition values are typed by `schema`. The context and metadata must outlive the reader.
  ManifestReader(const Context& context, const TableMetadata& metadata, const Schema& schema);

  const Context& context() const { return context_; }
  const TableMetadata& metadata() const { return metadata_; }
  const PartitionLayout& Layout(int32_t spec_id) const;

  std::vector<ManifestFile> List(const SnapshotRecord& snapshot) const;
  // Visits every entry in order, with the metrics of `columns`, or of all columns if that is null.
  void Read(const ManifestFile& manifest, const std::set<FieldId>* columns,
            const std::function<void(ManifestEntry&&)>& visit) const;

 private:
  ManifestFile Describe(const std::string& path, const SnapshotRecord& snapshot) const;

  const Context& context_;
  const TableMetadata& metadata_;
  std::map<int32_t, PartitionLayout> layouts_;
};

// A manifest in memory, in slices that threads can decode side by side. The arguments must outlive
// it.
class ManifestSlices {
 public:
  ManifestSlices(const ManifestReader& reader, const ManifestFile& manifest);

  size_t size() const { return slices_.size(); }
  // An estimate.
  size_t EntriesIn(size_t slice) const { return slices_[slice].objects; }
  // As ManifestReader::Read. Returns how many of the entries were live.
  int64_t Read(size_t slice, const std::set<FieldId>* columns,
               const std::function<void(ManifestEntry&&)>& visit) const;
  // With the sum over all slices. Avro cannot tell that a file was cut between two blocks.
  void CheckComplete(int64_t live) const;

 private:
  const ManifestReader& reader_;
  const ManifestFile& manifest_;
  std::string path_;
  avro::Reader file_;
  std::vector<avro::Reader::Slice> slices_;
};

// The results of `read(manifest, results)` for each manifest, in order, computed in parallel.
template <typename T, typename Read>
std::vector<T> Gather(const Context& context, const std::vector<ManifestFile>& manifests,
                      const Read& read) {
  if (manifests.empty()) return {};
  std::vector<std::vector<T>> parts(manifests.size());
  WorkersForSmallReads(context, manifests.front().path)->ForEach(manifests.size(), [&](size_t i) {
    read(manifests[i], parts[i]);
  });
  std::vector<T> all;
  for (std::vector<T>& part : parts)
    std::ranges::move(std::exchange(part, {}), std::back_inserter(all));
  return all;
}

}  // namespace sandur::iceberg
