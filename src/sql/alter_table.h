#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/partitioning.h"
#include "core/schema_change.h"
#include "sql/expression.h"

// The syntax tree of ALTER TABLE, and the parts that CREATE TABLE shares with it.
namespace sandur::sql {

// `region`, `days(ts)`, `bucket(16, id)`.
struct PartitionTransform {
  Name column;
  Transform transform{};
  Span span{};
};

struct CheckDefinition {
  // Empty if the constraint has no name.
  std::string name;
  // The condition as written.
  std::string sql;
  Span span{};
};

// A contract's RENAMED FROM clause, on the field at `column`.
struct RenamedFrom {
  ColumnPath column;
  std::string old_name;
  Span span{};
};

// ADD, DROP, RENAME, ALTER and REPLACE COLUMNS. The span is the column's name.
struct ChangeSchema {
  SchemaChange change;
  Span span{};
};

struct SetColumnDefault {
  Name column;
  // The expression as written. Empty for DROP DEFAULT.
  std::optional<std::string> sql{};
};

struct SetColumnMetadata {
  Name column;
  Properties metadata;
};

struct UnsetColumnMetadata {
  Name column;
  std::vector<std::string> keys;
};

struct SetProperties {
  Properties properties;
};

struct UnsetProperties {
  std::vector<std::string> keys;
  bool if_exists = false;
};

// COMMENT ON TABLE. Empty for IS NULL.
struct SetTableComment {
  std::optional<std::string> comment{};
};

struct AddPartitionField {
  PartitionTransform field;
  // From AS, or empty.
  std::string name{};
};

// Here and in ReplacePartitionField, a bare name may be that of a partition field, not a column.
struct DropPartitionField {
  PartitionTransform field;
};

struct ReplacePartitionField {
  PartitionTransform old_field;
  AddPartitionField replacement;
};

struct WriteOrderItem {
  PartitionTransform term;
  bool descending = false;
  bool nulls_first = true;
};

// WRITE [DISTRIBUTED BY PARTITION] [[LOCALLY] ORDERED BY ... | UNORDERED].
struct SetWriteOrder {
  std::vector<WriteOrderItem> order{};
  // The `write.distribution-mode` that it implies: "hash", "range" or "none". Empty for LOCALLY
  // ORDERED BY alone, which leaves the property as it is.
  std::optional<std::string> distribution_mode{};
};

struct SetIdentifierFields {
  std::vector<Name> columns;
};

struct DropIdentifierFields {
  std::vector<Name> columns;
};

struct AddConstraint {
  CheckDefinition check;
};

struct DropConstraint {
  Identifier name;
  bool if_exists = false;
};

using AlterAction =
    std::variant<ChangeSchema, SetColumnDefault, SetColumnMetadata, UnsetColumnMetadata,
                 SetProperties, UnsetProperties, SetTableComment, AddPartitionField,
                 DropPartitionField, ReplacePartitionField, SetWriteOrder, SetIdentifierFields,
                 DropIdentifierFields, AddConstraint, DropConstraint>;

// Also COMMENT ON TABLE and COMMENT ON COLUMN. The actions apply in order, in one commit.
struct AlterTable {
  Name table;
  std::vector<AlterAction> actions;
};

}  // namespace sandur::sql
