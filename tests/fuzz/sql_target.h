#pragma once

#include <string_view>
#include <vector>

#include "fuzz/targets.h"
#include "table/row_source.h"

namespace sandur::fuzz {

// Parses and analyses each statement of a script. CREATE defines a table or view, without rows, for
// those that follow; any other name is a table with a column of every type. Nothing is stored.
void AnalyzeScript(std::string_view script, Steps& steps);

// A source that can be analysed and never read.
RowSourcePtr SchemaOnly(std::vector<Field> fields, size_t hidden_columns = 0);

}  // namespace sandur::fuzz
