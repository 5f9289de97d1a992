#pragma once

#include <string>

#include "command/command.h"

namespace sandur::command {

// Session::Write, for rows that can be read once.
WriteSummary WriteRows(Workspace& workspace, const RowSourcePtr& rows, const WriteTarget& target,
                       WriteMode mode, const WriteOptions& options);

}  // namespace sandur::command
