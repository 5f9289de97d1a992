#include <algorithm>

#include "command/listing.h"
#include "command/table_text.h"
#include "core/text.h"

namespace sandur::command {
namespace {

std::string PairsSql(const Properties& pairs, std::string_view separator) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : pairs)
    parts.push_back(Format("{} = {}", QuoteString(key), QuoteString(value)));
  return Join(parts, separator);
}

std::string ColumnDefinition(const Field& field) {
  std::string sql = Format("{} {}{}", QuoteName(field.name), ToSql(field.type),
                           field.nullable ? "" : " NOT NULL");
  if (const std::optional<std::string> value = DefaultSql(field)) sql += " DEFAULT " + *value;
  if (field.generated_sql) sql += Format(" GENERATED ALWAYS AS ({})", *field.generated_sql);
  if (field.identity) {
    sql += Format(" GENERATED {} AS IDENTITY (START WITH {} INCREMENT BY {})",
                  field.identity->allow_explicit ? "BY DEFAULT" : "ALWAYS", field.identity->start,
                  field.identity->step);
  }
  if (field.comment) sql += " COMMENT " + QuoteString(*field.comment);
  if (!field.metadata.empty()) sql += Format(" METADATA ({})", PairsSql(field.metadata, ", "));
  return sql;
}

// Leaves out what describes this table's contents or history, and what other clauses say.
Properties RecreatingProperties(const TableState& table) {
  Properties properties = table.definition.properties;
  for (const char* key :
       {"delta.columnMapping.maxColumnId", "schema.name-mapping.default",
        "delta.inCommitTimestampEnablementVersion", "delta.inCommitTimestampEnablementTimestamp"}) {
    properties.erase(key);
  }
  for (const auto& [key, value] : table.derived_properties) {
    if (key == "format-version" || key.starts_with("delta.min") ||
        key.starts_with("delta.feature."))
      properties[key] = value;
  }
  return properties;
}

// PARTITIONED BY cannot name a field, and a default name starts with its column's.
bool HasOwnName(const Schema& schema, const PartitionField& field) {
  return field.transform.kind != Transform::Kind::kIdentity &&
         !field.name.starts_with(Join(PathOf(schema.ChainOf(field.source_id)), "."));
}

// What CREATE TABLE has no clause for.
std::vector<std::string> LaterActions(const TableDefinition& definition,
                                      std::span<const PartitionField> named_fields) {
  const Schema& schema = definition.schema;
  std::vector<std::string> actions;
  WalkFields(schema.fields, [&](const FieldChain& chain) {
    if (chain.size() == 1) return;
    const Field& field = *chain.back();
    const TypeKind parent = chain[chain.size() - 2]->type.kind;
    const std::string column = "ALTER COLUMN " + QuotePath(PathOf(chain));
    if (!field.nullable && parent != TypeKind::kStruct && field.name != "key")
      actions.push_back(column + " SET NOT NULL");
    if (!field.metadata.empty())
      actions.push_back(Format("{} SET METADATA ({})", column, PairsSql(field.metadata, ", ")));
  });
  for (const PartitionField& field : named_fields) {
    actions.push_back(Format("ADD PARTITION FIELD {} AS {}",
                             TransformSql(schema, field.source_id, field.transform),
                             QuoteName(field.name)));
  }
  if (!definition.sort_order.empty()) {
    const std::string mode = GetText(definition.properties, "write.distribution-mode").value_or("");
    actions.push_back(Format("WRITE {}ORDERED BY {}", mode == "range" ? "" : "LOCALLY ",
                             SortOrderSql(definition)));
  }
  std::vector<std::string> identifiers;
  identifiers.reserve(definition.identifier_fields.size());
  for (const FieldId id : definition.identifier_fields)
    identifiers.push_back(ColumnSql(schema, id));
  if (!identifiers.empty()) actions.push_back("SET IDENTIFIER FIELDS " + Join(identifiers, ", "));
  return actions;
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::ShowCreateTable& statement) {
  const Target target = FindTarget(transaction.workspace(), statement.table);
  const TableState table = StateOf(transaction, target);
  const TableDefinition& definition = table.definition;

  std::vector<std::string> items(definition.schema.fields.size());
  std::ranges::transform(definition.schema.fields, items.begin(), ColumnDefinition);
  for (const CheckConstraint& check : definition.checks)
    items.push_back(Format("CONSTRAINT {} CHECK ({})", QuoteName(check.name), check.sql));
  std::string sql = Format("CREATE TABLE {} (\n  {})\nUSING {}", target.Display(),
                           Join(items, ",\n  "), table.format);
  if (target.files && !target.files->options.empty())
    sql += Format("\nOPTIONS (\n  {})", PairsSql(target.files->options, ",\n  "));

  const std::vector<PartitionField> fields = ActivePartitionFields(definition);
  const auto first_named = std::ranges::find_if(
      fields, [&](const PartitionField& field) { return HasOwnName(definition.schema, field); });
  std::vector<std::string> terms;
  for (auto field = fields.begin(); field != first_named; ++field)
    terms.push_back(TransformSql(definition.schema, field->source_id, field->transform));
  if (!terms.empty()) sql += Format("\nPARTITIONED BY ({})", Join(terms, ", "));
  if (definition.comment) sql += "\nCOMMENT " + QuoteString(*definition.comment);
  if (target.external && target.name) sql += "\nLOCATION " + QuoteString(table.location);
  if (const Properties properties = RecreatingProperties(table); !properties.empty()) {
    sql += Format("\nTBLPROPERTIES (\n  {})", PairsSql(properties, ",\n  "));
  }
  for (const std::string& action : LaterActions(definition, {first_named, fields.end()})) {
    sql += Format(";\nALTER TABLE {} {}", target.Display(), action);
  }
  return NameListing("createtab_stmt", {sql + "\n"});
}

}  // namespace sandur::command
