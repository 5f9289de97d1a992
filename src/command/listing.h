#pragma once

#include <optional>
#include <string>
#include <vector>

#include "command/command.h"
#include "table/listed_rows.h"

// For the statements that list things.
namespace sandur::command {

Field TextColumn(std::string name);
Field ColumnOfKind(std::string name, TypeKind kind);

template <typename T>
Value OrNull(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

RowSourcePtr SourceOfRows(std::vector<Field> fields, const std::vector<Row>& rows);
Outcome Listing(std::vector<Field> fields, const std::vector<Row>& rows);
// One row for each name that matches Spark's SHOW pattern: `*` is any text and `|` separates
// choices.
Outcome NameListing(std::string column, const std::vector<std::string>& names,
                    const std::optional<std::string>& pattern = {});
bool MatchesPattern(const std::string& name, const std::optional<std::string>& pattern);
Outcome PropertyListing(const Properties& properties);

}  // namespace sandur::command
