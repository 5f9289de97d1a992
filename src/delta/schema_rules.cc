#include "delta/schema_rules.h"

#include <algorithm>

#include "core/text.h"
#include "delta/properties.h"
#include "delta/type_widening.h"
#include "sandur/error.h"

namespace sandur::delta {
namespace {

// Spark keeps these out of the names in Parquet files.
constexpr const char* kUnstorableCharacters = " ,;{}()\n\t=";

Error MappingRequired(const std::string& what, const SchemaRules& rules) {
  const std::string setting = Format("TBLPROPERTIES ('{}' = 'name')", property::kMappingMode);
  const Error error(errc::kColumnMappingRequired, what + " needs Delta column mapping");
  if (rules.fresh) return error.Hint(Format("Create the table with {}.", setting));
  if (rules.was_mapped) return error.Hint("Rename the column before turning column mapping off.");
  return error.Hint(Format("Enable it first: ALTER TABLE {{table}} SET {}", setting));
}

Error Invalid(std::string message) { return {errc::kInvalidSchemaChange, std::move(message)}; }

std::vector<FieldId> PartitionColumns(const TableDefinition& table) {
  std::vector<FieldId> ids;
  ids.reserve(table.partitioning.fields.size());
  for (const PartitionField& field : table.partitioning.fields) ids.push_back(field.source_id);
  return ids;
}

void CheckStillThere(const std::vector<FieldId>& ids, std::string_view use, const Schema& before,
                     const Schema& after) {
  for (const FieldId id : ids) {
    if (after.Find(id) != nullptr) continue;
    throw Error(errc::kColumnInUse, Format("cannot drop the column {}: the table is {} by it",
                                           QuotePath(PathOf(before.ChainOf(id))), use));
  }
}

void CheckAdded(const Field& field, const std::string& name) {
  if (!field.nullable) {
    throw Invalid(Format("cannot add the column {} as NOT NULL: existing rows have no value", name))
        .Hint("Add it as nullable, fill it, then use ALTER COLUMN ... SET NOT NULL.");
  }
  if (field.default_sql || !IsNull(field.write_default) || !IsNull(field.initial_default)) {
    throw Invalid(Format("Delta cannot add the column {} with a default: existing rows would read "
                         "NULL",
                         name))
        .Hint("Add the column first, then use ALTER COLUMN ... SET DEFAULT.");
  }
  if (field.generated_sql || field.identity) {
    throw Invalid(Format("the generated column {} can only be made with the table", name));
  }
}

void CheckDifference(const FieldDifference& change, const SchemaRules& rules) {
  const std::string name = QuotePath(change.path);
  if (change.in_map_key) throw Invalid(Format("cannot change {}: map keys cannot change", name));
  if (change.before == nullptr) return CheckAdded(*change.after, name);
  const bool mapped = rules.mapped || rules.was_mapped;
  if (change.after == nullptr) {
    if (!mapped) throw MappingRequired(Format("dropping the column {}", name), rules);
    return;
  }
  if (change.Renamed() && !mapped) {
    throw MappingRequired(Format("renaming the column {}", QuoteName(change.before->name)), rules);
  }
  if (change.Retyped()) CheckTypeChange(change, rules.widening_enabled);
}

// `old` is the field as it was, or null. What another writer has let in is not held against us.
void CheckField(const FieldChain& chain, const Field* old, const SchemaRules& rules) {
  const Field& field = *chain.back();
  const auto name = [&] { return QuotePath(PathOf(chain)); };
  if (!rules.mapped && (old == nullptr || rules.was_mapped) &&
      field.name.find_first_of(kUnstorableCharacters) != std::string::npos) {
    throw MappingRequired(Format("the name {}, with a space or one of ,;{{}}()=,", name()), rules);
  }
  if (field.type.kind == TypeKind::kNull && old == nullptr) {
    throw Error(errc::kUnsupportedDatatype, Format("the column {} has no type but void", name()))
        .Hint("Cast NULL to the type that the column should have.");
  }
  if (field.type.kind == TypeKind::kStruct && field.type.children.empty() &&
      (old == nullptr || !old->type.children.empty())) {
    throw Invalid(Format("the struct {} would have no fields", name()));
  }
  if (!field.nullable && (old == nullptr || old->nullable) && IsRepeated(chain) &&
      chain[chain.size() - 2]->type.kind == TypeKind::kStruct) {
    throw Invalid(
        Format("Delta does not allow NOT NULL inside an array or a map, as on {}", name()))
        .Hint("Leave the field nullable.");
  }
}

void CheckPartitioning(const TableDefinition& table) {
  std::set<FieldId> seen;
  for (const PartitionField& field : table.partitioning.fields) {
    const FieldChain chain = table.schema.ChainOf(field.source_id);
    const std::string name = QuotePath(PathOf(chain));
    if (field.transform.kind != Transform::Kind::kIdentity) {
      throw Error(errc::kInvalidPartitioning, Format("Delta partitions by columns only, not by {}",
                                                     field.transform.ToSql(name)))
          .Hint("Partition by a column that holds the value, or use an Iceberg table.");
    }
    if (chain.size() != 1 || chain[0]->type.IsNested() ||
        chain[0]->type.kind == TypeKind::kVariant) {
      throw Error(errc::kInvalidPartitioning,
                  Format("Delta cannot partition by {}: it is nested, or lies in a struct", name));
    }
    if (!seen.insert(field.source_id).second) {
      throw Error(errc::kInvalidPartitioning, Format("the partition column {} is repeated", name));
    }
  }
  if (seen.size() == table.schema.fields.size()) {
    throw Error(errc::kInvalidPartitioning,
                "a Delta table needs at least one column that is not a partition column");
  }
}

void CheckChangeFeedNames(const Schema& schema) {
  for (const char* name : {"_change_type", "_commit_version", "_commit_timestamp"}) {
    if (!IndexOfName(schema.fields, name)) continue;
    throw Error(errc::kInvalidName,
                Format("a table with a change feed cannot have a column named `{}`", name));
  }
}

void CheckAlteration(const TableDefinition& before, const TableDefinition& after,
                     const SchemaRules& rules) {
  CheckStillThere(PartitionColumns(before), "partitioned", before.schema, after.schema);
  CheckStillThere(rules.clustering, "clustered", before.schema, after.schema);
  if (PartitionColumns(before) != PartitionColumns(after)) {
    throw Error(errc::kInvalidPartitioning, "the partitioning of a Delta table cannot be altered")
        .Hint("Rewrite the table with CREATE OR REPLACE TABLE ... PARTITIONED BY.");
  }
  for (const FieldDifference& change : DiffSchemas(before.schema, after.schema)) {
    CheckDifference(change, rules);
  }
}

}  // namespace

void CheckSchemaChange(const TableDefinition& before, const TableDefinition& after,
                       const SchemaRules& rules) {
  if (!after.sort_order.empty() || !after.identifier_fields.empty()) {
    throw Error(errc::kUnsupportedFeature,
                "only Iceberg tables have a sort order or identifier fields, and this is Delta");
  }
  if (after.schema.fields.empty()) throw Invalid("a Delta table needs at least one column");
  CheckUniqueNames(after.schema.fields);
  if (!rules.fresh) CheckAlteration(before, after, rules);
  const auto known = FieldsById(before.schema.fields);
  WalkFields(after.schema.fields, [&](const FieldChain& chain) {
    const auto old = known.find(chain.back()->id);
    CheckField(chain, old == known.end() ? nullptr : old->second, rules);
  });
  CheckPartitioning(after);
  if (rules.records_changes) CheckChangeFeedNames(after.schema);
}

}  // namespace sandur::delta
