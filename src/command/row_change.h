#pragma once

#include "analyzer/row_change.h"
#include "command/command.h"

namespace sandur::command {

// Throws if the table allows rows only to be added.
void RequireMutableRows(const write::WriteContext& write);

// Adds an UPDATE or DELETE to `change`. `rows` needs no source and no policy.
void ChangeRows(const Transaction& transaction, const write::WriteContext& write,
                analyzer::RowChange rows, Change& change);

}  // namespace sandur::command
