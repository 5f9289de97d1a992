#pragma once

#include <optional>
#include <string>

#include "command/transaction.h"

// A table's definition as text, for DESCRIBE and SHOW.
namespace sandur::command {

// A table's state, or as much of one as loose files have.
TableState StateOf(Transaction& transaction, const Target& target);

// The stored properties and the derived ones.
Properties ShownProperties(const TableState& table);
// Without those that partition nothing any more.
std::vector<PartitionField> ActivePartitionFields(const TableDefinition& definition);
std::string ColumnSql(const Schema& schema, FieldId id);
std::string TransformSql(const Schema& schema, FieldId source, const Transform& transform);
// "a ASC NULLS FIRST, days(ts) DESC NULLS LAST".
std::string SortOrderSql(const TableDefinition& definition);
std::optional<std::string> DefaultSql(const Field& field);

}  // namespace sandur::command
