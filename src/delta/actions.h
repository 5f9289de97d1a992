#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "delta/json.h"
#include "delta/protocol.h"

namespace sandur::delta {

// Receives one action of the log: "add" and its object, for example.
using ActionVisitor = std::function<void(std::string_view kind, const Json& body)>;

// How much of the log a reader needs. Each includes the one before.
enum class Scope { kDefinition, kLiveFiles, kEverything };

Protocol ParseProtocol(const Json& body);
Json ToJson(const Protocol& protocol);

// A `metaData` action.
struct Metadata {
  // As recorded. Checksums and checkpoints must repeat it exactly.
  Json body;
  std::string id{};
  Properties configuration{};
};
Metadata ParseMetadata(const Json& body);

// The configuration of each live metadata domain, by name.
using Domains = std::map<std::string, std::string>;
inline constexpr const char* kClusteringDomain = "delta.clustering";
inline constexpr const char* kRowTrackingDomain = "delta.rowTracking";
Json DomainAction(const std::string& name, const std::string& configuration);

using PartitionValues = std::vector<std::pair<std::string, std::optional<std::string>>>;

struct AddFile {
  // A URI, exactly as recorded.
  std::string path;
  // By physical name.
  PartitionValues partition_values{};
  int64_t size = 0;
  int64_t modification_time = 0;
  // JSON text, or empty.
  std::string stats{};
  Json tags{};
  Json deletion_vector{};
  std::optional<int64_t> base_row_id{};
  std::optional<int64_t> default_row_commit_version{};
  std::optional<std::string> clustering_provider{};

  bool HasRowIds() const { return base_row_id && default_row_commit_version; }
};
using AddFiles = std::vector<std::shared_ptr<const AddFile>>;

AddFile ParseAddFile(const Json& body);
Json AddAction(const AddFile& file, bool data_change);
Json RemoveAction(const AddFile& file, bool data_change, int64_t now_ms);
Json ChangeDataAction(const AddFile& file);

// A logical file's identity: its path and its deletion vector.
std::string FileKey(std::string_view path, const Json& deletion_vector);

struct Totals {
  int64_t files = 0;
  int64_t bytes = 0;
  bool operator==(const Totals&) const = default;
};
Totals TotalsOf(const AddFiles& files);

// What a version is, short of its list of files.
struct Summary {
  Protocol protocol{};
  Metadata metadata{};
  Domains domains{};
  // These two are known only if a checksum recorded them. `transactions` is a list or null.
  std::optional<Totals> totals{};
  Json transactions{};

  // Each needs the protocol to support the feature, and a property to switch it on.
  bool TracksRows() const;
  bool HasCommitTimestamps() const;
  bool WritesVectors() const;
};

}  // namespace sandur::delta
