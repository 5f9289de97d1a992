#pragma once

#include "command/transaction.h"

namespace sandur::command {

// The view that `name` stands for, if it is `[catalog.][namespace.]information_schema.view`.
RowSourcePtr InformationSchema(Transaction& transaction, const sql::Name& name);

}  // namespace sandur::command
