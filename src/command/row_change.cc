#include "command/row_change.h"

#include "core/text.h"
#include "table/table_source.h"
#include "write/edit_rows.h"

namespace sandur::command {
namespace {

Outcome RunRowChange(Transaction& transaction, const sql::Name& name,
                     const std::optional<sql::Identifier>& alias, const sql::Expr* condition,
                     const std::vector<sql::Assignment>* assignments) {
  const auto [target, snapshot] = transaction.Load(name);
  StagedFiles staged(transaction.context(), snapshot->state().location);
  const write::WriteContext write = transaction.BeginWrite(target, snapshot, staged);
  Change change = ChangeRows(transaction, write, alias ? std::vector{alias->text} : target.parts,
                             condition, assignments);
  return {.summary = transaction.Commit(*target.table, std::move(change), staged)};
}

}  // namespace

void RequireMutableRows(const write::WriteContext& write) {
  if (!write.rules.append_only) return;
  throw Error(
      errc::kAppendOnlyTable,
      Format("{} is append-only, so its rows cannot be changed or removed", write.table_name))
      .Hint("To allow it, set the table property delta.appendOnly to false.");
}

Change ChangeRows(Transaction& transaction, const write::WriteContext& write,
                  std::vector<std::string> qualifier, const sql::Expr* condition,
                  const std::vector<sql::Assignment>* assignments) {
  RequireMutableRows(write);
  const analyzer::RowChangeQuery edits = analyzer::AnalyzeRowChange(
      transaction.environment(), {.target = {.source = TableSource(write.context, write.table),
                                             .qualifier = std::move(qualifier)},
                                  .condition = condition,
                                  .assignments = assignments,
                                  .policy = transaction.PolicyFor(*write.table),
                                  .needs_whole_row = [&](const std::vector<size_t>& changed) {
                                    return write::NeedsWholeRow(*write.table, write.rules, changed);
                                  }});
  for (const Field& field : write::FieldsAt(write.table->schema(), edits.changed_columns)) {
    if (field.identity)
      throw Error(errc::kIncompatibleDataForTable,
                  Format("the identity column `{}` cannot be updated", field.name));
  }
  return write::EditRows(write, edits);
}

Outcome Run(Transaction& transaction, const sql::Update& statement) {
  return RunRowChange(transaction, statement.table, statement.alias, statement.where.get(),
                      &statement.assignments);
}

Outcome Run(Transaction& transaction, const sql::Delete& statement) {
  return RunRowChange(transaction, statement.table, statement.alias, statement.where.get(),
                      nullptr);
}

Outcome Run(Transaction& transaction, const sql::TruncateTable& statement) {
  return RunRowChange(transaction, statement.table, std::nullopt, nullptr, nullptr);
}

}  // namespace sandur::command
