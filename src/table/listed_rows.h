#pragma once

#include <memory>
#include <string>
#include <variant>
#include <vector>

#include "core/type.h"
#include "datafile/batch.h"

namespace sandur {

// A scalar, an array<string> or a map<string,string>.
using Cell = std::variant<Value, std::vector<std::string>, Properties>;
using Row = std::vector<Cell>;

// Rows that a command lists, such as those of DESCRIBE.
Batch BatchOfRows(const std::vector<Field>& fields, const std::vector<Row>& rows);

// The first column of the first row, if there is a row.
std::optional<Value> FirstValue(BatchReader& rows);

// One row for a message, like "(id = 7, name = 'x')", with long values and wide rows cut short.
std::string DescribeRow(const Batch& batch, int64_t row, const std::vector<Field>& fields);

}  // namespace sandur
