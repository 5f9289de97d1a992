#pragma once

#include <optional>

#include "command/command.h"

namespace sandur::command {

// Throws kAppendOnlyTable if rows may not be changed or removed.
void RequireMutableRows(const write::WriteContext& write);

// Writes the files of an UPDATE or, without assignments, a DELETE, and returns it uncommitted.
Change ChangeRows(Transaction& transaction, const write::WriteContext& write,
                  std::vector<std::string> qualifier, const sql::Expr* condition,
                  const std::vector<sql::Assignment>* assignments);

}  // namespace sandur::command
