#include "contract/draft.h"

#include "command/create_table.h"
#include "command/definitions.h"
#include "core/uuid.h"

namespace sandur::contract {

SnapshotPtr DraftTable(const command::Transaction& transaction, const Contract& contract,
                       const std::string& format, Properties properties) {
  TableDefinition definition = contract.definition;
  definition.properties = std::move(properties);
  // What a format would announce of a real table is not true of this one.
  Context context = transaction.context();
  context.notice = [](const std::string&) {};
  SnapshotPtr draft = OpenTableByPath(context, format, "/sandur-draft-" + RandomUuid())
                          ->StageCreate(std::move(definition));
  command::CheckDefaultsKept(contract.definition.schema, draft->schema());
  return draft;
}

SnapshotPtr DraftTable(const command::Transaction& transaction, const Contract& contract) {
  return DraftTable(transaction, contract,
                    command::ChooseFormat(transaction, contract.create, contract.target, nullptr),
                    contract.definition.properties);
}

Properties TakeRefusedProperties(const command::Transaction& transaction, Contract& contract) {
  const std::string format =
      command::ChooseFormat(transaction, contract.create, contract.target, nullptr);
  Properties& properties = contract.definition.properties;
  const auto takes = [&](const Properties& tried) {
    try {
      DraftTable(transaction, contract, format, tried);
      return true;
    } catch (const Error&) {
      return false;
    }
  };
  if (takes(properties)) return {};
  // The columns may need an enabler, whatever else is tried.
  Properties enablers;
  for (const Enabler& enabler : kEnablers) {
    if (properties.contains(enabler.key)) enablers[enabler.key] = properties[enabler.key];
  }
  if (!takes(enablers)) return {};
  Properties refused;
  for (const auto& property : properties) {
    Properties tried = enablers;
    tried.insert(property);
    if (!takes(tried)) refused.insert(property);
  }
  for (const auto& [key, value] : refused) properties.erase(key);
  return refused;
}

}  // namespace sandur::contract
