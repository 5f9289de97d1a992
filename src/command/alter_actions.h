#pragma once

#include <string>

#include "command/transaction.h"
#include "sql/alter_table.h"

namespace sandur::command {

// Applies one action of an ALTER TABLE to a definition, and returns its name for the history.
std::string ApplyAction(const Transaction& transaction, TableDefinition& definition,
                        const sql::AlterAction& action);

}  // namespace sandur::command
