#pragma once

#include <string>

#include "command/command.h"

namespace sandur::command {

// Session::Write.
WriteSummary WriteRows(Transaction& transaction, const ViewPtr& rows, const WriteTarget& target,
                       WriteMode mode, const WriteOptions& options);

}  // namespace sandur::command
