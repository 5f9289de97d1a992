#include "analyzer/merge.h"
#include "analyzer/plan_text.h"
#include "analyzer/row_change.h"
#include "command/listing.h"
#include "core/text.h"
#include "table/table_source.h"
#include "write/broadcast.h"
#include "write/placement.h"
#include "write/tasks/executor.h"

namespace sandur::command {
namespace {

struct Explanation {
  std::string plan;
  // What keeps the statement from an executor, if anything.
  std::string obstacle{};
  // Otherwise, what there is to add to "Runs on ray".
  std::string proviso{};
};

Explanation Explained(Transaction& transaction, const sql::QueryStatement& statement) {
  return {analyzer::PlanText(analyzer::AnalyzeQuery(transaction.environment(), *statement.query)),
          "it only reads"};
}

Explanation ExplainedLoad(Transaction& transaction, const std::string& title,
                          const sql::Query& source) {
  const analyzer::Query rows = analyzer::AnalyzeQuery(transaction.environment(), source);
  return {Format("{}\n{}", title, analyzer::PlanText(rows, 1)), write::InsertObstacle(rows)};
}

Explanation Explained(Transaction& transaction, const sql::Insert& statement) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  const char* verb = statement.overwrite ? "Overwrite" : "Insert into";
  Explanation load =
      ExplainedLoad(transaction, Format("{} {}", verb, target.Display()), *statement.source);
  if (load.obstacle.empty()) load.obstacle = write::InsertObstacle(snapshot->schema());
  return load;
}

Explanation Explained(Transaction& transaction, const sql::CreateTable& statement) {
  const std::string title =
      "Create " + FindTargetPastViews(transaction.workspace(), statement.table).Display();
  if (!statement.query) return {title, "it writes no rows"};
  return ExplainedLoad(transaction, title, *statement.query);
}

Explanation Explained(Transaction& transaction, const sql::CopyInto& statement) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  return {Format("Copy into {}\n  Scan {} files at {}", target.Display(), statement.format.text,
                 QuoteString(statement.location)),
          write::InsertObstacle(snapshot->schema())};
}

Explanation Explained(Transaction& transaction, const sql::Optimize& statement) {
  return {Format("{} {}", statement.purge ? "Reorganize" : "Optimize",
                 transaction.Load(statement.table).target.Display())};
}

template <typename Statement>
Explanation ExplainedChange(Transaction& transaction, const char* verb, const Statement& statement,
                            analyzer::RowChange rows) {
  const auto [target, snapshot] = transaction.Load(statement.table);
  rows.target = {TableSource(transaction.ContextOf(*snapshot), snapshot),
                 statement.alias ? std::vector{statement.alias->text} : target.parts};
  rows.condition = statement.where.get();
  rows.policy = transaction.PolicyFor(*snapshot);
  const analyzer::Query edits = analyzer::AnalyzeRowChange(transaction.environment(), rows).query;
  return {Format("{} {}\n{}", verb, target.Display(), analyzer::PlanText(edits, 1)),
          write::EditObstacle(edits)};
}

Explanation Explained(Transaction& transaction, const sql::Update& statement) {
  return ExplainedChange(transaction, "Update", statement,
                         {.with = statement.with, .assignments = &statement.assignments});
}

Explanation Explained(Transaction& transaction, const sql::Delete& statement) {
  return ExplainedChange(transaction, "Delete from", statement, {.with = statement.with});
}

// Its plan would show the values that it is to erase.
Explanation Explained(Transaction& transaction, const sql::Erase& statement) {
  Explanation erase = ExplainedChange(transaction, "Erase from", statement, {});
  erase.plan.resize(erase.plan.find('\n'));
  if (!erase.obstacle.empty())
    erase.proviso = ", but the driver finds the rows, because " + std::exchange(erase.obstacle, "");
  return erase;
}

// The source is not run, so the files that its keys would skip count as read.
Explanation Explained(Transaction& transaction, const sql::Merge& statement) {
  const Context& context = transaction.context();
  const auto [target, snapshot] = transaction.Load(statement.table);
  const analyzer::MergeSource source =
      analyzer::AnalyzeMergeSource(transaction.environment(), statement);
  const analyzer::MergeQueries queries = analyzer::AnalyzeMerge(
      transaction.environment(),
      {.statement = statement,
       .target = {TableSource(transaction.ContextOf(*snapshot), snapshot),
                  statement.alias ? std::vector{statement.alias->text} : target.parts},
       .source = source,
       .source_rows = write::BroadcastIfSmall(context, MemorySource(source.query.output, {})),
       .policy = transaction.PolicyFor(*snapshot),
       .evolves = statement.schema_evolution});
  Explanation merge{.plan = Format("Merge into {}\n  Source\n{}", target.Display(),
                                   analyzer::PlanText(source.query, 2)),
                    .obstacle = write::MergeObstacle(context, queries),
                    .proviso = Format(", if the source that the driver computes is within {} bytes",
                                      write::MostBroadcastBytes(*context.settings))};
  const auto add = [&](const char* title, const analyzer::Query& query) {
    merge.plan += Format("  {}\n{}", title, analyzer::PlanText(query, 2));
  };
  if (queries.edits) add("Update or delete", queries.edits->query);
  if (queries.inserts) add("Insert", *queries.inserts);
  return merge;
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::Explain& statement) {
  const auto [plan, obstacle, proviso] =
      std::visit([&](const auto& explained) { return Explained(transaction, explained); },
                 statement.statement);
  std::vector<Row> rows;
  for (std::string& line : Split(Trim(plan), '\n')) rows.push_back({Value(std::move(line))});
  if (const auto executor = write::Executor::Of(transaction.context())) {
    rows.push_back({Value(obstacle.empty() ? Format("Runs on {}{}", executor->name(), proviso)
                                           : "Runs on the driver, because " + obstacle)});
  }
  return Listing({TextColumn("plan")}, rows);
}

}  // namespace sandur::command
