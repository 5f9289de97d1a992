#include "iceberg/path_operations.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/text.h"
#include "iceberg/properties.h"
#include "iceberg/seal.h"
#include "io/location.h"
#include "table/newest_version.h"
#include "table/publication.h"

namespace sandur::iceberg {
namespace {

constexpr const char* kVersionHint = "version-hint.text";
constexpr size_t kUuidLength = 36;
constexpr std::array kSuffixes = {".gz.metadata.json", ".metadata.json", ".metadata.json.gz"};

// A metadata file's name without its suffix.
std::optional<std::string_view> StemOf(std::string_view name) {
  for (const std::string_view suffix : kSuffixes) {
    if (name.ends_with(suffix)) return name.substr(0, name.size() - suffix.size());
  }
  return std::nullopt;
}

// The metadata files of one folder.
struct Listing {
  std::multimap<int64_t, std::string> hadoop;
  std::multimap<int64_t, std::string> catalog;
  std::vector<std::string> others;
};

Listing ListMetadata(const Storage& storage, const std::string& folder) {
  Listing listing;
  for (const std::string& name : storage.ListNames(folder)) {
    const std::optional<std::string_view> stem = StemOf(name);
    if (!stem || name.starts_with('.')) continue;
    const auto hadoop = stem->starts_with('v') ? ParseInteger(stem->substr(1)) : std::nullopt;
    // Java's Hadoop tables write `<uuid>.metadata.json` first, which can look like a number.
    const auto catalog =
        stem->size() != kUuidLength ? ParseInteger(stem->substr(0, stem->find('-'))) : std::nullopt;
    if (hadoop && *hadoop >= 0 && *hadoop < INT32_MAX) {
      listing.hadoop.emplace(*hadoop, name);
    } else if (catalog) {
      listing.catalog.emplace(*catalog, name);
    } else {
      listing.others.push_back(name);
    }
  }
  return listing;
}

// Some tools write a file's stem, not a number, as the hint.
std::optional<std::string> NamedByHint(const Storage& storage, const std::string& folder,
                                       const Listing& listing) {
  const std::string path = JoinPath(folder, kVersionHint);
  if (listing.others.empty() || !storage.Stat(path)) return std::nullopt;
  const std::string hint(Trim(storage.ReadAll(path)));
  for (const std::string& name : listing.others) {
    if (name == hint || StemOf(name) == hint || StemOf(name) == "v" + hint) return name;
  }
  return std::nullopt;
}

Error Ambiguous(const std::string& folder, std::string_view reason) {
  return Corrupt(Format("cannot tell which metadata file in {} is current: {}", folder, reason))
      .Hint("Open the table through its catalog, or name one metadata file as the path.");
}

// There is one at most, unless writers disagree on compression.
std::vector<std::string> FilesOfVersion(const Storage& storage, const std::string& folder,
                                        int64_t version) {
  std::vector<std::string> files;
  for (const char* suffix : kSuffixes) {
    std::string file = JoinPath(folder, Format("v{}{}", version, suffix));
    if (storage.Stat(file)) files.push_back(std::move(file));
  }
  return files;
}

std::optional<FoundMetadata> ProbeMetadata(const Context& context, const std::string& folder) {
  const Storage& storage = *context.storage;
  const auto exists = [&](int64_t version) {
    return !FilesOfVersion(storage, folder, version).empty();
  };
  const auto hinted = [&]() -> std::optional<int64_t> {
    try {
      return ParseInteger(Trim(storage.ReadAll(JoinPath(folder, kVersionHint))));
    } catch (const Error&) {
      return std::nullopt;  // The listing does without.
    }
  };
  const std::optional<int64_t> version = ProbeNewestVersion(context, folder, exists, hinted);
  if (!version) return std::nullopt;
  const std::vector<std::string> files = FilesOfVersion(storage, folder, *version);
  return files.size() == 1 ? std::optional(FoundMetadata{files.front(), version}) : std::nullopt;
}

class PathTable final : public TableOperations {
 public:
  PathTable(Context context, std::string location)
      : context_(std::move(context)), location_(std::move(location)) {}

  LoadedMetadata Refresh() const override {
    const std::optional<FoundMetadata> found = FindCurrent();
    if (!found) return {};
    LoadedMetadata loaded{ReadMetadata(*context_.storage, found->file)};
    if (!found->hadoop_version) loaded.refusal = NotHadoop();
    return loaded;
  }

  std::string NewTableLocation() const override {
    if (IsMetadataFile(location_)) throw NotHadoop();
    return location_;
  }

  Outcome Commit(const CommitRequest& request) override {
    // A free name alone proves nothing, since old versions may have been deleted.
    const std::optional<FoundMetadata> current = FindCurrent();
    if ((current ? current->file : "") != (request.base ? request.base->file : "")) {
      return Outcome::kLostRace;
    }
    const std::optional<int64_t> version = current ? current->hadoop_version : 0;
    if (!version) throw NotHadoop();
    return CommitMetadataFile(context_, request, [&](const TableMetadata& next) {
      return Publish(request.base.get(), next, *version + 1);
    });
  }

