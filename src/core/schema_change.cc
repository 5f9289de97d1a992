#include "core/schema_change.h"

#include <algorithm>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

std::string Dotted(const ColumnPath& path) { return Join(path, "."); }
ColumnPath ParentPath(const ColumnPath& path) { return {path.begin(), path.end() - 1}; }

ColumnPath Sibling(ColumnPath parent, const std::string& name) {
  parent.push_back(name);
  return parent;
}

// Spark lets `points.z` stand for `points.element.z`.
ColumnPath Spelled(const Schema& schema, const ColumnPath& path, bool names_a_parent = false) {
  ColumnPath full;
  const auto enter_elements = [&](const std::string& next) {
    const Field* field = schema.Find(full);
    if (field != nullptr && field->type.kind == TypeKind::kArray &&
        !EqualsIgnoreCase(next, "element") &&
        field->type.children[0].type.kind == TypeKind::kStruct) {
      full.emplace_back("element");
    }
  };
  for (const std::string& name : path) {
    enter_elements(name);
    full.push_back(name);
  }
  if (names_a_parent) enter_elements("");
  return full;
}

// Changing a key could make two of a map's keys equal.
void RefuseInMapKey(const Schema& schema, const ColumnPath& path) {
  for (ColumnPath prefix = path; prefix.size() > 1; prefix.pop_back()) {
    if (schema.Resolve(ParentPath(prefix)).type.kind == TypeKind::kMap &&
        EqualsIgnoreCase(prefix.back(), "key")) {
      throw Error(errc::kInvalidSchemaChange,
                  Format("cannot change `{}`: a map's keys cannot change", Dotted(path)))
          .Hint("Add a new map column and fill it with UPDATE.");
    }
  }
}

// The fields of the table, or of the struct at `parent`.
std::vector<Field>& StructFields(Schema& schema, const ColumnPath& parent) {
  if (parent.empty()) return schema.fields;
  Field& field = schema.Resolve(parent);
  RefuseInMapKey(schema, parent);
  if (field.type.kind != TypeKind::kStruct) {
    throw Error(errc::kInvalidSchemaChange,
                Format("`{}` is {}, not a struct", Dotted(parent), ToString(field.type)))
        .Hint(
            "Only a struct's fields can be added, dropped, renamed or moved. Reach a struct in an "
            "array through `.element`, and one in a map through `.value`.");
  }
  return field.type.children;
}

Field Remove(Schema& schema, const ColumnPath& path) {
  Field field = schema.Resolve(path);
  std::erase_if(StructFields(schema, ParentPath(path)),
                [&](const Field& f) { return f.id == field.id; });
  return field;
}

void Insert(Schema& schema, const ColumnPath& parent, Field field,
            const std::optional<ColumnPosition>& position) {
  std::vector<Field>& siblings = StructFields(schema, parent);
  auto at = position ? siblings.begin() : siblings.end();
  if (position && position->after) {
    at += &schema.Resolve(Sibling(parent, *position->after)) - siblings.data() + 1;
  }
  siblings.insert(at, std::move(field));
}

void RefuseTakenName(const Schema& schema, const ColumnPath& path, FieldId self = kNoFieldId) {
  if (const Field* taken = schema.Find(path); taken != nullptr && taken->id != self) {
    throw Error(errc::kColumnAlreadyExists, Format("column `{}` already exists",
                                                   Dotted(Sibling(ParentPath(path), taken->name))))
        .Hint("Names ignore case. Choose another, or rename or drop that column first.");
  }
}

void Edit(Schema& schema, const AddColumn& add) {
  const ColumnPath parent = Spelled(schema, add.parent, true);
  StructFields(schema, parent);
  RefuseTakenName(schema, Sibling(parent, add.field.name));
  std::vector<Field> added = {add.field};
  CheckUniqueNames(added);
  schema.AssignIds(added);
  Insert(schema, parent, std::move(added.front()), add.position);
}

void Edit(Schema& schema, const DropColumn& drop) {
  const ColumnPath path = Spelled(schema, drop.column);
  if (drop.if_exists && schema.Find(path) == nullptr) return;
  Remove(schema, path);
  if (StructFields(schema, ParentPath(path)).empty()) {
    throw Error(errc::kInvalidSchemaChange,
                Format("cannot drop `{}`, the last column of its {}", Dotted(path),
                       path.size() == 1 ? "table" : "struct"))
        .Hint("Add another column first, or drop what holds it.");
  }
}

void Edit(Schema& schema, const RenameColumn& rename) {
  const ColumnPath path = Spelled(schema, rename.column);
  Field& field = schema.Resolve(path);
  StructFields(schema, ParentPath(path));
  RefuseTakenName(schema, Sibling(ParentPath(path), rename.new_name), field.id);
  field.name = rename.new_name;
}

void Edit(Schema& schema, const MoveColumn& move) {
  const ColumnPath path = Spelled(schema, move.column);
  if (move.position.after && EqualsIgnoreCase(*move.position.after, path.back())) {
    throw Error(errc::kInvalidSchemaChange, Format("cannot move `{}` after itself", Dotted(path)))
        .Hint("Name another column, or use FIRST.");
  }
  Insert(schema, ParentPath(path), Remove(schema, path), move.position);
}

void Edit(Schema& schema, const SetColumnType& set) {
  const ColumnPath path = Spelled(schema, set.column);
  Field& field = schema.Resolve(path);
  if (ToString(field.type) == ToString(set.type)) return;
  RefuseInMapKey(schema, path);
  if (field.type.IsNested() || set.type.IsNested()) {
    throw Error(errc::kInvalidSchemaChange, Format("cannot change `{}` from {} to {}", Dotted(path),
                                                   ToString(field.type), ToString(set.type)))
        .Hint(
            "A struct, array or map changes one field at a time: ADD, DROP, RENAME or ALTER "
            "COLUMN a.b, a.element or a.value. Other types can only be widened.");
  }
  field.type = set.type;
}

void Edit(Schema& schema, const SetColumnComment& set) {
  const ColumnPath path = Spelled(schema, set.column);
  Field& field = schema.Resolve(path);
  StructFields(schema, ParentPath(path));
  // SQL has no other way to remove one.
  field.comment = set.comment.empty() ? std::nullopt : std::optional(set.comment);
}

void Edit(Schema& schema, const SetColumnNullable& set) {
  const ColumnPath path = Spelled(schema, set.column);
  Field& field = schema.Resolve(path);
  if (field.nullable != set.nullable) RefuseInMapKey(schema, path);
  field.nullable = set.nullable;
}

void Edit(Schema& schema, const ReplaceColumns& replace) {
  std::vector<Field> fields = replace.fields;
  CheckUniqueNames(fields);
  schema.AssignIds(fields);
  schema.fields = std::move(fields);
}

}  // namespace

Schema Apply(Schema schema, const SchemaChange& change) {
  std::visit([&](const auto& edit) { Edit(schema, edit); }, change);
  return schema;
}

}  // namespace sandur
