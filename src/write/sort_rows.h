#pragma once

#include <memory>

#include "write/write_context.h"

namespace sandur::write {

// Whether the table asks for its new rows to be sorted, or gathered by partition.
bool WantsSortedRows(const TableDefinition& definition);

// The rows by partition and then in the table's sort order. Spills to disk as needed.
std::unique_ptr<BatchReader> SortRows(const WriteContext& write, std::unique_ptr<BatchReader> rows);

}  // namespace sandur::write
