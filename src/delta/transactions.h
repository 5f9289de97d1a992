#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "delta/actions.h"
#include "table/table.h"

// The `txn` actions by which a job tells whether it has written. A `list` has one for each job.
namespace sandur::delta {

Json TransactionAction(const AppTransaction& transaction, int64_t now_ms);
// Null if the job has none.
Json FindTransaction(const Json& list, const std::string& app_id);
void PutTransaction(Json& list, const Json& action);
// Whether it is older than the table keeps transactions for.
bool HasExpired(const Json& action, const Metadata& metadata, int64_t now_ms);

}  // namespace sandur::delta
