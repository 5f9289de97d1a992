#pragma once

#include <string>
#include <vector>

#include "core/schema.h"
#include "datafile/file_options.h"

namespace sandur::iceberg {

std::vector<MappedName> ParseNameMapping(const std::string& text);

// The mapping with the names of added and renamed fields. Old names stay, so that imported files
// still resolve, and a name that is already mapped is not given to a second field.
std::string UpdateNameMapping(const std::string& text, const Schema& before, const Schema& after);

}  // namespace sandur::iceberg
