#include "delta/protocol.h"

#include <algorithm>
#include <array>

#include "core/text.h"
#include "delta/properties.h"
#include "sandur/error.h"

namespace sandur::delta {
namespace {

// A feature that we can both read and write.
struct Feature {
  std::string_view name;
  // The lowest protocol that can have it.
  int reader_version = 1;
  int writer_version = kListingWriterVersion;
  // The property that switches it on.
  std::string_view flag{};
  std::string_view depends_on{};
  // The name it had before it was final, which serves as well.
  std::string_view preview{};
};

constexpr auto kFeatures = std::to_array<Feature>({
    {"appendOnly", 1, 2, property::kAppendOnly},
    {"invariants", 1, 2},
    {"checkConstraints", 1, 3},
    {"changeDataFeed", 1, 4, property::kChangeDataFeed},
    {"generatedColumns", 1, 4},
    {"columnMapping", 2, 5},
    {"identityColumns", 1, 6},
    {"allowColumnDefaults", 1, 7},
    {"checkpointProtection", 1, 7},
    {"clustering", 1, 7, {}, "domainMetadata"},
    {"domainMetadata", 1, 7},
    {"inCommitTimestamp", 1, 7, property::kInCommitTimestamps},
    {"rowTracking", 1, 7, property::kRowTracking, "domainMetadata"},
    {"deletionVectors", 3, 7, property::kDeletionVectors},
    {"timestampNtz", 3, 7},
    {"typeWidening", 3, 7, property::kTypeWidening, {}, "typeWidening-preview"},
    {"v2Checkpoint", 3, 7},
    {"vacuumProtocolCheck", 3, 7},
    {"variantShredding", 3, 7, property::kVariantShredding, "variantType",
     "variantShredding-preview"},
    {"variantType", 3, 7, {}, {}, "variantType-preview"},
});

const Feature* FindFeature(std::string_view name) {
  for (const Feature& feature : kFeatures) {
    if (feature.name == name || (!name.empty() && feature.preview == name)) return &feature;
  }
  return nullptr;
}

void CheckSupported(int version, int highest, const FeatureNames& features, std::string_view role,
                    std::string_view verb, const std::string& location) {
  std::vector<std::string> needs;
  if (version > highest) needs.push_back(Format("{} version {}", role, version));
  for (const std::string& name : features) {
    if (FindFeature(name) == nullptr) needs.push_back(Format("the {} feature `{}`", role, name));
  }
  if (needs.empty()) return;
  throw Error(errc::kUnsupportedTableFeature,
              Format("cannot {} the Delta table at {}: it needs {}, which Sandur does not support",
                     verb, location, Join(needs, " and ")))
      .Hint(
          "Use an engine that supports it, or remove it there with ALTER TABLE ... DROP FEATURE.");
}

void AddColumnFeatures(const Field& field, bool in_struct, FeatureNames& used) {
  if (in_struct && !field.nullable) used.emplace("invariants");
  if (field.generated_sql) used.emplace("generatedColumns");
  if (field.identity) used.emplace("identityColumns");
  if (field.default_sql) used.emplace("allowColumnDefaults");
  if (field.type.kind == TypeKind::kTimestampNtz) used.emplace("timestampNtz");
  if (field.type.kind == TypeKind::kVariant) used.emplace("variantType");
}

}  // namespace

FeatureNames Protocol::Features() const {
  FeatureNames names = writer_features;
  names.insert(reader_features.begin(), reader_features.end());
  if (writer_version >= kListingWriterVersion) return names;
  for (const Feature& feature : kFeatures) {
    if (feature.reader_version <= reader_version && feature.writer_version <= writer_version) {
      names.emplace(feature.name);
    }
  }
  return names;
}

bool Protocol::Supports(std::string_view feature) const {
  const FeatureNames names = Features();
  const Feature* known = FindFeature(feature);
  return names.contains(feature) || (known != nullptr && names.contains(known->preview));
}

void CheckReadable(const Protocol& protocol, const std::string& location) {
  CheckSupported(protocol.reader_version, kListingReaderVersion, protocol.reader_features, "reader",
                 "read", location);
}

void CheckWritable(const Protocol& protocol, const std::string& location) {
  CheckSupported(protocol.writer_version, kListingWriterVersion, protocol.writer_features, "writer",
                 "change", location);
}

FeatureNames FeaturesInUse(const Properties& configuration, const Schema& schema) {
  FeatureNames used;
  for (const Feature& feature : kFeatures) {
    if (!feature.flag.empty() && IsOn(configuration, feature.flag)) used.emplace(feature.name);
  }
  if (RecordsChanges(configuration)) used.emplace("changeDataFeed");
  if (MappingModeOf(configuration) != MappingMode::kNone) used.emplace("columnMapping");
  if (WantsV2Checkpoints(configuration)) used.emplace("v2Checkpoint");
  for (const auto& [key, value] : configuration) {
    if (ConstraintName(key)) used.emplace("checkConstraints");
  }
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    const bool in_struct =
        chain.size() == 1 || chain[chain.size() - 2]->type.kind == TypeKind::kStruct;
    AddColumnFeatures(*chain.back(), in_struct, used);
  });
  return used;
}

bool ConcernsReaders(std::string_view feature) {
  const Feature* known = FindFeature(feature);
  return known == nullptr || known->reader_version > 1;
}

std::string WritableFeature(std::string_view name) {
  std::vector<std::string> names;
  for (const Feature& feature : kFeatures) {
    if (EqualsIgnoreCase(name, feature.name) ||
        (!name.empty() && EqualsIgnoreCase(name, feature.preview))) {
      return std::string(feature.name);
    }
    names.emplace_back(feature.name);
  }
  throw Error(errc::kUnsupportedTableFeature,
              Format("Sandur does not support the Delta table feature `{}`", name))
      .Suggest(ClosestNames(name, names));
}

Protocol Raise(Protocol protocol, const ProtocolRequest& request) {
  FeatureNames features = protocol.Features();
  int reader = std::max(protocol.reader_version, request.reader_version);
  int writer = std::max(protocol.writer_version, request.writer_version);
  for (const std::string& name : request.features) {
    for (const Feature* feature = FindFeature(name); feature != nullptr;
         feature = FindFeature(feature->depends_on)) {
      if (protocol.Supports(feature->name)) continue;
      features.emplace(feature->name);
      reader = std::max(reader, feature->reader_version);
      writer = std::max(writer, feature->writer_version);
    }
  }
  if (reader == kListingReaderVersion) writer = kListingWriterVersion;

  protocol.reader_version = reader;
  protocol.writer_version = writer;
  if (writer == kListingWriterVersion) protocol.writer_features = features;
  if (reader == kListingReaderVersion) {
    for (const std::string& name : features) {
      const Feature* feature = FindFeature(name);
      if (feature != nullptr && feature->reader_version > 1) protocol.reader_features.insert(name);
    }
  }
  return protocol;
}

}  // namespace sandur::delta
