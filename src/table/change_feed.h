#pragma once

#include <vector>

#include "io/context.h"
#include "table/row_source.h"
#include "table/table.h"

namespace sandur {

// The rows that `commits` changed, in the columns of `last` and then `_change_type`,
// `_commit_version` and `_commit_timestamp`. Columns are matched by id.
RowSourcePtr ChangeFeed(const Context& context, const Snapshot& last,
                        std::vector<CommitChanges> commits);

}  // namespace sandur
