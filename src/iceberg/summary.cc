#include "iceberg/summary.h"

#include "core/settings.h"
#include "core/text.h"
#include "core/version.h"
#include "iceberg/delete_index.h"

namespace sandur::iceberg {

void SummaryBuilder::Tally(const ManifestEntry& entry, bool added) {
  const auto add = [&](std::string_view name, int64_t count) {
    const char* gone = name == "data-files" || name == "records" ? "deleted" : "removed";
    counts_[Format("{}-{}", added ? "added" : gone, name)] += count;
  };
  partitions_.insert(PartitionKey(entry.spec_id, entry.partition));
  // A deletion vector shares its file with others.
  add("files-size", entry.content_size.value_or(entry.size_bytes));
  if (entry.content == Content::kData) {
    add("data-files", 1);
    add("records", entry.record_count);
    return;
  }
  add("delete-files", 1);
  if (entry.content == Content::kEqualityDeletes) {
    add("equality-delete-files", 1);
    add("equality-deletes", entry.record_count);
  } else {
    add(entry.content_offset ? "dvs" : "position-delete-files", 1);
    add("position-deletes", entry.record_count);
  }
}

Properties SummaryBuilder::Finish(const std::string& operation,
                                  const std::optional<SnapshotRecord>& parent,
                                  const std::vector<ManifestFile>& manifests) const {
  Properties summary = {{"operation", operation},
                        {"changed-partition-count", std::to_string(partitions_.size())},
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
