#include "iceberg/definition.h"

#include <algorithm>

#include "core/settings.h"
#include "core/text.h"
#include "iceberg/column_references.h"
#include "iceberg/properties.h"
#include "iceberg/schema_json.h"

namespace sandur::iceberg {
namespace {

constexpr const char* kComment = "comment";
constexpr std::string_view kColumnPrefix = "sandur.column.";
constexpr std::string_view kConstraintPrefix = "sandur.constraint.";

bool IsHidden(std::string_view key) {
  return key.starts_with(kColumnPrefix) || key.starts_with(kConstraintPrefix) ||
         key.starts_with(kAppVersionPrefix);
}

std::string TypeKey(FieldId id) { return Format("{}{}.type", kColumnPrefix, id); }
std::string MetadataPrefix(FieldId id) { return Format("{}{}.metadata.", kColumnPrefix, id); }

// By the rest of their keys.
Properties WithPrefix(const Properties& properties, const std::string& prefix) {
  Properties found;
  for (auto entry = properties.lower_bound(prefix);
       entry != properties.end() && entry->first.starts_with(prefix); ++entry) {
    found[entry->first.substr(prefix.size())] = entry->second;
  }
  return found;
}

// A declaration that no longer fits, because the column was widened elsewhere, is ignored.
void Declare(Type& type, const std::string& text) {
  if (type.kind == TypeKind::kInt && text == "tinyint") type.declared = Declared::kTinyint;
  if (type.kind == TypeKind::kInt && text == "smallint") type.declared = Declared::kSmallint;
  const size_t open = text.find('(');
  if (type.kind != TypeKind::kString || open == std::string::npos || !text.ends_with(')')) return;
  const int64_t length = ParseInteger(text.substr(open + 1, text.size() - open - 2)).value_or(-1);
  if (length < 0 || length > INT32_MAX) return;
  if (text.starts_with("char(")) type = Type::Text(Declared::kChar, static_cast<int>(length));
  if (text.starts_with("varchar(")) type = Type::Text(Declared::kVarchar, static_cast<int>(length));
}

std::string DeclaredName(const Type& type) {
  if (type.declared == Declared::kTinyint) return "tinyint";
  if (type.declared == Declared::kSmallint) return "smallint";
  return Format("{}({})", type.declared == Declared::kChar ? "char" : "varchar", type.length);
}

// `a > 0` becomes [{"id":1,"name":"a","sql":"a"}," > 0"].
Json EncodeCheck(const std::string& sql, const Schema& schema) {
  const std::map<FieldId, const Field*> fields = FieldsById(schema.fields);
  Json pieces = Json::array();
  size_t done = 0;
  for (const auto [begin, end, id] : FindColumnReferences(sql, schema)) {
    if (begin > done) pieces.push_back(sql.substr(done, begin - done));
    pieces.push_back(
        {{"id", id}, {"name", fields.at(id)->name}, {"sql", sql.substr(begin, end - begin)}});
    done = end;
  }
  if (done < sql.size()) pieces.push_back(sql.substr(done));
  return pieces;
}

// With the columns' present names. Empty if one of them was dropped.
std::optional<std::string> DecodeCheck(const Json& pieces, const Schema& schema) {
  std::string sql;
  for (const Json& piece : pieces) {
    if (piece.is_string()) {
      sql += AsText(piece);
      continue;
    }
    const Field* field = schema.Find(IntAt(piece, "id"));
    if (field == nullptr) return std::nullopt;
    sql += field->name == TextAt(piece, "name") ? TextAt(piece, "sql") : QuoteName(field->name);
  }
  return sql;
}

std::vector<CheckConstraint> ChecksOf(const Properties& properties, const Schema& schema) {
  std::vector<CheckConstraint> checks;
  for (const auto& [name, text] : WithPrefix(properties, std::string(kConstraintPrefix))) {
    try {
      if (const auto sql = DecodeCheck(ParseJson(text), schema)) checks.push_back({name, *sql});
    } catch (const Error& error) {
      throw InFile(error, Format("the property {}{}", kConstraintPrefix, name));
    }
  }
  return checks;
}

std::string StoredCheck(const CheckConstraint& check, const TableDefinition& before,
                        const Schema& schema) {
  const bool kept = std::ranges::contains(before.checks, check);
  const Json pieces = EncodeCheck(check.sql, kept ? before.schema : schema);
  const std::optional<std::string> sql = DecodeCheck(pieces, schema);
  if (!sql) {
    throw Error(errc::kColumnInUse, Format("cannot drop a column that the constraint {} ({}) uses",
                                           QuoteName(check.name), check.sql))
        .Hint("Drop the constraint first.");
  }
  return DumpJson(EncodeCheck(*sql, schema));
}

}  // namespace

TableDefinition DefinitionOf(const TableMetadata& metadata, int32_t schema_id) {
  const Json& json = metadata.SchemaJson(schema_id);
  TableDefinition definition{.schema = {FieldsFromJson(json), metadata.last_column_id},
                             .identifier_fields = IdentifierFieldsFromJson(json),
                             .comment = GetText(metadata.properties, kComment),
                             .properties = metadata.properties};
  Schema& schema = definition.schema;
  EditFields(schema.fields, [&](Field& field) {
    schema.last_field_id = std::max(schema.last_field_id, field.id);
    if (const auto text = GetText(metadata.properties, TypeKey(field.id)))
      Declare(field.type, *text);
    field.metadata = WithPrefix(metadata.properties, MetadataPrefix(field.id));
  });
  definition.checks = ChecksOf(metadata.properties, schema);
  std::erase_if(definition.properties,
                [](const auto& entry) { return entry.first == kComment || IsHidden(entry.first); });

  // An older schema may lack the columns of the present spec and order.
  const auto fits = [&](const auto& field) {
    return schema_id == metadata.schema_id || schema.Find(field.source_id) != nullptr;
  };
  definition.partitioning = metadata.specs.at(metadata.spec_id);
  if (!std::ranges::all_of(definition.partitioning.fields, fits))
    definition.partitioning.fields.clear();
  const auto order = metadata.sort_orders.find(metadata.sort_order_id);
  if (order != metadata.sort_orders.end() && std::ranges::all_of(order->second, fits)) {
    definition.sort_order = order->second;
  }
  return definition;
}

Properties StoredProperties(const TableDefinition& before, const TableDefinition& after) {
  Properties stored = after.properties;
  for (const auto& [key, value] : stored) {
    if (!IsHidden(key)) continue;
    throw Error(errc::kInvalidProperty, Format("the property {} is reserved", key))
        .Hint("It records a column, a constraint or a job's last write. Choose another name.");
  }
  if (after.comment) stored.try_emplace(kComment, *after.comment);
  WalkFields(after.schema.fields, [&](const FieldChain& chain) {
    const Field& field = *chain.back();
    if (field.type.declared != Declared::kNone)
      stored[TypeKey(field.id)] = DeclaredName(field.type);
    for (const auto& [key, value] : field.metadata) stored[MetadataPrefix(field.id) + key] = value;
  });
  for (const CheckConstraint& check : after.checks) {
    stored[std::string(kConstraintPrefix) + check.name] = StoredCheck(check, before, after.schema);
  }
  return stored;
}

}  // namespace sandur::iceberg
