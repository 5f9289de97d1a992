#include "command/table_text.h"

#include "core/text.h"
#include "core/value_text.h"

namespace sandur::command {

TableState StateOf(Transaction& transaction, const Target& target) {
  if (const SnapshotPtr snapshot = transaction.Latest(target)) return snapshot->state();
  if (!target.files) throw TableNotFound(transaction.workspace(), target);
  const RowSourcePtr source = transaction.Read(target).source;
  TableState state{.format = target.files->format,
                   .location = target.files->location,
                   .definition = {.schema = source->schema()}};
  state.definition.schema.fields.resize(source->schema().fields.size() - source->hidden_columns());
  return state;
}

Properties ShownProperties(const TableState& table) {
  Properties properties = table.derived_properties;
  properties.insert(table.definition.properties.begin(), table.definition.properties.end());
  return properties;
}

std::vector<PartitionField> ActivePartitionFields(const TableDefinition& definition) {
  std::vector<PartitionField> fields = definition.partitioning.fields;
  std::erase_if(fields, [](const PartitionField& field) {
    return field.transform.kind == Transform::Kind::kVoid;
  });
  return fields;
}

std::string ColumnSql(const Schema& schema, FieldId id) {
  return QuotePath(PathOf(schema.ChainOf(id)));
}

std::string TransformSql(const Schema& schema, FieldId source, const Transform& transform) {
  return transform.ToSql(ColumnSql(schema, source));
}

std::string SortOrderSql(const TableDefinition& definition) {
  std::vector<std::string> terms;
  terms.reserve(definition.sort_order.size());
  for (const SortField& key : definition.sort_order) {
    terms.push_back(Format("{} {} NULLS {}",
                           TransformSql(definition.schema, key.source_id, key.transform),
                           key.descending ? "DESC" : "ASC", key.nulls_first ? "FIRST" : "LAST"));
  }
  return Join(terms, ", ");
}

std::optional<std::string> DefaultSql(const Field& field) {
  if (field.default_sql || IsNull(field.write_default)) return field.default_sql;
  return FormatLiteral(field.write_default, field.type);
}

}  // namespace sandur::command
