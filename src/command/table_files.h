#pragma once

#include "command/transaction.h"
#include "sandur/table_files.h"

namespace sandur::command {

TableFiles ListTableFiles(Transaction& transaction, const sql::Name& name);

}  // namespace sandur::command
