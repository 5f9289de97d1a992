#include <algorithm>
#include <cstdlib>
#include <utility>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/library/moments.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

// The clauses of an aggregate or window function: DISTINCT, WITHIN GROUP, FILTER and OVER.
namespace sandur::analyzer {
namespace {

using Side = sql::FrameBound::Kind;

struct Bound {
  Side side;
  // Not negative.
  ExprPtr offset{};
};

struct Window {
  Exprs partition{};
  std::vector<SortKey> order{};
  // "ROWS" or "RANGE", if there is a frame.
  const char* unit = nullptr;
  Bound start{};
  Bound end{};
};

std::vector<SortKey> BindOrder(Binder& binder, const std::vector<sql::SortItem>& items,
                               const Scope& scope) {
  std::vector<SortKey> order;
  order.reserve(items.size());
  for (const sql::SortItem& key : items) {
    order.push_back({Sortable(Fold(BindExpr(binder, *key.value, scope), binder.zone())),
                     key.descending, key.nulls_first});
  }
  return order;
}

// The days, months or microseconds in which a point in time or an interval is stored.
ExprPtr StoredCount(const ExprPtr& expr) {
  return KernelCall([](const Arguments& args) { return args[0]; }, {expr},
                    Type::Of(TypeKind::kLong));
}

// Days and months vary in length, so the distance is measured from each row's own key.
ExprPtr Distance(const SortKey& key, Side side, const ExprPtr& interval) {
  const bool subtracts = (side == Side::kPreceding) != key.descending;
  const ExprPtr edge =
      Calculate(subtracts ? Arithmetic::kSubtract : Arithmetic::kAdd, key.expr, interval);
  if (edge->type.kind != key.expr->type.kind) {
    throw Mismatch(Format("a frame over {} cannot be measured in {}", TypeName(key.expr->type),
                          TypeName(interval->type)));
  }
  return KernelCall(
      [](const Arguments& args) { return Datum{std::abs(args[0].integer() - args[1].integer())}; },
      {key.expr, edge}, Type::Of(TypeKind::kLong));
}

// `key` is null for ROWS.
Bound BindBound(Binder& binder, const sql::FrameBound& bound, const SortKey* key) {
  if (!bound.offset) return {bound.kind};
  const auto constant = [&](const ExprPtr& expr) { return FoldOrThrow(expr, binder.zone()); };
  ExprPtr offset = constant(
      BindExpr(binder, *bound.offset, {.clause = "a frame's offset", .allows_subqueries = false}));
  if (!IsLiteral(offset) || offset->literal.null())
    throw Error(errc::kInvalidQuery, "a frame's offset must be a literal").At(bound.offset->span);
  const Type type = key == nullptr ? Type::Of(TypeKind::kInt) : key->expr->type;
  const bool in_time = IsInterval(offset->type) && (IsDatetime(type) || IsInterval(type));
  const bool in_days = type.kind == TypeKind::kDate && offset->type.IsIntegral();
  if (!in_time && !in_days && !(type.IsNumeric() && offset->type.IsNumeric())) {
    throw Mismatch(Format("a frame over {} cannot be measured in {}",
                          key == nullptr ? "rows" : TypeName(type), TypeName(offset->type)));
  }
  if (type.IsNumeric()) offset = constant(Cast(offset, type));
  const ExprPtr negated = constant(Negate(offset));
  const auto sign = Compare(offset->literal, negated->literal);
  if (sign == 0) return {Side::kCurrentRow};
  const Side side =
      (sign > 0) == (bound.kind == Side::kPreceding) ? Side::kPreceding : Side::kFollowing;
  if (sign < 0) offset = negated;
  if (in_days) offset = constant(Cast(offset, Type::Of(TypeKind::kLong)));
  if (key == nullptr) return {side, offset};
  // No offset moves NaN or an infinity. DuckDB then finds all of the row's peers only for NULL.
  if (type.IsFloating())
    offset = SqlCall("CASE WHEN isfinite($0) THEN $1 END", {key->expr, offset}, type);
  return {side, in_time ? Distance(*key, side, offset) : offset};
}

void BindFrame(Binder& binder, const sql::Frame& frame, Window& window) {
  const bool measures_key = frame.is_range && (frame.start.offset || frame.end.offset);
  if (measures_key && window.order.size() != 1)
    throw Error(errc::kInvalidQuery, "a RANGE frame with an offset needs exactly one ORDER BY key");
  SortKey* key = measures_key ? window.order.data() : nullptr;
  window.unit = frame.is_range ? "RANGE" : "ROWS";
  window.start = BindBound(binder, frame.start, key);
  window.end = BindBound(binder, frame.end, key);
  if (window.start.side > window.end.side || window.start.side == Side::kUnboundedFollowing ||
      window.end.side == Side::kUnboundedPreceding) {
    throw Error(errc::kInvalidQuery, "this frame ends before it starts");
  }
  if (key != nullptr && !key->expr->type.IsNumeric()) key->expr = StoredCount(key->expr);
}

Window BindWindow(Binder& binder, const sql::Window& syntax, const Scope& scope) {
  Window window{.order = BindOrder(binder, syntax.order_by, scope)};
  for (const sql::ExprPtr& key : syntax.partition_by)
    window.partition.push_back(Sortable(BindExpr(binder, *key, scope)));
  if (syntax.frame) BindFrame(binder, *syntax.frame, window);
  return window;
}

// Makes `arg` an argument of `call`, and gives its placeholder.
std::string Pass(Expr& call, ExprPtr arg) {
  call.args.push_back(std::move(arg));
  return Format("${}", call.args.size() - 1);
}

std::string OrderSql(Expr& call, const std::vector<SortKey>& order) {
  std::string sql;
  for (const SortKey& key : order)
    sql += (sql.empty() ? " ORDER BY " : ", ") + Pass(call, key.expr) + DirectionSql(key);
  return sql;
}

std::string BoundSql(Expr& call, const Bound& bound) {
  constexpr const char* kWords[] = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW",
                                    " FOLLOWING", "UNBOUNDED FOLLOWING"};
  return (bound.offset ? Pass(call, bound.offset) : "") + kWords[static_cast<size_t>(bound.side)];
}

std::string OverSql(Expr& call, const Window& window) {
  std::string sql;
  for (const ExprPtr& key : window.partition)
    sql += (sql.empty() ? "PARTITION BY " : ", ") + Pass(call, key);
  sql += OrderSql(call, window.order);
  if (window.unit != nullptr) {
    sql += Format(" {} BETWEEN {} AND ", window.unit, BoundSql(call, window.start));
    sql += BoundSql(call, window.end);
  }
  return " OVER (" + sql + ")";
}

struct Clauses {
  const sql::FunctionCall& call;
  std::vector<SortKey> order{};
  ExprPtr filter{};
  std::optional<Window> window{};
};

// Adds the clauses to one of the DuckDB functions that compute the call.
ExprPtr Complete(Expr part, const Clauses& clauses) {
  const sql::FunctionCall& call = clauses.call;
  if (call.distinct && part.sql == "count(*)") part.sql = "count(1)";
  if (call.distinct && !part.sql.contains("DISTINCT"))
    part.sql.insert(part.sql.find('(') + 1, "DISTINCT ");
  if (call.ignore_nulls && part.op == Op::kWindow)
    part.sql.insert(part.sql.size() - 1, kIgnoreNulls);
  // With DISTINCT, DuckDB needs the key to be the very text of the value.
  const std::string order = call.distinct && !clauses.order.empty()
                                ? std::string(" ORDER BY $0") + DirectionSql(clauses.order[0])
                                : OrderSql(part, clauses.order);
  part.sql.insert(part.sql.size() - 1, order);
  ExprPtr filter = clauses.filter;
  // DuckDB has the clause only in windows.
  if (const size_t at = part.sql.find(kIgnoreNulls); at != std::string::npos && !clauses.window) {
    part.sql.erase(at, kIgnoreNulls.size());
    const ExprPtr present = Not(IsNullTest(part.args[0]));
    filter = filter ? Logical(Op::kAnd, {filter, present}) : present;
  }
  if (filter) part.sql += " FILTER (WHERE " + Pass(part, filter) + ")";
  if (clauses.window) {
    part.sql += OverSql(part, *clauses.window);
    part.op = Op::kWindow;
  }
  return Share(std::move(part));
}

bool JoinsText(const std::string& name) { return name == "listagg" || name == "string_agg"; }

bool IsRunningFrame(const sql::Frame& frame) {
  return frame.start.kind == Side::kUnboundedPreceding && frame.end.kind == Side::kCurrentRow;
}

Error Misused(const std::string& name, std::string_view problem) {
  return {errc::kInvalidQuery, Format("`{}` {}", name, problem)};
}

void CheckWithinGroup(const std::string& name, const sql::FunctionCall& call) {
  const bool ranks = name == "percentile_cont" || name == "percentile_disc";
  const size_t keys = call.within_group.size();
  if (ranks && (keys != 1 || call.arguments.size() != 1))
    throw Misused(name, "takes a share, then WITHIN GROUP (ORDER BY value)");
  if (name == "mode" && (keys == 0 ? call.arguments.size() > 2 : keys + call.arguments.size() > 1))
    throw Misused(name, "takes a value, or nothing and WITHIN GROUP (ORDER BY value)");
  if (keys > 0 && !ranks && name != "mode" && !JoinsText(name))
    throw Misused(name, "does not take WITHIN GROUP");
}

}  // namespace

