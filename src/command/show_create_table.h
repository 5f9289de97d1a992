#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/command.h"

// A table's definition as the statements that make it.
namespace sandur::command {

// "'k' = 'v'", for each pair.
std::string PairsSql(const Properties& pairs, std::string_view separator = ", ");
// A column's type and clauses, as they follow its name.
std::string ColumnClausesSql(const Field& field);
// The ALTER TABLE actions that give the fields inside a column what its type cannot say.
std::vector<std::string> NestedActions(const ColumnPath& path, const Field& column);
std::string WriteOrderAction(const TableDefinition& definition);
// Empty if there are none.
std::string IdentifierFieldsSql(const TableDefinition& definition);

// Whether a property describes one table's contents or history, so that no statement repeats it.
bool IsBookkeeping(const std::string& key);

// A CREATE TABLE, then any ALTER TABLE for what it has no clause for. Without semicolons.
std::vector<std::string> CreateTableSql(const Target& target, const TableState& table);

}  // namespace sandur::command