 private:
  std::optional<FoundMetadata> FindCurrent() const {
    const std::string folder = JoinPath(location_, "metadata");
    if (auto probed = ProbeMetadata(context_, folder)) return probed;
    std::optional<FoundMetadata> found = FindMetadata(*context_.storage, location_);
    if (found) NoteNewestVersion(context_, folder, found->hadoop_version.value_or(0));
    return found;
  }

  Error NotHadoop() const {
    const char* reason = IsMetadataFile(location_) ? "it names one version of a table"
                                                   : "a catalog keeps its current version";
    return Error(errc::kReadOnly, Format("{} is read-only by path, because {}", location_, reason))
        .Hint(
            "Write through the table's catalog. By path, only the folder of a table in the "
            "Hadoop layout (metadata/v<N>.metadata.json) can be written.");
  }

  Outcome Publish(const TableMetadata* base, const TableMetadata& next, int64_t version) const {
    if (next.properties.contains(kMetadataPath)) {
      throw Error(errc::kInvalidProperty,
                  Format("a table that is opened by path cannot have {}", kMetadataPath));
    }
    const std::string folder = JoinPath(location_, "metadata");
    const std::string file = JoinPath(folder, Format("v{}{}", version, MetadataSuffix(next)));
    Outcome outcome = PublishCommit(context_, file, SerializeMetadata(next, file));
    if (outcome == Outcome::kCommitted && base != nullptr)
      outcome = ConfirmCommit(context_, *this, *base, next, file);
    if (outcome != Outcome::kCommitted) return outcome;
    WriteVersionHint(context_, location_, version);
    RenewHintIfGone(file);
    return Outcome::kCommitted;
  }

  // Java fails on a hint whose version a faster writer has removed.
  void RenewHintIfGone(const std::string& file) const {
    try {
      if (context_.storage->Stat(file)) return;
      const std::optional<FoundMetadata> current = FindCurrent();
      if (current && current->hadoop_version)
        WriteVersionHint(context_, location_, *current->hadoop_version);
    } catch (const Error& error) {
      context_.notice(
          Format("committed, but {} may be out of date: {}", kVersionHint, error.what()));
    }
  }

  Context context_;
  std::string location_;
};

}  // namespace

bool IsMetadataFile(std::string_view location) { return StemOf(location).has_value(); }

bool HoldsTable(const Storage& storage, const std::string& folder) {
  return std::ranges::any_of(storage.ListNames(JoinPath(folder, "metadata")), IsMetadataFile);
}

std::optional<FoundMetadata> FindMetadata(const Storage& storage, const std::string& location) {
  if (IsMetadataFile(location)) {
    return storage.Stat(location) ? std::optional(FoundMetadata{location}) : std::nullopt;
  }
  const std::string folder = JoinPath(location, "metadata");
  const Listing listing = ListMetadata(storage, folder);
  if (const auto name = NamedByHint(storage, folder, listing)) {
    return FoundMetadata{JoinPath(folder, *name)};
  }
  const bool hadoop = !listing.hadoop.empty();
  if (hadoop && !listing.catalog.empty()) {
    throw Ambiguous(folder, "both a catalog and path-based writers have written to it");
  }
  const auto& versions = hadoop ? listing.hadoop : listing.catalog;
  if (!hadoop && !listing.others.empty()) {
    const std::string& only = listing.others.front();
    // A bare UUID names a version that was never committed.
    if (versions.empty() && listing.others.size() == 1 &&
        StemOf(only).value().size() != kUuidLength) {
      return FoundMetadata{JoinPath(folder, only)};
    }
    throw Ambiguous(folder, Format("the name {} carries no version", only));
  }
  if (versions.empty()) return std::nullopt;
  const auto& [newest, name] = *versions.rbegin();
  // Two first versions mean that a dropped table shares the folder.
  for (const int64_t version : {newest, int64_t{0}}) {
    if (versions.count(version) > 1) {
      throw Ambiguous(folder, Format("several files have version {}", version));
    }
  }
  return FoundMetadata{JoinPath(folder, name), hadoop ? std::optional(newest) : std::nullopt};
}

void WriteVersionHint(const Context& context, const std::string& folder, int64_t version) {
  try {
    context.storage->Replace(JoinPath(JoinPath(folder, "metadata"), kVersionHint),
                             std::to_string(version));
  } catch (const std::exception& error) {
    context.notice(Format("committed, but {} is out of date: {}", kVersionHint, error.what()));
  }
}

std::shared_ptr<TableOperations> PathOperations(const Context& context, std::string location) {
  return std::make_shared<PathTable>(context, std::move(location));
}

}  // namespace sandur::iceberg
