#include "analyzer/merge.h"
#include "analyzer/plan_text.h"
#include "analyzer/row_change.h"
#include "command/listing.h"
#include "core/text.h"
#include "table/table_source.h"

namespace sandur::command {
namespace {

std::string Explained(Transaction& transaction, const sql::QueryStatement& statement) {
  return analyzer::PlanText(analyzer::AnalyzeQuery(transaction.environment(), *statement.query));
}

std::string Explained(Transaction& transaction, const sql::Insert& statement) {
  const std::string table = transaction.Load(statement.table).target.Display();
  return Format(
      "{} {}\n{}", statement.overwrite ? "Overwrite" : "Insert into", table,
      analyzer::PlanText(analyzer::AnalyzeQuery(transaction.environment(), *statement.source), 1));
}

template <typename Statement>
std::string ExplainedChange(Transaction& transaction, const char* verb, const Statement& statement,
                            const std::vector<sql::Assignment>* assignments) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  const analyzer::RowChange rows{
      .target = {TableSource(transaction.ContextOf(*snapshot), snapshot),
                 statement.alias ? std::vector{statement.alias->text} : target.parts},
      .with = statement.with,
      .condition = statement.where.get(),
      .assignments = assignments,
      .policy = transaction.PolicyFor(*snapshot)};
  return Format(
      "{} {}\n{}", verb, target.Display(),
      analyzer::PlanText(analyzer::AnalyzeRowChange(transaction.environment(), rows).query, 1));
}

std::string Explained(Transaction& transaction, const sql::Update& statement) {
  return ExplainedChange(transaction, "Update", statement, &statement.assignments);
}

std::string Explained(Transaction& transaction, const sql::Delete& statement) {
  return ExplainedChange(transaction, "Delete from", statement, nullptr);
}

// The source is not run, so the files that its keys would skip count as read.
std::string Explained(Transaction& transaction, const sql::Merge& statement) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  const analyzer::MergeSource source =
      analyzer::AnalyzeMergeSource(transaction.environment(), statement);
  const analyzer::MergeQueries queries = analyzer::AnalyzeMerge(
      transaction.environment(),
      {.statement = statement,
       .target = {TableSource(transaction.ContextOf(*snapshot), snapshot),
                  statement.alias ? std::vector{statement.alias->text} : target.parts},
       .source = source,
       .source_rows = MemorySource(source.query.output, {}),
       .policy = transaction.PolicyFor(*snapshot),
       .evolves = statement.schema_evolution});
  std::string text =
      Format("Merge into {}\n  Source\n{}", target.Display(), analyzer::PlanText(source.query, 2));
  if (queries.edits) text += "  Update or delete\n" + analyzer::PlanText(queries.edits->query, 2);
  if (queries.inserts) text += "  Insert\n" + analyzer::PlanText(*queries.inserts, 2);
  return text;
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::Explain& statement) {
  const std::string text =
      std::visit([&](const auto& explained) { return Explained(transaction, explained); },
                 statement.statement);
  std::vector<Row> rows;
  for (std::string& line : Split(Trim(text), '\n')) rows.push_back({Value(std::move(line))});
  return Listing({TextColumn("plan")}, rows);
}

}  // namespace sandur::command
