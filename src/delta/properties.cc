#include "delta/properties.h"

#include <algorithm>
#include <array>

#include "core/settings.h"
#include "core/text.h"
#include "sandur/error.h"

namespace sandur::delta {
namespace {

constexpr const char* kLegacyChangeDataFeed = "delta.enableChangeDataCapture";
constexpr const char* kCheckpointPolicy = "delta.checkpointPolicy";

enum class Form {
  kFlag,
  kInteger,
  kBytes,
  kDuration,
  kChoice,
  kText,
  // Set by the format, never by users.
  kInternal,
  // Switches on something that we cannot keep up.
  kUnsupported,
};

struct Known {
  std::string_view key;
  Form form = Form::kFlag;
  // For kChoice, separated by commas.
  std::string_view choices{};
  int64_t least = 0;
  int64_t most = INT32_MAX;
  std::string_view stored_as{};
};

constexpr auto kKnown = std::to_array<Known>({
    {property::kAppendOnly},
    {property::kChangeDataFeed},
    {property::kCheckpointInterval, Form::kInteger, {}, 1},
    {property::kCodec, Form::kChoice, "uncompressed,none,snappy,gzip,lz4,lz4_raw,zstd"},
    {property::kDeletionVectors},
    {property::kInCommitTimestamps},
    {property::kIndexedColumnCount, Form::kInteger, {}, -1},
    {property::kKeyFilters},
    {property::kMappingMode, Form::kChoice, "none,name,id"},
    {property::kMaxColumnId, Form::kInternal},
    {property::kMinReaderVersion, Form::kInteger, {}, 1, kListingReaderVersion},
    {property::kMinWriterVersion, Form::kInteger, {}, 1, kListingWriterVersion},
    {property::kRowGroupRows, Form::kInteger, {}, 1},
    {property::kRowIdColumn, Form::kInternal},
    {property::kRowTracking},
    {property::kRowTrackingSuspended},
    {property::kRowVersionColumn, Form::kInternal},
    {property::kStatsColumns, Form::kText},
    {property::kStringPrefixLength, Form::kInteger},
    {property::kSymlinkManifests, Form::kUnsupported},
    {property::kTargetFileSize, Form::kBytes},
    {property::kTimestampsSinceMs, Form::kInternal},
    {property::kTimestampsSinceVersion, Form::kInternal},
    {property::kTombstoneRetention, Form::kDuration},
    {property::kTransactionRetention, Form::kDuration},
    {property::kTypeWidening},
    {property::kVariantShredding},
    {kCheckpointPolicy, Form::kChoice, "classic,v2"},
    {.key = kLegacyChangeDataFeed, .stored_as = property::kChangeDataFeed},
    {.key = "delta.schema.autoMerge", .stored_as = "sandur.schema.autoMerge"},
    {"sandur.schema.autoMerge"},
    {"delta.autoOptimize"},
    {"delta.autoOptimize.autoCompact", Form::kChoice, "true,false,auto,legacy"},
    {"delta.autoOptimize.optimizeWrite"},
    {"delta.checkpoint.writeStatsAsJson"},
    {"delta.checkpoint.writeStatsAsStruct"},
    {"delta.checkpointRetentionDuration", Form::kDuration},
    {"delta.coordinatedCommits.commitCoordinator-preview", Form::kUnsupported},
    {"delta.dropFeatureTruncateHistory.retentionDuration", Form::kDuration},
    {"delta.enableExpiredLogCleanup"},
    {"delta.enableFullRetentionRollback"},
    {"delta.enableIcebergCompatV1", Form::kUnsupported},
    {"delta.enableIcebergCompatV2", Form::kUnsupported},
    {"delta.enableIcebergCompatV3", Form::kUnsupported},
    {"delta.enableMaterializePartitionColumnsFeature", Form::kUnsupported},
    {"delta.isolationLevel", Form::kChoice, "Serializable"},
    {"delta.logRetentionDuration", Form::kDuration},
    {"delta.parquet.format.version", Form::kChoice, "1.0.0,2.12.0"},
    {"delta.randomPrefixLength", Form::kInteger, {}, 1},
    {"delta.randomizeFilePrefixes"},
    {"delta.requireCheckpointProtectionBeforeVersion", Form::kInternal},
    {"delta.sampleRetentionDuration", Form::kDuration},
    {"delta.universalFormat.enabledFormats", Form::kUnsupported},
    {"delta.writePartitionColumnsToParquet"},
});

Error BadValue(std::string_view key, std::string_view value, std::string_view expected) {
  return {errc::kInvalidProperty,
          Format("the property `{}` must be {}, not '{}'", key, expected, value)};
}

std::optional<int64_t> MicrosPerUnit(std::string_view unit) {
  static constexpr auto kUnits = std::to_array<std::pair<std::string_view, int64_t>>({
      {"microsecond", 1},
      {"millisecond", 1'000},
      {"second", 1'000'000},
      {"minute", 60'000'000},
      {"hour", 3'600'000'000},
      {"day", 86'400'000'000},
      {"week", 604'800'000'000},
  });
  if (unit.ends_with('s')) unit.remove_suffix(1);
  for (const auto& [name, micros] : kUnits) {
    if (name == unit) return micros;
  }
  return std::nullopt;
}

std::optional<int64_t> ParseDurationMs(std::string_view text) {
  std::vector<std::string> words = Split(ToLower(text), ' ');
  std::erase(words, "");
  if (!words.empty() && words[0] == "interval") words.erase(words.begin());
  if (words.empty() || words.size() % 2 != 0) return std::nullopt;
  Int128 micros = 0;
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto count = ParseInteger(words[i]);
    const auto unit = MicrosPerUnit(words[i + 1]);
    if (!count || *count < 0 || !unit) return std::nullopt;
    micros += Int128{*count} * *unit;
    if (micros > INT64_MAX) return std::nullopt;
  }
  return static_cast<int64_t>(micros / 1000);
}

std::string Choose(std::string_view key, const std::string& value, std::string_view choices) {
  const std::vector<std::string> allowed = Split(choices, ',');
  for (const std::string& choice : allowed) {
    if (EqualsIgnoreCase(choice, value)) return choice;
  }
  throw BadValue(key, value, "'" + Join(allowed, "' or '") + "'");
}

// The value as every engine can parse it.
std::string CheckedValue(const Known& known, const std::string& value) {
  const std::string key(known.key);
  switch (known.form) {
    case Form::kFlag:
      return Choose(key, value, "true,false");
    case Form::kChoice:
      return Choose(key, value, known.choices);
    case Form::kInteger: {
      const auto number = ParseInteger(value);
      if (number && *number >= known.least && *number <= known.most) return std::to_string(*number);
      throw BadValue(key, value, Format("an integer from {} to {}", known.least, known.most));
    }
    case Form::kBytes:
      GetBytes({{key, value}}, key);
      break;
    case Form::kDuration:
      GetDurationMs({{key, value}}, key);
      break;
    case Form::kUnsupported:
      if (value.empty() || EqualsIgnoreCase(value, "false")) break;
      throw Error(errc::kUnsupportedTableFeature,
                  Format("Sandur cannot maintain a Delta table with `{}` = '{}'", key, value));
    case Form::kText:
    case Form::kInternal:
      break;
  }
  return value;
}

const Known* FindKnown(std::string_view key) {
  for (const Known& known : kKnown) {
    if (EqualsIgnoreCase(known.key, key)) return &known;
  }
  return nullptr;
}

Error UnknownProperty(const std::string& key) {
  std::vector<std::string> keys;
  keys.reserve(kKnown.size());
  for (const Known& known : kKnown) keys.emplace_back(known.key);
  return Error(errc::kInvalidProperty, Format("`{}` is not a Delta table property", key))
      .Suggest(ClosestNames(key, keys))
      .Hint("Keys that start with `delta.` are reserved; give your own another prefix.");
}

void SetKnown(const Known& known, const std::string& value, bool fresh, StagedProperties& staged) {
  const std::string checked = CheckedValue(known, value);
  if (known.form == Form::kInternal) {
    if (fresh) return;  // Copied from another table's definition.
    throw Error(errc::kInvalidProperty,
                Format("the property `{}` is maintained by Delta and cannot be set", known.key));
  }
  if (known.key == property::kMinReaderVersion) {
    staged.request.reader_version = std::stoi(checked);
  } else if (known.key == property::kMinWriterVersion) {
    staged.request.writer_version = std::stoi(checked);
  } else {
    staged.configuration[std::string(known.stored_as.empty() ? known.key : known.stored_as)] =
        checked;
  }
}

void Set(const std::string& key, const std::string& value, bool fresh, StagedProperties& staged) {
  const std::string lower = ToLower(key);
  if (const Known* known = FindKnown(key)) {
    SetKnown(*known, value, fresh, staged);
  } else if (lower.starts_with(property::kFeaturePrefix)) {
    Choose(key, value, "supported,enabled");
    staged.request.features.insert(WritableFeature(key.substr(property::kFeaturePrefix.size())));
  } else if (ConstraintName(key)) {
    if (!fresh) {
      throw Error(errc::kInvalidProperty,
                  Format("setting `{}` would not check the table's existing rows", key))
          .Hint("Use ALTER TABLE ... ADD CONSTRAINT.");
    }
    staged.configuration[lower] = value;
  } else if (lower.starts_with("delta.")) {
    throw UnknownProperty(key);
  } else {
    staged.configuration[key] = value;
  }
}

}  // namespace

bool IsOn(const Properties& configuration, std::string_view key) {
  const auto found = configuration.find(std::string(key));
  return found != configuration.end() && EqualsIgnoreCase(found->second, "true");
}

MappingMode MappingModeOf(const Properties& configuration) {
  const std::string mode = ToLower(GetText(configuration, property::kMappingMode).value_or("none"));
  if (mode == "none") return MappingMode::kNone;
  if (mode == "name") return MappingMode::kName;
  if (mode == "id") return MappingMode::kId;
  throw Error(errc::kUnsupportedTableFeature, Format("unknown column mapping mode '{}'", mode));
}

bool RecordsChanges(const Properties& configuration) {
  return IsOn(configuration, configuration.contains(property::kChangeDataFeed)
                                 ? property::kChangeDataFeed
                                 : kLegacyChangeDataFeed);
}

bool WantsV2Checkpoints(const Properties& configuration) {
  return GetText(configuration, kCheckpointPolicy) == "v2";
}

std::optional<int64_t> GetDurationMs(const Properties& configuration, const std::string& key) {
  const auto text = GetText(configuration, key);
  if (!text) return std::nullopt;
  if (const auto ms = ParseDurationMs(*text)) return ms;
  throw BadValue(key, *text, "a duration in weeks or smaller units, such as 'interval 7 days'");
}

std::optional<std::string> ConstraintName(std::string_view key) {
  if (!ToLower(key).starts_with(property::kConstraintPrefix)) return std::nullopt;
  return std::string(key.substr(property::kConstraintPrefix.size()));
}

std::vector<ColumnPath> ParseColumnList(std::string_view text) {
  if (Trim(text).empty()) return {};
  std::vector<ColumnPath> columns(1, ColumnPath(1));
  bool quoted = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quoted && text.substr(i, 2) == "``") {
      columns.back().back() += text[i++];
    } else if (c == '`') {
      quoted = !quoted;
    } else if (!quoted && c == ',') {
      columns.emplace_back(1);
    } else if (!quoted && c == '.') {
      columns.back().emplace_back();
    } else if (quoted || !Trim(text.substr(i, 1)).empty()) {
      columns.back().back() += c;
    }
  }
  return columns;
}

StagedProperties StageProperties(const Properties& current, const Properties& wanted, bool fresh) {
  StagedProperties staged;
  for (const auto& [key, value] : current) {
    const Known* known = FindKnown(key);
    if (GetText(wanted, key) == value || (known != nullptr && known->form == Form::kInternal)) {
      staged.configuration[key] = value;
    }
  }
  // Afterwards, so that a key in another spelling replaces the current one.
  for (const auto& [key, value] : wanted) {
    if (GetText(current, key) != value) Set(key, value, fresh, staged);
  }
  return staged;
}

}  // namespace sandur::delta
