#include "iceberg/summary.h"

#include "core/settings.h"
#include "core/text.h"
#include "core/version.h"

namespace sandur::iceberg {

void SummaryBuilder::Added(const ManifestEntry& data) {
  ++counts_["added-data-files"];
  counts_["added-records"] += data.record_count;
  counts_["added-files-size"] += data.size_bytes;
}

void SummaryBuilder::Removed(const ManifestEntry& entry) {
  // A deletion vector shares its file with others.
  counts_["removed-files-size"] += entry.content_size.value_or(entry.size_bytes);
  if (entry.content == Content::kData) {
    ++counts_["deleted-data-files"];
    counts_["deleted-records"] += entry.record_count;
    return;
  }
  ++counts_["removed-delete-files"];
  ++counts_[entry.content_offset ? "removed-dvs" : "removed-position-delete-files"];
  counts_["removed-position-deletes"] += entry.record_count;
}

Properties SummaryBuilder::Finish(const std::string& operation,
                                  const std::optional<SnapshotRecord>& parent,
                                  const std::vector<ManifestFile>& manifests) const {
  Properties summary = {{"operation", operation},
                        {"engine-name", "sandur"},
                        {"engine-version", std::string(EngineVersion())}};
  for (const auto& [key, count] : counts_) summary[key] = std::to_string(count);

  EntryCounts data;
  int64_t delete_files = 0;
  for (const ManifestFile& manifest : manifests) {
    const EntryCounts live = manifest.counts.value().Live();
    (manifest.holds_deletes ? delete_files : data.files) += live.files;
    if (!manifest.holds_deletes) data.rows += live.rows;
  }
  summary["total-data-files"] = std::to_string(data.files);
  summary["total-records"] = std::to_string(data.rows);
  summary["total-delete-files"] = std::to_string(delete_files);

  for (const std::string name : {"files-size", "position-deletes", "equality-deletes"}) {
    const std::string key = "total-" + name;
    const std::optional<int64_t> before =
        parent ? ParseInteger(GetText(parent->summary, key).value_or("")) : 0;
    if (!before || *before < 0 || *before > INT64_MAX / 2) continue;
    const int64_t total = *before + Count("added-" + name) - Count("removed-" + name);
    if (total >= 0) summary[key] = std::to_string(total);
  }
  return summary;
}

int64_t SummaryBuilder::Count(const std::string& key) const {
  const auto found = counts_.find(key);
  return found == counts_.end() ? 0 : found->second;
}

}  // namespace sandur::iceberg
