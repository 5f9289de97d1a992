#pragma once

#include <memory>
#include <vector>

#include "sandur/arrow_stream.h"
#include "table/row_source.h"

// Rows crossing the Arrow C stream interface.
namespace sandur {

// The stream's schema has the fields' nullability, comments and metadata only if `describe` is set.
ArrowStream ExportRows(const std::vector<Field>& fields, std::unique_ptr<BatchReader> rows,
                       bool describe);
RowSourcePtr ImportRows(ArrowStream stream);

}  // namespace sandur