void CheckClauses(const std::string& name, const sql::FunctionCall& call, const Scope& scope) {
  const Trait trait = TraitOf(name);
  if (trait == Trait::kGenerator)
    throw Misused(name, "makes rows, so it must stand by itself in SELECT, FROM or LATERAL VIEW");
  CheckWithinGroup(name, call);
  const bool aggregate = trait == Trait::kAggregate;
  if (name.starts_with("grouping") && (call.distinct || call.filter || call.window))
    throw Misused(name, "takes neither DISTINCT, FILTER nor OVER");
  if (!aggregate && (call.distinct || call.filter))
    throw Misused(name, "takes neither DISTINCT nor FILTER");
  if (!call.window) {
    if (trait == Trait::kWindow) throw Misused(name, "needs an OVER clause");
    if (aggregate && !scope.allows_aggregates)
      throw Misused(name, Format("is an aggregate, which cannot be used in {}", scope.clause));
    return;
  }
  if (!aggregate && trait != Trait::kWindow) throw Misused(name, "cannot be used with OVER");
  if (!scope.allows_windows)
    throw Misused(name, Format("with OVER cannot be used in {}", scope.clause));
  if (call.distinct) throw Misused(name, "cannot have both DISTINCT and OVER");
  if (name == "skewness" || name == "kurtosis")
    throw Unsupported(Format("`{}` with OVER", name)).Hint("Use GROUP BY, and join the result.");
  if (aggregate) return;
  if (call.window->order_by.empty()) throw Misused(name, "needs ORDER BY in its window");
  const auto& frame = call.window->frame;
  if (frame && name != "nth_value" && (name == "lag" || name == "lead" || !IsRunningFrame(*frame)))
    throw Misused(name, "does not take this frame");
}

ExprPtr AddClauses(Binder& binder, const std::string& name, const sql::FunctionCall& call,
                   ExprPtr result, const Scope& scope) {
  Clauses clauses{call};
  if (JoinsText(name)) clauses.order = BindOrder(binder, call.within_group, scope);
  if (call.distinct && std::ranges::any_of(clauses.order, [&](const SortKey& key) {
        return !SameExpr(*key.expr,
                         *Fold(BindExpr(binder, *call.arguments[0], scope), binder.zone()));
      })) {
    throw Misused(name, "with DISTINCT can be ordered only by its value");
  }
  if (call.filter) clauses.filter = BindCondition(binder, *call.filter, scope);
  if (call.window) {
    clauses.window = BindWindow(binder, *call.window, scope);
    result = WithMomentsForWindow(result);
  }
  return Rewrite(result, [&](const ExprPtr& part) -> ExprPtr {
    if (part->op != Op::kAggregate && part->op != Op::kWindow) return nullptr;
    return Complete(*part, clauses);
  });
}

}  // namespace sandur::analyzer
