#pragma once

#include <string>
#include <vector>

#include "delta/json.h"
#include "table/data_file.h"

namespace sandur::delta {

// Where to find the deletion vector that a file action describes: nothing for a null descriptor,
// otherwise one source.
std::vector<DeleteSource> LocateDeletes(const std::string& table, const Json& descriptor);

}  // namespace sandur::delta
