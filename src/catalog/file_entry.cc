#include "catalog/file_entry.h"

#include "iceberg/schema_json.h"

// The columns are stored as an Iceberg schema, with `narrow` giving by field id the Spark types
// that Iceberg lacks.
namespace sandur::catalog {

using iceberg::Json;

TableRow RowOfFiles(const TableName& name, const FileSourceSpec& files) {
  Json definition = Json::object();
  definition["options"] = files.options;
  if (files.fields) {
    Schema schema = Schema::Numbered(*files.fields);
    EditFields(schema.fields, [&](Field& field) {
      const TypeKind kind = field.type.kind;
      if (kind != TypeKind::kByte && kind != TypeKind::kShort) return;
      definition["narrow"][std::to_string(field.id)] = ToString(field.type);
      field.type.kind = TypeKind::kInt;
    });
    definition["schema"] = iceberg::SchemaToJson(schema.fields, {});
  }
  return {TableRow::Kind::kPath, name, files.format, files.location, iceberg::DumpJson(definition)};
}

FileSourceSpec FilesOfRow(const TableRow& row) {
  try {
    const Json definition = iceberg::ParseJson(row.definition);
    FileSourceSpec files{.format = row.format,
                         .location = row.location,
                         .options = iceberg::PropertiesAt(definition, "options")};
    if (const Json* schema = iceberg::FindMember(definition, "schema")) {
      const Properties narrow = iceberg::PropertiesAt(definition, "narrow");
      EditFields(files.fields.emplace(iceberg::FieldsFromJson(*schema)), [&](Field& field) {
        const auto type = narrow.find(std::to_string(field.id));
        if (type == narrow.end()) return;
        field.type = Type::Of(type->second == "tinyint" ? TypeKind::kByte : TypeKind::kShort);
      });
    }
    return files;
  } catch (const Error& error) {
    throw iceberg::InFile(error, "the catalog's entry for " + Describe(row.name));
  }
}

}  // namespace sandur::catalog
