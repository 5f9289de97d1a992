#pragma once

#include <string>
#include <vector>

#include "command/transaction.h"
#include "sql/alter_table.h"

// The parts of building a table's definition that CREATE TABLE and ALTER TABLE share.
namespace sandur::command {

const Field& ResolveColumn(const Schema& schema, const sql::Name& name);
// Throws unless the transform suits the column, and gives its source.
FieldId ResolveTransform(const Schema& schema, const sql::PartitionTransform& term);

// Adds a constraint, under a made-up name if it has none.
void AddCheck(TableDefinition& definition, const sql::CheckDefinition& check);

// Checks `default_sql` against the field's type and, if it is a constant, sets `write_default`.
void EvaluateDefault(const Transaction& transaction, Field& field);
// Throws if staging lost a default because the format stores only constants.
void CheckDefaultsKept(const Schema& wanted, const Schema& staged);

// Throws unless a write could compute each generated column.
void CheckGeneratedColumns(const Transaction& transaction, const Schema& schema);

// The key under which a table property is kept.
std::string StoredKey(const std::string& key);
// Gives a notice of each new property that only the other format heeds.
void NoteForeignProperties(const Context& context, const Properties& before,
                           const TableState& after);
// For options, whose names ignore case.
Properties LowerKeys(const Properties& options);

// Throws if a field has a type that tables cannot hold, or a property of ours has a bad value.
void CheckStorable(const TableDefinition& definition);

}  // namespace sandur::command
