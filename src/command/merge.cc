#include "analyzer/merge.h"

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <utility>

#include "command/insert.h"
#include "command/row_change.h"
#include "core/text.h"
#include "table/table_source.h"
#include "write/broadcast.h"
#include "write/edit_rows.h"
#include "write/merge_source.h"
#include "write/placement.h"

namespace sandur::command {
namespace {

// The source's columns that the statement writes under their own names.
std::vector<Field> WrittenFields(const sql::Merge& statement, std::vector<Field> source,
                                 const std::string& target_name) {
  const auto writes = [&](const Field& field, const sql::MergeClause& clause) {
    return clause.star || std::ranges::any_of(clause.assignments, [&](const auto& assignment) {
             const std::vector<std::string>& parts = assignment.column.parts;
             const bool qualified = parts.size() > 1 && EqualsIgnoreCase(parts[0], target_name);
             return EqualsIgnoreCase(parts[qualified ? 1 : 0], field.name);
           });
  };
  std::erase_if(source, [&](const Field& field) {
    return std::ranges::none_of(statement.clauses,
                                [&](const auto& clause) { return writes(field, clause); });
  });
  return source;
}

// Under the names that Delta's history gives them.
Properties HistoryParameters(const sql::Merge& statement) {
  constexpr std::array kLists = {"matchedPredicates", "notMatchedPredicates",
                                 "notMatchedBySourcePredicates"};
  constexpr std::array kActions = {"update", "delete", "insert"};
  std::map<std::string, nlohmann::json> lists;
  for (const sql::MergeClause& clause : statement.clauses) {
    nlohmann::json entry = {{"actionType", kActions.at(std::to_underlying(clause.action))}};
    if (clause.condition) entry["predicate"] = clause.condition_sql;
    lists[kLists.at(std::to_underlying(clause.when))].push_back(std::move(entry));
  }
  Properties parameters = {{"predicate", statement.on_sql}};
  for (const auto& [name, list] : lists) parameters[name] = list.dump();
  return parameters;
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::Merge& statement) {
  const LoadedTable table = transaction.LoadToWrite(statement.table);
  if (auto earlier = transaction.EarlierWrite(*table.snapshot)) return {.summary = earlier};
  const analyzer::Environment& environment = transaction.environment();
  query::Engine& engine = transaction.workspace().engine();
  const std::vector<std::string> qualifier =
      statement.alias ? std::vector{statement.alias->text} : table.target.parts;
  const analyzer::MergeSource source = analyzer::AnalyzeMergeSource(environment, statement);

  Change change{.operation = Operation::kMerge,
                .read = table.snapshot,
                .parameters = HistoryParameters(statement)};
  const bool evolves = statement.schema_evolution || MergesSchemaUnasked(transaction, table);
  if (evolves) {
    change.staged = StageEvolution(
        transaction, table, WrittenFields(statement, source.query.output, qualifier.back()), false);
  }
  StagedFiles staged(transaction.ContextOf(*table.snapshot), table.snapshot->state().location);
  const write::WriteContext write =
      transaction.BeginWrite(table.target, change.staged ? change.staged : table.snapshot, staged);

  const analyzer::MergeQueries queries = analyzer::AnalyzeMerge(
      environment,
      {.statement = statement,
       .target = {.source = TableSource(write.context, write.table), .qualifier = qualifier},
       .source = source,
       .source_rows = write::BroadcastIfSmall(
           write.context,
           write::Spool(write.context, source.query.output, *engine.Run(source.query))),
       .policy = transaction.PolicyFor(*write.table),
       .evolves = evolves,
       .summarise = [&](const analyzer::Query& keys) {
         return write::SummariseKeys(keys.output.size(), *engine.Run(keys));
       }});
  const write::WriteContext placed =
      write::Placed(write, write::MergeObstacle(write.context, queries));
  if (queries.edits) {
    RequireMutableRows(write);
    write::EditRows(placed, *queries.edits, change);
  }
  if (queries.inserts) AddRows(placed, write::RowsToInsert(placed, queries), change);
  change.read_filter = queries.read_filter;
  return {.summary = transaction.Commit(*table.target.table, std::move(change), staged)};
}

}  // namespace sandur::command
