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

}  // namespace sandur::contract
