#pragma once

#include <optional>
#include <vector>

#include "iceberg/metadata.h"
#include "io/context.h"
#include "table/table.h"

namespace sandur::iceberg {

// Table::Changes: each snapshot's files compared with its parent's. A time given as `first` means
// the first snapshot at or after it.
std::vector<CommitChanges> ChangesBetween(const Context& context, const MetadataPtr& metadata,
                                          const AsOf& first, const std::optional<AsOf>& last);

}  // namespace sandur::iceberg
