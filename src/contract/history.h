#pragma once

#include <vector>

#include "command/transaction.h"
#include "sandur/contract.h"

namespace sandur::contract {

std::vector<SchemaRevision> History(command::Transaction& transaction, const sql::Name& table);

}  // namespace sandur::contract
