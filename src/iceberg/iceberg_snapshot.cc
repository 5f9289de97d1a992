#include "iceberg/iceberg_snapshot.h"

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/data_paths.h"
#include "iceberg/definition.h"
#include "iceberg/metadata_tables.h"
#include "iceberg/name_mapping.h"
#include "iceberg/planning.h"
#include "iceberg/properties.h"
#include "iceberg/schema_json.h"
#include "iceberg/staging.h"
#include "io/location.h"

namespace sandur::iceberg {
namespace {

std::string NameOf(const Schema& schema, FieldId id) {
  return Join(PathOf(schema.ChainOf(id)), ".");
}

Properties DerivedProperties(const TableMetadata& metadata, const TableState& state) {
  const TableDefinition& definition = state.definition;
  Properties derived = {
      {"format",
       "iceberg/" + GetText(metadata.properties, "write.format.default").value_or("parquet")},
      {kFormatVersion, std::to_string(metadata.format_version)},
      {"current-snapshot-id", state.version ? std::to_string(*state.version) : "none"}};
  std::vector<std::string> parts;
  for (const SortField& field : definition.sort_order) {
    parts.push_back(
        Format("{} {} NULLS {}", field.transform.ToSql(NameOf(definition.schema, field.source_id)),
               field.descending ? "DESC" : "ASC", field.nulls_first ? "FIRST" : "LAST"));
  }
  if (!parts.empty()) derived["sort-order"] = Join(parts, ", ");
  parts.clear();
  for (const FieldId id : definition.identifier_fields)
    parts.push_back(NameOf(definition.schema, id));
  if (!parts.empty()) derived["identifier-fields"] = Format("[{}]", Join(parts, ","));
  return derived;
}

TableState StateOf(const IcebergSnapshot::Source& source) {
  const TableMetadata& metadata = *source.metadata;
  if (metadata.properties.contains("encryption.key-id")) {
    throw Error(errc::kUnsupportedTableFeature, "encrypted Iceberg tables are not supported");
  }
  TableState state{.format = "iceberg",
                   // Version 1 need not have a UUID.
                   .id = metadata.uuid.empty() ? metadata.location : metadata.uuid,
                   .location = metadata.Resolve(metadata.location),
                   .metadata_location = metadata.file,
                   .definition = DefinitionOf(metadata, source.schema_id),
                   .specs = metadata.specs,
                   .conventions = {.match_by = FileConventions::MatchBy::kFieldId,
                                   .write_ids = FileConventions::WriteIds::kAll,
                                   .number_by_position = true},
                   .modified_ms = metadata.last_updated_ms,
                   .min_reader_version = metadata.format_version,
                   .min_writer_version = metadata.format_version};
  if (source.record) state.version = source.record->id;
  if (const auto mapping = GetText(metadata.properties, kNameMapping)) {
    state.conventions.name_mapping = ParseNameMapping(*mapping);
  }
  // A bad value must not stop the table from loading, or it could never be corrected.
  const auto split = ParseInteger(GetText(metadata.properties, kSplitSize).value_or(""));
  if (split > 0) state.split_bytes = split;
  state.derived_properties = DerivedProperties(metadata, state);
  return state;
}

}  // namespace

IcebergSnapshot::IcebergSnapshot(Context context, Source source)
    : context_(std::move(context)), source_(std::move(source)) {
  try {
    state_ = StateOf(source_);
  } catch (const Error& error) {
    throw InFile(error, source_.metadata->file);
  }
  state_.storage = context_.storage;
}

SnapshotPtr IcebergSnapshot::Staged(const Context& context, const Source* base,
                                    std::vector<Update> updates) {
  const auto next = std::make_shared<TableMetadata>(
      ApplyUpdates(base != nullptr ? base->metadata.get() : nullptr, updates, context.now_ms()));
  // Staging is where a definition that cannot be stored must fail.
  DumpJson(Member(next->document, "properties"));
  DumpJson(next->SchemaJson(next->schema_id));
  if (base != nullptr) updates.insert_range(updates.begin(), base->pending);
  return std::make_shared<IcebergSnapshot>(
      context, Source{next, next->CurrentSnapshot(), next->schema_id, {}, std::move(updates)});
}

SnapshotPtr IcebergSnapshot::Past(const Context& context, MetadataPtr metadata,
                                  SnapshotRecord record, int32_t schema_id) {
  const Error refusal(errc::kReadOnly, "a table as of a version or time cannot be written");
  return std::make_shared<IcebergSnapshot>(
      context, Source{std::move(metadata), std::move(record), schema_id, refusal});
}

void IcebergSnapshot::CheckWritable() const {
  const TableMetadata& metadata = *source_.metadata;
  if (metadata.moved_to) {
    throw Error(errc::kReadOnly,
                Format("the table in {} is read-only, because it was copied or moved from {}",
                       *metadata.moved_to, metadata.location))
        .Hint("Iceberg records absolute paths. Copy the rows with CREATE TABLE ... AS SELECT.");
  }
  if (source_.refusal) throw Error(*source_.refusal);
}

std::vector<DataFile> IcebergSnapshot::PlanFiles(const Predicate& filter) const {
  if (!source_.record) return {};
  const ManifestReader reader(context_, *source_.metadata, schema());
  return iceberg::PlanFiles(reader, reader.List(*source_.record), state_, filter);
}

std::vector<std::string> IcebergSnapshot::ReachableFiles(Reach reach) const {
  const ManifestReader reader(context_, *source_.metadata, schema());
  return iceberg::ReachableFiles(reader, source_.record, reach);
}

std::optional<int64_t> IcebergSnapshot::AppVersion(const std::string& app_id) const {
  return GetInteger(source_.metadata->properties, kAppVersionPrefix + app_id, INT64_MIN);
}

RowSourcePtr IcebergSnapshot::MetadataTable(const std::string& name) const {
  if (RowSourcePtr table = HistoryTable(*source_.metadata, name)) return table;
  const ManifestReader reader(context_, *source_.metadata, schema());
  return FileTable(reader, schema(), source_.record, name);
}

WriteRules IcebergSnapshot::Rules() const {
  CheckWritable();
  const auto refuse = [](std::string_view reason) {
    throw Error(errc::kUnsupportedTableFeature, Format("cannot write to a table with {}", reason));
  };
  for (const PartitionField& field : definition().partitioning.fields) {
    if (field.transform.kind == Transform::Kind::kUnknown) {
      refuse("the unknown partition transform " + field.transform.ToString());
    }
  }
  for (const auto& [id, field] : FieldsById(schema().fields)) {
    const std::string name = QuoteName(field->name);
    if (field->type.kind == TypeKind::kNull) refuse(Format("the column {} of type unknown", name));
    if (HasNestedWriteDefault(*field)) refuse(Format("a nested default for the column {}", name));
  }
  WriteRules rules = WriteRulesOf(definition().properties);
  rules.parquet.bloom_filters = BloomFiltersOf(definition());
  if (source_.metadata->format_version < 2) rules.merge_on_read = {};
  if (source_.metadata->format_version >= 3) {
    const Type number = Type::Of(TypeKind::kLong);
    rules.preserves_row_ids = true;
    rules.lineage = {{.name = "_row_id", .type = number, .id = field_id::kRowId},
                     {.name = "_last_updated_sequence_number",
                      .type = number,
                      .id = field_id::kLastUpdatedSequence}};
  }
  return rules;
}

std::string IcebergSnapshot::NewDataPath(const Partition& partition, int32_t spec_id) const {
  return iceberg::NewDataPath(source_.metadata->DataFolder(),
                              LayoutOf(*source_.metadata, schema(), spec_id), partition);
}

SnapshotPtr IcebergSnapshot::Stage(TableDefinition wanted, StageMode mode) const {
  CheckWritable();
  return Staged(context_, &source_, PlanChange(*source_.metadata, std::move(wanted), mode));
}

}  // namespace sandur::iceberg
