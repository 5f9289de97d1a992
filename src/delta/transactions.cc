#include "delta/transactions.h"

#include "delta/properties.h"

namespace sandur::delta {

Json TransactionAction(const AppTransaction& transaction, int64_t now_ms) {
  Json action;
  action["appId"] = transaction.app_id;
  action["version"] = transaction.version;
  action["lastUpdated"] = now_ms;
  return action;
}

Json FindTransaction(const Json& list, const std::string& app_id) {
  for (const Json& action : list) {
    if (RequiredText(action, "appId") == app_id) return action;
  }
  return {};
}

void PutTransaction(Json& list, const Json& action) {
  std::erase_if(list.get_ref<Json::array_t&>(), [&](const Json& other) {
    return Member(other, "appId") == Member(action, "appId");
  });
  list.push_back(action);
}

bool HasExpired(const Json& action, const Metadata& metadata, int64_t now_ms) {
  const auto kept_ms = GetDurationMs(metadata.configuration, property::kTransactionRetention);
  return kept_ms && OptionalInteger(action, "lastUpdated").value_or(0) <= now_ms - *kept_ms;
}

}  // namespace sandur::delta
