#include "command/schema_merge.h"

#include "core/schema_change.h"

namespace sandur::command {
namespace {

void MergeInto(Schema& schema, const ColumnPath& parent, const std::vector<Field>& incoming) {
  for (const Field& field : incoming) {
    ColumnPath path = parent;
    path.push_back(field.name);
    const Field* existing = schema.Find(path);
    if (existing == nullptr) {
      schema = Apply(std::move(schema),
                     AddColumn{.parent = parent, .field = AsNewColumns({field}, true).front()});
    } else if (existing->type.kind == field.type.kind) {
      MergeInto(schema, path, field.type.children);
    }
  }
}

}  // namespace

Schema MergeSchema(Schema schema, const std::vector<Field>& incoming) {
  MergeInto(schema, {}, incoming);
  return schema;
}

std::vector<Field> AsNewColumns(std::vector<Field> fields, bool nullable) {
  for (Field& field : fields) {
    Type type = std::move(field.type);
    type.children = AsNewColumns(std::move(type.children), nullable);
    if (type.kind == TypeKind::kMap) type.children[0].nullable = false;
    if (type.kind != TypeKind::kString) type.declared = Declared::kNone;
    field = {.name = field.name,
             .type = std::move(type),
             .nullable = nullable || field.nullable,
             .comment = field.comment,
             .metadata = field.metadata};
  }
  return fields;
}

}  // namespace sandur::command
