#include "delta/table_state.h"

#include <algorithm>
#include <ranges>

#include "core/settings.h"
#include "core/text.h"
#include "delta/column_mapping.h"
#include "delta/properties.h"
#include "delta/schema_json.h"
#include "delta/type_widening.h"
#include "table/layout.h"

namespace sandur::delta {
namespace {

constexpr FieldId kFirstPartitionFieldId = 1000;
// The ids that Iceberg reserves for the same columns. Files are searched by name in every mode.
constexpr FieldId kRowIdFieldId = 2147483540;
constexpr FieldId kRowVersionFieldId = 2147483539;

void CopyIds(const std::vector<Field>& from, std::vector<Field>& to) {
  for (size_t i = 0; i < to.size(); ++i) {
    to[i].id = from[i].id;
    CopyIds(from[i].type.children, to[i].type.children);
  }
}

Schema ReadSchema(const Summary& summary, const Schema* numbered) {
  const bool mapped = IsMapped(summary);
  Schema schema{ParseSchema(RequiredText(summary.metadata.body, "schemaString"), mapped)};
  if (numbered != nullptr) {
    CopyIds(numbered->fields, schema.fields);
    schema.last_field_id = numbered->last_field_id;
  } else if (mapped) {
    const int64_t highest =
        GetInteger(summary.metadata.configuration, property::kMaxColumnId).value_or(0);
    schema.last_field_id = static_cast<FieldId>(std::min<int64_t>(highest, INT32_MAX));
  }
  NumberFields(schema);
  std::set<FieldId> ids;
  EditFields(schema.fields, [&](const Field& field) {
    if (!ids.insert(field.id).second) throw Corrupt(Format("two columns have the id {}", field.id));
  });
  CheckRecordedTypeChanges(schema);
  return schema;
}

PartitionSpec ReadPartitioning(const Metadata& metadata, const Schema& schema) {
  PartitionSpec spec;
  for (const std::string& name : TextList(Member(metadata.body, "partitionColumns"))) {
    const auto index = IndexOfName(schema.fields, name);
    if (!index || schema.fields[*index].type.IsNested()) {
      throw Corrupt(Format("the partition column `{}` is nested or not in the schema", name));
    }
    const Field& column = schema.fields[*index];
    const auto id = kFirstPartitionFieldId + static_cast<FieldId>(spec.fields.size());
    spec.fields.push_back({.source_id = column.id, .field_id = id, .name = column.name});
  }
  return spec;
}

TableDefinition ReadDefinition(const Summary& summary, const Schema* numbered) {
  const Metadata& metadata = summary.metadata;
  const std::string provider =
      OptionalText(Member(metadata.body, "format"), "provider").value_or("parquet");
  if (!EqualsIgnoreCase(provider, "parquet")) {
    throw Error(errc::kUnsupportedTableFeature,
                Format("the Delta table's files are `{}`, not Parquet", provider));
  }
  TableDefinition definition{ReadSchema(summary, numbered)};
  definition.partitioning = ReadPartitioning(metadata, definition.schema);
  definition.comment = OptionalText(metadata.body, "description");
  definition.checks = InvariantsOf(definition.schema);
  for (const auto& [key, value] : metadata.configuration) {
    if (auto name = ConstraintName(key)) {
      definition.checks.push_back({*std::move(name), value});
    } else {
      definition.properties[key] = value;
    }
  }
  return definition;
}

FileConventions ConventionsOf(const Summary& summary) {
  FileConventions conventions{.stores_partition_columns = false};
  if (!IsMapped(summary)) return conventions;
  conventions.write_ids = FileConventions::WriteIds::kStructFields;
  if (MappingModeOf(summary.metadata.configuration) == MappingMode::kId) {
    conventions.match_by = FileConventions::MatchBy::kFieldId;
  }
  return conventions;
}

void DescribeProtocol(const Protocol& protocol, TableState& state) {
  state.min_reader_version = protocol.reader_version;
  state.min_writer_version = protocol.writer_version;
  state.features.append_range(protocol.Features());
  state.reader_features.append_range(state.features | std::views::filter(ConcernsReaders));
  state.derived_properties[property::kMinReaderVersion] = std::to_string(protocol.reader_version);
  state.derived_properties[property::kMinWriterVersion] = std::to_string(protocol.writer_version);
  for (const std::string& feature : protocol.writer_features) {
    state.derived_properties[std::string(property::kFeaturePrefix) + feature] = "supported";
  }
}

std::optional<RowLineage> LineageOf(const Properties& configuration) {
  const auto row_id = GetText(configuration, property::kRowIdColumn);
  const auto row_version = GetText(configuration, property::kRowVersionColumn);
  if (!row_id || !row_version) return {};
  const auto column = [](const std::string& name, FieldId id) {
    return Field{.name = name, .type = Type::Of(TypeKind::kLong), .id = id, .physical_name = name};
  };
  return RowLineage{column(*row_id, kRowIdFieldId), column(*row_version, kRowVersionFieldId)};
}

Error Unwritable(const std::string& location, std::string_view reason) {
  return {errc::kUnsupportedTableFeature,
          Format("cannot change the Delta table at {}: {}", location, reason)};
}

}  // namespace

TableState DescribeTable(const std::string& location, const Summary& summary,
                         const Schema* numbered) {
  CheckReadable(summary.protocol, location);
  TableState state{.format = "delta", .id = summary.metadata.id, .location = location};
  try {
    state.definition = ReadDefinition(summary, numbered);
    state.created_ms = OptionalInteger(summary.metadata.body, "createdTime");
    for (const FieldId id : ClusteringColumns(summary, state.definition.schema)) {
      state.clustering_columns.push_back(QuotePath(PathOf(state.definition.schema.ChainOf(id))));
    }
  } catch (const Error& error) {
    throw Error(error.code(),
                Format("cannot read the Delta table at {}: {}", location, error.message()));
  }
  state.specs[state.definition.partitioning.id] = state.definition.partitioning;
  state.conventions = ConventionsOf(summary);
  DescribeProtocol(summary.protocol, state);
  return state;
}

bool IsMapped(const Summary& summary) {
  const Protocol& protocol = summary.protocol;
  return (protocol.reader_version == 2 || protocol.Supports("columnMapping")) &&
         MappingModeOf(summary.metadata.configuration) != MappingMode::kNone;
}

std::vector<FieldId> ClusteringColumns(const Summary& summary, const Schema& schema) {
  const auto domain = summary.domains.find(kClusteringDomain);
  if (domain == summary.domains.end()) return {};
  const Json configuration = ParseJson(domain->second);
  std::vector<FieldId> ids;
  for (const Json& column : Member(configuration, "clusteringColumns")) {
    // Spark writes each column as a list of names; the specification's example has a bare name.
    const ColumnPath path =
        column.is_string() ? ColumnPath{column.get<std::string>()} : TextList(column);
    WalkFields(schema.fields, [&](const FieldChain& chain) {
      if (StoredPathOf(chain) == path) ids.push_back(chain.back()->id);
    });
  }
  return ids;
}

void CheckChangeable(const Summary& summary, const std::string& location) {
  CheckWritable(summary.protocol, location);
  if (MappingModeOf(summary.metadata.configuration) != MappingMode::kNone && !IsMapped(summary)) {
    throw Unwritable(location, "it has a column mapping mode that its protocol does not support");
  }
}

WriteRules RulesOf(const Summary& summary, const TableState& state) {
  CheckChangeable(summary, state.location);
  const Properties& configuration = summary.metadata.configuration;
  if (IsOn(configuration, property::kSymlinkManifests)) {
    throw Unwritable(state.location, "Sandur does not keep its symlink manifests current")
        .Hint(Format("Unset the property {} if nothing reads them.", property::kSymlinkManifests));
  }
  WalkFields(state.definition.schema.fields, [&](const FieldChain& chain) {
    if (chain.back()->type.kind != TypeKind::kNull) return;
    throw Unwritable(state.location, Format("the column {} is void", QuotePath(PathOf(chain))))
        .Hint("Give it a type with ALTER TABLE ... ALTER COLUMN ... TYPE.");
  });

  WriteRules rules;
  rules.parquet.codec = ToLower(GetText(configuration, property::kCodec).value_or("snappy"));
  rules.parquet.row_group_rows =
      GetInteger(configuration, property::kRowGroupRows, 1).value_or(rules.parquet.row_group_rows);
  rules.parquet.key_filters = GetFlag(configuration, property::kKeyFilters).value_or(true);
  if (const auto bytes = GetBytes(configuration, property::kTargetFileSize))
    rules.target_file_bytes = rules.written_file_bytes = *bytes;
  ReadAutoOptimize(configuration, rules);
  rules.append_only = IsOn(configuration, property::kAppendOnly);
  rules.records_changes = RecordsChanges(configuration);
  const bool vectors = summary.WritesVectors();
  rules.merge_on_read = {.deletes = vectors, .updates = vectors, .merges = vectors};
  rules.preserves_row_ids = summary.TracksRows();
  if (rules.preserves_row_ids) rules.lineage = LineageOf(configuration);
  rules.empty_partition_is_null = true;
  rules.null_struct_violates_children = true;
  return rules;
}

}  // namespace sandur::delta
