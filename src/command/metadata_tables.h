#pragma once

#include <string>

#include "table/table.h"

namespace sandur::command {

// A table about a table, such as `t.files`: the format's own if it has one, else one of `files`,
// `partitions` and `history`, which any format can give. Null for another name.
RowSourcePtr MetadataTable(const Table& table, const Snapshot& snapshot, const std::string& name);

}  // namespace sandur::command
