#include "command/command.h"
#include "core/text.h"

namespace sandur::command {

Outcome Run(Transaction& transaction, const sql::RenameTable& statement) {
  const Workspace& workspace = transaction.workspace();
  const Target target = FindTarget(workspace, statement.table);
  if (!target.name) {
    throw Error(errc::kUnsupportedFeature,
                Format("{} is a path, so it has no name to change", target.Display()))
        .At(target.span)
        .Hint("Give it one with CREATE TABLE ... LOCATION.");
  }
  if (!target.table && !target.files) throw TableNotFound(workspace, target);

  const std::vector<std::string>& parts = statement.new_name.parts;
  const std::string given = NamespaceOf(workspace, {parts.begin(), parts.end() - 1});
  const std::string name_space = RequireNamespace(
      workspace, given.empty() ? target.name->name_space : given, statement.new_name.span);
  try {
    workspace.catalog().RenameTable(*target.name,
                                    {.name_space = name_space, .table = parts.back()});
  } catch (const Error& error) {
    throw error.At(statement.new_name.span);
  }
  return {};
}

}  // namespace sandur::command
