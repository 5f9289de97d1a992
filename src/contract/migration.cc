#include "contract/migration.h"

#include <algorithm>

#include "command/show_create_table.h"
#include "core/text.h"

namespace sandur::contract {
namespace {

// As CAST takes it.
std::string PlainTypeSql(Type type) {
  std::vector<Field> root = {{.type = std::move(type)}};
  EditFields(root, [](Field& field) {
    field.nullable = true;
    field.comment.reset();
    if (field.type.kind == TypeKind::kString) field.type = Type::Of(TypeKind::kString);
  });
  return ToSql(root[0].type);
}

// CAST pairs the fields of structs by position.
bool KeepsPositions(const Type& from, const Type& to, const Matches& matches) {
  return from.kind != to.kind ||
         std::ranges::equal(from.children, to.children, [&](const Field& old, const Field& field) {
           return OldField(matches, field) == &old && KeepsPositions(old.type, field.type, matches);
         });
}

// `value`, of the old field's type, as one of the new field's.
std::string Converted(const std::string& value, const Field& field, const Matches& matches,
                      int depth) {
  const Type& from = matches.at(&field)->type;
  const Type& to = field.type;
  if (KeepsPositions(from, to, matches))
    return SameType(from, to) ? value : Format("CAST({} AS {})", value, PlainTypeSql(to));
  const std::string item = Format("x{}", depth);
  if (to.kind == TypeKind::kArray)
    return Format("transform({}, {} -> {})", value, item,
                  Converted(item, to.children[0], matches, depth + 1));
  if (to.kind == TypeKind::kMap) {
    return Format("transform_values({}, (k{}, {}) -> {})", value, depth, item,
                  Converted(item, to.children[1], matches, depth + 1));
  }
  std::vector<std::string> members;
  for (const Field& child : to.children) {
    const Field* old = OldField(matches, child);
    members.push_back(QuoteString(child.name));
    members.push_back(old != nullptr
                          ? Converted(value + "." + QuoteName(old->name), child, matches, depth)
                          : Format("CAST(NULL AS {})", PlainTypeSql(child.type)));
  }
  return Format("CASE WHEN {} IS NOT NULL THEN named_struct({}) END", value, Join(members, ", "));
}

}  // namespace

std::vector<std::string> Migration(const command::Target& target, const TableState& wanted,
                                   const Matches& matches) {
  command::Target copy = target;
  copy.parts.back() += "_migrated";
  copy.external = !wanted.location.empty();
  if (!copy.name) copy.parts.front() = wanted.format;
  std::vector<std::string> names;
  std::vector<std::string> values;
  for (const Field& field : wanted.definition.schema.fields) {
    const Field* old = OldField(matches, field);
    if (old == nullptr || field.generated_sql ||
        (field.identity && !field.identity->allow_explicit))
      continue;
    names.push_back(QuoteName(field.name));
    values.push_back(Converted(QuoteName(old->name), field, matches, 0));
  }
  std::vector<std::string> statements = command::CreateTableSql(copy, wanted);
  if (!names.empty()) {
    statements.push_back(Format("INSERT INTO {} ({})\nSELECT {}\nFROM {}", copy.Display(),
                                Join(names, ", "), Join(values, ", "), target.Display()));
  }
  if (!target.name) return statements;
  command::Target retired = target;
  retired.parts.back() += "_before_migration";
  statements.push_back(Format("ALTER TABLE {} RENAME TO {}", target.Display(), retired.Display()));
  statements.push_back(Format("ALTER TABLE {} RENAME TO {}", copy.Display(), target.Display()));
  return statements;
}

}  // namespace sandur::contract
