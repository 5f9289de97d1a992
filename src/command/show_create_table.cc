#include "command/show_create_table.h"

#include <algorithm>

#include "command/listing.h"
#include "command/table_text.h"
#include "core/text.h"

namespace sandur::command {
namespace {

Properties RecreatingProperties(const TableState& table) {
  Properties properties = table.definition.properties;
  std::erase_if(properties, [](const auto& entry) { return IsBookkeeping(entry.first); });
  properties.erase("owner");  // Spark sets it itself, and refuses a statement that does.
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
  for (const Field& column : schema.fields)
    actions.append_range(NestedActions({column.name}, column));
  for (const PartitionField& field : named_fields) {
    actions.push_back(Format("ADD PARTITION FIELD {} AS {}",
                             TransformSql(schema, field.source_id, field.transform),
                             QuoteName(field.name)));
  }
  if (!definition.sort_order.empty()) actions.push_back(WriteOrderAction(definition));
  if (!definition.identifier_fields.empty())
    actions.push_back("SET IDENTIFIER FIELDS " + IdentifierFieldsSql(definition));
  return actions;
}

}  // namespace

std::string PairsSql(const Properties& pairs, std::string_view separator) {
  std::vector<std::string> parts;
  for (const auto& [key, value] : pairs)
    parts.push_back(Format("{} = {}", QuoteString(key), QuoteString(value)));
  return Join(parts, separator);
}

std::string ColumnClausesSql(const Field& field) {
  std::string sql = ToSql(field.type) + (field.nullable ? "" : " NOT NULL");
  if (const std::optional<std::string> value = DefaultSql(field)) sql += " DEFAULT " + *value;
  if (field.generated_sql) sql += Format(" GENERATED ALWAYS AS ({})", *field.generated_sql);
  if (field.identity) {
    sql += Format(" GENERATED {} AS IDENTITY (START WITH {} INCREMENT BY {})",
                  field.identity->allow_explicit ? "BY DEFAULT" : "ALWAYS", field.identity->start,
                  field.identity->step);
  }
  if (field.comment) sql += " COMMENT " + QuoteString(*field.comment);
  if (!field.metadata.empty()) sql += Format(" METADATA ({})", PairsSql(field.metadata));
  return sql;
}

std::vector<std::string> NestedActions(const ColumnPath& path, const Field& column) {
  std::vector<std::string> actions;
  WalkFields(column.type.children, [&](const FieldChain& chain) {
    const Field& field = *chain.back();
    const TypeKind parent = (chain.size() == 1 ? column : *chain[chain.size() - 2]).type.kind;
    const std::string alter =
        Format("ALTER COLUMN {}.{}", QuotePath(path), QuotePath(PathOf(chain)));
    if (!field.nullable && parent != TypeKind::kStruct && field.name != "key")
      actions.push_back(alter + " SET NOT NULL");
    if (!field.metadata.empty())
      actions.push_back(Format("{} SET METADATA ({})", alter, PairsSql(field.metadata)));
  });
  return actions;
}

std::string WriteOrderAction(const TableDefinition& definition) {
  if (definition.sort_order.empty()) return "WRITE UNORDERED";
  const std::string mode = GetText(definition.properties, "write.distribution-mode").value_or("");
  return Format("WRITE {}ORDERED BY {}", mode == "range" ? "" : "LOCALLY ",
                SortOrderSql(definition));
}

std::string IdentifierFieldsSql(const TableDefinition& definition) {
  std::vector<std::string> names;
  for (const FieldId id : definition.identifier_fields)
    names.push_back(ColumnSql(definition.schema, id));
  return Join(names, ", ");
}

bool IsBookkeeping(const std::string& key) {
  return key == "delta.columnMapping.maxColumnId" || key == "schema.name-mapping.default" ||
         key.starts_with("delta.inCommitTimestampEnablement") ||
         key.starts_with("delta.rowTracking.materialized");
}

std::vector<std::string> CreateTableSql(const Target& target, const TableState& table) {
  const TableDefinition& definition = table.definition;

  std::vector<std::string> items;
  for (const Field& field : definition.schema.fields)
    items.push_back(Format("{} {}", QuoteName(field.name), ColumnClausesSql(field)));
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
  std::vector<std::string> statements = {sql};
  for (const std::string& action : LaterActions(definition, {first_named, fields.end()}))
    statements.push_back(Format("ALTER TABLE {} {}", target.Display(), action));
  return statements;
}

Outcome Run(Transaction& transaction, const sql::ShowCreateTable& statement) {
  const Target target = FindTarget(transaction.workspace(), statement.table);
  const std::vector<std::string> statements = CreateTableSql(target, StateOf(transaction, target));
  return NameListing("createtab_stmt", {Join(statements, ";\n") + "\n"});
}

}  // namespace sandur::command
