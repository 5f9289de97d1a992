#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

Rows BindRows(Binder& binder, const sql::Query& query, Correlation& correlation) {
  if (!correlation.scope->allows_subqueries) {
    throw Error(errc::kInvalidQuery,
                Format("a subquery cannot be used in {}", correlation.scope->clause));
  }
  return BindQuery(binder, query, &correlation);
}

ExprPtr OnlyColumn(const Rows& rows) {
  if (rows.columns.size() == 1) return rows.columns[0].expr;
  throw Error(errc::kNumColumnsMismatch,
              Format("this subquery must return one column, not {}", rows.columns.size()));
}

ExprPtr Subquery(const char* sql, Type type, Exprs args, const Rows& rows,
                 const Correlation& correlation) {
  args.append_range(correlation.reads);
  return Share({.op = Op::kSubquery,
                .type = std::move(type),
                .args = std::move(args),
                .sql = sql,
                .subquery = rows.node});
}

ExprPtr Exists(Binder& binder, const NodePtr& rows, const Correlation& correlation) {
  return Subquery("EXISTS $q", Type::Of(TypeKind::kBoolean), {}, binder.Project(rows, {}),
                  correlation);
}

// DuckDB and Spark differ on when `(a, b) IN (...)` is NULL.
ExprPtr RowIn(Binder& binder, const sql::Row& row, const sql::Query& query, const Scope& scope,
              bool null_matches) {
  Correlation correlation{&scope};
  const Rows rows = BindRows(binder, query, correlation);
  if (rows.columns.size() != row.fields.size()) {
    throw Error(errc::kNumColumnsMismatch, Format("this subquery must return {} columns, not {}",
                                                  row.fields.size(), rows.columns.size()));
  }
  Exprs tests;
  for (size_t i = 0; i < row.fields.size(); ++i) {
    const ExprPtr value = BindExpr(binder, *row.fields[i].value, scope);
    if (value->nondeterministic || value->has_window || Contains(*value, Op::kAggregate))
      throw Unsupported("an aggregate or random value here").Hint("Compute it in a subquery.");
    Walk(*value, [&](const Expr& part) {
      if (part.op == Op::kColumn) correlation.reads.push_back(ColumnRef(part.index, part.type));
    });
    const ExprPtr equal = Comparison(Op::kEqual, value, rows.columns[i].expr);
    tests.push_back(null_matches ? Coalesce({equal, BooleanLiteral(true)}) : equal);
  }
  return Exists(binder, Filtered(rows.node, Logical(Op::kAnd, std::move(tests))), correlation);
}

}  // namespace

// Spark's IN of a subquery is never NULL: where the standard has NULL, both IN and NOT IN are
// FALSE.
ExprPtr BindIn(Binder& binder, const sql::InSubquery& in, const Scope& scope, TruthUse use) {
  if (const auto* row = std::get_if<sql::Row>(&in.value->node))
    return RowIn(binder, *row, *in.query, scope, use.negated);
  const ExprPtr value = BindExpr(binder, *in.value, scope);
  Correlation correlation{&scope};
  const Rows rows = BindRows(binder, *in.query, correlation);
  const Exprs sides = Unify({value, OnlyColumn(rows)}, "the value and the subquery of IN");
  ExprPtr test = Subquery("$0 IN $q", Type::Of(TypeKind::kBoolean), {Sortable(sides[0])},
                          binder.Project(rows.node, {{"", Sortable(sides[1])}}), correlation);
  return use.in_condition ? test : Coalesce({test, BooleanLiteral(use.negated)});
}

ExprPtr BindExists(Binder& binder, const sql::Query& query, const Scope& scope) {
  Correlation correlation{&scope};
  return Exists(binder, BindRows(binder, query, correlation).node, correlation);
}

ExprPtr BindScalar(Binder& binder, const sql::Query& query, const Scope& scope) {
  Correlation correlation{&scope};
  const Rows rows = BindRows(binder, query, correlation);
  return Subquery("$q", OnlyColumn(rows)->type, {}, rows, correlation);
}

}  // namespace sandur::analyzer
