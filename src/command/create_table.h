#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "command/command.h"

namespace sandur::command {

using AnalyzeRows = std::function<analyzer::Query(const analyzer::InsertTarget&)>;

// Runs a CREATE TABLE whose columns are in `statement`. If there is a `rows`, the same commit
// fills the table.
std::optional<WriteSummary> CreateTable(Transaction& transaction, const sql::CreateTable& statement,
                                        const AnalyzeRows& rows);

}  // namespace sandur::command
