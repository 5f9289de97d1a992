#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/type.h"
#include "datafile/batch.h"

namespace sandur {

// A value of any type.
struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): rows are written as lists of plain values.
  Cell(Value value = {});
  Cell(const std::vector<std::string>& strings);
  Cell(const Properties& string_map);
  // NOLINTEND(google-explicit-constructor)

  // A struct's fields, an array's elements, or a map's keys and values in turn.
  static Cell Nested(std::vector<Cell> parts);

  // For a type that is not nested.
  Value scalar;
  // For a nested type; without it the value is NULL.
  std::optional<std::vector<Cell>> parts;
};
using Row = std::vector<Cell>;

// Rows that a command lists, such as those of DESCRIBE.
Batch BatchOfRows(const std::vector<Field>& fields, const std::vector<Row>& rows);

// The first column of the first row, if there is a row.
std::optional<Value> FirstValue(BatchReader& rows);

// One row for a message, like "(id = 7, name = 'x')", with long values and wide rows cut short.
std::string DescribeRow(const Batch& batch, int64_t row, const std::vector<Field>& fields);

}  // namespace sandur
