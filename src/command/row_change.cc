#include "command/row_change.h"

#include "core/text.h"
#include "table/table_source.h"
#include "write/edit_rows.h"

namespace sandur::command {
namespace {

Outcome RunRowChange(Transaction& transaction, const sql::Name& name,
                     const std::optional<sql::Identifier>& alias, analyzer::RowChange rows,
                     const std::string& condition_sql) {
  const auto [target, snapshot] = transaction.LoadToWrite(name);
  if (auto earlier = transaction.EarlierWrite(*snapshot)) return {.summary = earlier};
  StagedFiles staged(transaction.ContextOf(*snapshot), snapshot->state().location);
  Change change{.operation = rows.assignments != nullptr ? Operation::kUpdate : Operation::kDelete,
                .read = snapshot};
  if (!condition_sql.empty()) change.parameters["predicate"] = condition_sql;
  rows.target.qualifier = alias ? std::vector{alias->text} : target.parts;
  ChangeRows(transaction, transaction.BeginWrite(target, snapshot, staged), std::move(rows),
             change);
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

void ChangeRows(const Transaction& transaction, const write::WriteContext& write,
                analyzer::RowChange rows, Change& change) {
  RequireMutableRows(write);
  rows.target.source = TableSource(write.context, write.table);
  rows.policy = transaction.PolicyFor(*write.table);
  // Row by row, the engine would prepare a long IN list again for every row group.
  constexpr size_t kLongCondition = 8'000;
  if (const sql::Expr* where = rows.condition)
    rows.as_one_query |= where->span.end - where->span.begin > kLongCondition;
  write::EditRows(write, analyzer::AnalyzeRowChange(transaction.environment(), rows), change);
}

Outcome Run(Transaction& transaction, const sql::Update& statement) {
  return RunRowChange(transaction, statement.table, statement.alias,
                      {.with = statement.with,
                       .condition = statement.where.get(),
                       .assignments = &statement.assignments},
                      statement.where_sql);
}

Outcome Run(Transaction& transaction, const sql::Delete& statement) {
  return RunRowChange(transaction, statement.table, statement.alias,
                      {.with = statement.with, .condition = statement.where.get()},
                      statement.where_sql);
}

Outcome Run(Transaction& transaction, const sql::TruncateTable& statement) {
  return RunRowChange(transaction, statement.table, std::nullopt, {}, "");
}

}  // namespace sandur::command
