#pragma once

#include <string>
#include <vector>

#include "iceberg/manifest.h"
#include "iceberg/metadata.h"
#include "io/context.h"
#include "table/table.h"

namespace sandur::iceberg {

// Writes what hides rows of the thinned files, and returns an entry for each: a position delete
// file in format version 2, or from version 3 a deletion vector in one Puffin file. Adds every
// location to `written` before anything is put there.
std::vector<ManifestEntry> WriteDeletes(const Context& context, const TableMetadata& metadata,
                                        const Snapshot& table,
                                        const std::vector<ThinnedFile>& thinned,
                                        std::vector<std::string>& written);

}  // namespace sandur::iceberg
