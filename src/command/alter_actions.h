#pragma once

#include <span>
#include <string>

#include "command/transaction.h"
#include "sql/alter_table.h"

namespace sandur::command {

// Applies one action of an ALTER TABLE to a definition, and returns its name for the history.
std::string ApplyAction(const Transaction& transaction, TableDefinition& definition,
                        const sql::AlterAction& action);
// The same for every action of some statements. Returns the last one's name.
std::string ApplyActions(const Transaction& transaction, TableDefinition& definition,
                         std::span<const sql::AlterTable> statements);

}  // namespace sandur::command
