#pragma once

#include <optional>
#include <string>
#include <variant>

#include "core/schema.h"

namespace sandur {

// Where a field goes among its siblings.
struct ColumnPosition {
  // Empty means FIRST.
  std::optional<std::string> after{};
};

struct AddColumn {
  // Empty for a top-level column.
  ColumnPath parent;
  Field field;
  std::optional<ColumnPosition> position{};
};

struct DropColumn {
  ColumnPath column;
  bool if_exists = false;
};

struct RenameColumn {
  ColumnPath column;
  std::string new_name;
};

struct MoveColumn {
  ColumnPath column;
  ColumnPosition position;
};

struct SetColumnType {
  ColumnPath column;
  Type type;
};

struct SetColumnComment {
  ColumnPath column;
  std::string comment;
};

struct SetColumnNullable {
  ColumnPath column;
  bool nullable = true;
};

// Drops every column and adds these as new, empty ones.
struct ReplaceColumns {
  std::vector<Field> fields;
};

using SchemaChange = std::variant<AddColumn, DropColumn, RenameColumn, MoveColumn, SetColumnType,
                                  SetColumnComment, SetColumnNullable, ReplaceColumns>;

// Applies what holds for every format. A format's own rules, such as which types it widens, are
// checked when the new schema is staged.
Schema Apply(Schema schema, const SchemaChange& change);

}  // namespace sandur
