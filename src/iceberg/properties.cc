#include "iceberg/properties.h"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/name_mapping.h"
#include "sandur/error.h"
#include "table/layout.h"

namespace sandur::iceberg {
namespace {

constexpr const char* kDefaultMetrics = "write.metadata.metrics.default";
constexpr const char* kMaxInferredMetrics = "write.metadata.metrics.max-inferred-column-defaults";
constexpr std::string_view kColumnMetrics = "write.metadata.metrics.column.";
constexpr std::string_view kBloomEnabled = "write.parquet.bloom-filter-enabled.column.";
constexpr std::string_view kBloomRate = "write.parquet.bloom-filter-fpp.column.";
constexpr std::array<std::string_view, 4> kColumnPrefixes = {
    kColumnMetrics, kBloomEnabled, kBloomRate, "write.parquet.stats-enabled.column."};

Error Invalid(std::string_view key, std::string_view value, std::string_view expected) {
  return {errc::kInvalidProperty,
          Format("{} is {}, but must be {}", key, QuoteString(value), expected)};
}

std::optional<std::string> GetChoice(const Properties& properties, const std::string& key,
                                     const std::vector<std::string>& choices) {
  const std::optional<std::string> value = GetText(properties, key);
  if (!value) return std::nullopt;
  std::string choice = ToLower(*value);
  if (!std::ranges::contains(choices, choice)) {
    throw Invalid(key, *value, "one of " + Join(choices, ", "));
  }
  return choice;
}

// Java reads these as plain numbers, so a unit would make the table unusable there.
std::optional<int64_t> GetSize(const Properties& properties, const std::string& key,
                               int64_t most = INT64_MAX) {
  const std::optional<int64_t> value = GetInteger(properties, key, 1);
  if (value > most) throw Invalid(key, properties.at(key), Format("at most {}", most));
  return value;
}

std::optional<MetricsMode> GetMetricsMode(const Properties& properties, const std::string& key) {
  const std::optional<std::string> value = GetText(properties, key);
  if (!value) return std::nullopt;
  const std::string mode = ToLower(*value);
  if (mode == "none") return MetricsMode{false, 0};
  if (mode == "counts") return MetricsMode{true, 0};
  if (mode == "full") return MetricsMode{true, SIZE_MAX};
  constexpr std::string_view kTruncate = "truncate(";
  if (mode.starts_with(kTruncate) && mode.ends_with(')')) {
    const auto length =
        ParseInteger(mode.substr(kTruncate.size(), mode.size() - kTruncate.size() - 1));
    if (length && *length > 0) return MetricsMode{true, static_cast<size_t>(*length)};
  }
  throw Invalid(key, *value, "none, counts, truncate(<length>) or full");
}

std::optional<double> ParseRate(std::string_view text) {
  const std::string number(Trim(text));
  const char* const end = number.data() + number.size();
  double rate = 0;
  if (std::from_chars(number.data(), end, rate).ptr == end && rate > 0 && rate < 1) return rate;
  return std::nullopt;
}

void ValidateBloomFilters(const Properties& changed) {
  for (const auto& [key, value] : changed) {
    if (key.starts_with(kBloomEnabled)) GetFlag(changed, key);
    if (key.starts_with(kBloomRate) && !ParseRate(value))
      throw Invalid(key, value, "a number above 0 and below 1");
  }
}

// Dotted paths, as per-column properties spell them.
std::map<FieldId, std::string> FullNames(const Schema& schema) {
  std::map<FieldId, std::string> names;
  WalkFields(schema.fields,
             [&](const FieldChain& chain) { names[chain.back()->id] = Join(PathOf(chain), "."); });
  return names;
}

// A struct's own primitives come before anything nested, which decides who gets default metrics.
void CollectPrimitives(const std::vector<Field>& fields, std::vector<FieldId>& ids) {
  for (const Field& field : fields) {
    if (!field.type.IsNested()) ids.push_back(field.id);
  }
  for (const Field& field : fields) CollectPrimitives(field.type.children, ids);
}

void ValidateColumnMetrics(const Properties& changed, const Schema& schema) {
  std::vector<std::string> names;
  for (const auto& [id, name] : FullNames(schema)) names.push_back(name);
  for (const auto& [key, value] : changed) {
    if (!key.starts_with(kColumnMetrics)) continue;
    GetMetricsMode(changed, key);
    const std::string column = key.substr(kColumnMetrics.size());
    if (!std::ranges::contains(names, column)) {
      throw Error(errc::kInvalidProperty, Format("{} names no column of the table", key))
          .Suggest(ClosestNames(column, names));
    }
  }
}

}  // namespace

WriteRules WriteRulesOf(const Properties& properties) {
  WriteRules rules;
  // Only Sandur honours it on Iceberg.
  rules.append_only = GetFlag(properties, "delta.appendOnly").value_or(false);
  ReadAutoOptimize(properties, rules);
  ParquetOptions& parquet = rules.parquet;
  parquet.codec = GetChoice(properties, kParquetCodec,
                            {"zstd", "snappy", "gzip", "lz4", "lz4_raw", "brotli", "uncompressed"})
                      .value_or(parquet.codec);
  if (const auto level = GetInteger(properties, "write.parquet.compression-level", -100)) {
    parquet.compression_level = static_cast<int>(std::min<int64_t>(*level, INT32_MAX));
  }
  const auto read = [&](int64_t& target, const char* key, int64_t most) {
    target = GetSize(properties, key, most).value_or(target);
  };
  read(rules.target_file_bytes, "write.target-file-size-bytes", INT64_MAX);
  read(rules.written_file_bytes, "write.target-file-size-bytes", INT64_MAX);
  read(parquet.row_group_bytes, "write.parquet.row-group-size-bytes", INT32_MAX);
  read(parquet.row_group_rows, "write.parquet.row-group-limit", INT64_MAX);
  read(parquet.row_group_rows, "sandur.parquet.row-group-rows", INT64_MAX);
  read(parquet.page_bytes, "write.parquet.page-size-bytes", INT32_MAX);
  read(parquet.bloom_filter_max_bytes, "write.parquet.bloom-filter-max-bytes", INT32_MAX);
  parquet.key_filters = GetFlag(properties, "sandur.parquet.key-filters").value_or(true);
  const auto merges_on_read = [&](const char* key) {
    return GetChoice(properties, key, {"copy-on-write", "merge-on-read"}) == "merge-on-read";
  };
  rules.merge_on_read = {.deletes = merges_on_read("write.delete.mode"),
                         .updates = merges_on_read("write.update.mode"),
                         .merges = merges_on_read("write.merge.mode")};
  return rules;
}

std::map<FieldId, BloomFilterRequest> BloomFiltersOf(const TableDefinition& definition) {
  const Properties& properties = definition.properties;
  std::map<FieldId, BloomFilterRequest> requests;
  const auto first = properties.lower_bound(std::string(kBloomEnabled));
  if (first == properties.end() || !first->first.starts_with(kBloomEnabled)) return requests;
  for (const auto& [id, name] : FullNames(definition.schema)) {
    const auto enabled = GetText(properties, std::string(kBloomEnabled) + name);
    if (!enabled) continue;
    BloomFilterRequest& request = requests[id];
    request.enabled = EqualsIgnoreCase(Trim(*enabled), "true");
    request.false_positive_rate = GetText(properties, std::string(kBloomRate) + name)
                                      .and_then(ParseRate)
                                      .value_or(request.false_positive_rate);
  }
  return requests;
}

CommitOptions CommitOptionsOf(const Properties& properties) {
  const CommitOptions standard;
  return {
      GetFlag(properties, "commit.manifest-merge.enabled").value_or(standard.merge_manifests),
      GetInteger(properties, "commit.manifest.min-count-to-merge")
          .value_or(standard.min_manifests_to_merge),
      GetSize(properties, "commit.manifest.target-size-bytes").value_or(standard.manifest_bytes),
      std::max<int64_t>(1, GetInteger(properties, "write.metadata.previous-versions-max")
                               .value_or(standard.previous_versions)),
      GetFlag(properties, "write.metadata.delete-after-commit.enabled")
          .value_or(standard.delete_old_metadata)};
}

std::map<FieldId, MetricsMode> MetricsModesOf(const TableDefinition& definition) {
  const Properties& properties = definition.properties;
  const std::optional<MetricsMode> chosen = GetMetricsMode(properties, kDefaultMetrics);
  int64_t inferred_left = GetInteger(properties, kMaxInferredMetrics).value_or(100);
  std::vector<FieldId> ids;
  CollectPrimitives(definition.schema.fields, ids);
  const std::map<FieldId, std::string> names = FullNames(definition.schema);

  std::map<FieldId, MetricsMode> modes;
  for (const FieldId id : ids) {
    MetricsMode mode = chosen.value_or(inferred_left-- > 0 ? MetricsMode{} : MetricsMode{false, 0});
    const bool sorted = std::ranges::contains(definition.sort_order, id, &SortField::source_id);
    if (sorted && mode.bound_length == 0) mode = {};
    modes[id] =
        GetMetricsMode(properties, std::string(kColumnMetrics) + names.at(id)).value_or(mode);
  }
  return modes;
}

void ValidateProperties(const Properties& before, const TableDefinition& after) {
  Properties changed;
  for (const auto& [key, value] : after.properties) {
    if (GetText(before, key) != value) changed[key] = value;
  }
  WriteRulesOf(changed);
  CommitOptionsOf(changed);
  GetSize(changed, kSplitSize);
  GetMetricsMode(changed, kDefaultMetrics);
  GetInteger(changed, kMaxInferredMetrics);
  ValidateColumnMetrics(changed, after.schema);
  ValidateBloomFilters(changed);
  GetChoice(changed, kMetadataCodec, {"none", "gzip"});
  GetChoice(changed, "write.format.default", {"parquet", "avro", "orc"});
  GetChoice(changed, "write.distribution-mode", {"none", "hash", "range"});
  for (const char* key : {kDataPath, kMetadataPath}) {
    if (GetText(changed, key) == "") throw Invalid(key, "", "a folder");
  }
  if (const auto mapping = GetText(changed, kNameMapping)) {
    try {
      ParseNameMapping(*mapping);
    } catch (const Error& error) {
      throw Error(errc::kInvalidProperty, error.message());
    }
  }
}

void FollowColumns(const Schema& before, const Schema& after, Properties& properties) {
  const std::map<FieldId, std::string> new_names = FullNames(after);
  Properties renamed;
  for (const auto& [id, old_name] : FullNames(before)) {
    const auto now = new_names.find(id);
    for (const std::string_view prefix : kColumnPrefixes) {
      const auto entry = properties.extract(std::string(prefix) + old_name);
      if (entry && now != new_names.end())
        renamed[std::string(prefix) + now->second] = entry.mapped();
    }
  }
  properties.merge(renamed);
}

}  // namespace sandur::iceberg
