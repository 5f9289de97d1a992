#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

using When = MergeClause::When;
using Action = MergeClause::Action;

When ReadWhen(TokenStream& in) {
  if (in.Accept("MATCHED")) return When::kMatched;
  if (!in.Accept("NOT MATCHED")) throw in.Expected("MATCHED or NOT MATCHED");
  if (in.Accept("BY SOURCE")) return When::kNotMatchedBySource;
  in.Accept("BY TARGET");
  return When::kNotMatched;
}

std::vector<Assignment> ReadInsertedValues(TokenStream& in) {
  const size_t begin = in.Offset();
  if (!in.At("(")) throw in.Expected("* or a list of columns in parentheses");
  std::vector<Name> columns = in.ReadListInParentheses(ReadColumnName);
  in.Expect("VALUES");
  const std::vector<ExprPtr> values = in.ReadListInParentheses(ReadExpression);
  if (values.size() != columns.size()) {
    throw Error(errc::kInsertColumnArityMismatch,
                Format("{} values are given for {} columns", values.size(), columns.size()))
        .At(in.SpanFrom(begin));
  }
  std::vector<Assignment> assignments;
  assignments.reserve(values.size());
  for (size_t i = 0; i < values.size(); ++i)
    assignments.push_back({std::move(columns[i]), values[i]});
  return assignments;
}

MergeClause ReadClause(TokenStream& in) {
  const size_t begin = in.Offset();
  in.Expect("WHEN");
  MergeClause clause{.when = ReadWhen(in)};
  if (in.Accept("AND")) clause.condition = ReadWithText(in, clause.condition_sql);
  in.Expect("THEN");
  if (clause.when == When::kNotMatched) {
    in.Expect("INSERT");
    clause.action = Action::kInsert;
    clause.star = in.Accept("*");
    if (!clause.star) clause.assignments = ReadInsertedValues(in);
  } else if (!in.Accept("DELETE")) {
    if (!in.Accept("UPDATE SET")) throw in.Expected("UPDATE SET or DELETE");
    clause.action = Action::kUpdate;
    clause.star = clause.when == When::kMatched && in.Accept("*");
    if (!clause.star) clause.assignments = in.ReadList(ReadAssignment);
  }
  clause.span = in.SpanFrom(begin);
  return clause;
}

void CheckOrder(const MergeClause& earlier, const MergeClause& later) {
  if (later.when < earlier.when) {
    throw Error(errc::kParseSyntaxError, "this clause is out of order")
        .At(later.span)
        .Hint("Write WHEN MATCHED, then WHEN NOT MATCHED, then WHEN NOT MATCHED BY SOURCE.");
  }
  if (later.when == earlier.when && !earlier.condition) {
    throw Error(errc::kParseSyntaxError, "no row can reach this clause")
        .At(later.span)
        .Hint("Give the clause before it a condition, with AND.");
  }
}

void ReadSource(TokenStream& in, Merge& merge) {
  const TableRefPtr from = ReadTable(in);
  if (from->alias) {
    merge.source_qualifier = {from->alias->name.text};
  } else if (const auto* named = std::get_if<NamedTable>(&from->node)) {
    merge.source_qualifier = named->name.parts;
  }
  Select all{.items = {{std::make_shared<const Expr>(Star{}, from->span)}}, .from = from};
  merge.source = std::make_shared<const Query>(Query{.body = std::move(all), .span = from->span});
}

}  // namespace

Merge ReadMerge(TokenStream& in, std::vector<CommonTable> with) {
  Merge merge{.with = std::move(with)};
  merge.schema_evolution = in.Accept("WITH SCHEMA EVOLUTION");
  in.Expect("INTO");
  merge.table = in.ReadName("a table name");
  merge.alias = TryReadTargetAlias(in);
  in.Expect("USING");
  ReadSource(in, merge);
  in.Expect("ON");
  merge.on = ReadWithText(in, merge.on_sql);
  do {
    MergeClause clause = ReadClause(in);
    if (!merge.clauses.empty()) CheckOrder(merge.clauses.back(), clause);
    merge.clauses.push_back(std::move(clause));
  } while (!in.AtEnd());
  return merge;
}

}  // namespace sandur::sql
