#include <algorithm>
#include <utility>

#include "analyzer/binder.h"
#include "analyzer/negated_in.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"

namespace sandur::analyzer {
namespace {

using Visibility = NamedColumn::Visibility;

JoinKind KindOf(sql::JoinKind kind) {
  switch (kind) {
    case sql::JoinKind::kInner:
    case sql::JoinKind::kCross:
      return JoinKind::kInner;
    case sql::JoinKind::kLeft:
      return JoinKind::kLeft;
    case sql::JoinKind::kRight:
      return JoinKind::kRight;
    case sql::JoinKind::kFull:
      return JoinKind::kFull;
    case sql::JoinKind::kSemi:
      return JoinKind::kSemi;
    case sql::JoinKind::kAnti:
      break;
  }
  return JoinKind::kAnti;
}

std::vector<sql::Identifier> SharedNames(const sql::Join& join, const Rows& left,
                                         const Rows& right) {
  if (!join.natural) return join.using_columns;
  std::vector<sql::Identifier> names;
  const Columns others(right.columns);
  for (const NamedColumn& column : left.columns) {
    const auto other =
        column.visibility == Visibility::kVisible ? others.Find({column.name}) : std::nullopt;
    if (other && other->column->visibility == Visibility::kVisible) names.push_back({column.name});
  }
  return names;
}

// Takes a key of USING out of its side's `*`.
NamedColumn TakeKey(Rows& side, const sql::Identifier& name) {
  const Columns columns(side.columns);
  const auto match = columns.Find({name.text});
  if (!match) throw Scope{"USING", &columns}.Unresolved({name.text}).At(name.span);
  side.columns[match->column - columns.all().data()].visibility = Visibility::kQualified;
  return *match->column;
}

// `left` becomes the input of the generator that `right` is, which spares DuckDB a correlated join.
Rows Unnested(Rows left, Rows right, JoinKind kind) {
  right.node->inputs = {left.node};
  if (kind == JoinKind::kLeft) right.node->join = kind;
  left.columns.append_range(right.columns);
  return {right.node, std::move(left.columns)};
}

// DuckDB takes only the simplest conditions on a lateral join, so the right side applies it.
void MakeLateral(Node& join, Exprs reads) {
  if (join.join != JoinKind::kInner && join.join != JoinKind::kLeft)
    throw Error(errc::kInvalidQuery, "a LATERAL join must be inner, cross or left");
  join.inputs[1] = Filtered(join.inputs[1], join.condition);
  reads.push_back(std::exchange(join.condition, BooleanLiteral(true)));
  join.lateral_reads = std::move(reads);
}

bool Reads(const Expr& expr, const Rows& side) {
  if (expr.op != Op::kColumn)
    return std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return Reads(*arg, side); });
  return std::ranges::any_of(
      side.columns, [&](const NamedColumn& column) { return column.expr->index == expr.index; });
}

// DuckDB refuses some subqueries in the condition of an outer join. One that reads only one side
// becomes a column of that side, as the only element of an array.
ExprPtr MoveSubqueries(Binder& binder, const ExprPtr& condition, Rows& left, Rows& right) {
  return Rewrite(condition, [&](const ExprPtr& part) -> ExprPtr {
    if (part->op != Op::kSubquery) return nullptr;
    const bool reads_left = Reads(*part, left);
    if (reads_left && Reads(*part, right)) return part;
    NodePtr& side = (reads_left ? left : right).node;
    binder.effort.CountOperator();
    side = Share(Node{.kind = Node::Kind::kUnnest, .inputs = {side}, .key_count = 1});
    return binder.AddItem(*side, part->type, SqlCall("[$0]", {part}, Type::Array(part->type)));
  });
}

}  // namespace

Rows BindJoin(Binder& binder, const sql::Join& join, Correlation* outer) {
  Rows left = BindFrom(binder, *join.left, outer);
  const bool lateral = join.right->lateral;
  const Columns reachable = lateral ? Columns(left.columns) : Columns();
  const Scope scope{"FROM", &reachable, outer};
  Correlation correlation{&scope};
  Rows right = BindFrom(binder, *join.right, lateral ? &correlation : outer);
  const JoinKind kind = KindOf(join.kind);
  if (lateral && right.node->kind == Node::Kind::kUnnest && !join.condition && !join.natural &&
      join.using_columns.empty() && (kind == JoinKind::kInner || kind == JoinKind::kLeft)) {
    return Unnested(std::move(left), std::move(right), kind);
  }
  for (NamedColumn& column : left.columns)
    column.required &= kind != JoinKind::kRight && kind != JoinKind::kFull;
  for (NamedColumn& column : right.columns)
    column.required &= kind != JoinKind::kLeft && kind != JoinKind::kFull;

  Exprs conditions;
  std::vector<NamedColumn> columns;
  for (const sql::Identifier& name : SharedNames(join, left, right)) {
    const NamedColumn a = TakeKey(left, name);
    const NamedColumn b = TakeKey(right, name);
    conditions.push_back(Comparison(Op::kEqual, a.expr, b.expr));
    NamedColumn key = kind == JoinKind::kRight ? b : a;
    key.qualifier.clear();
    columns.push_back(kind == JoinKind::kFull ? NamedColumn{a.name, Coalesce({a.expr, b.expr})}
                                              : key);
  }
  const bool computes_keys = kind == JoinKind::kFull && !columns.empty();
  columns.insert(columns.end(), left.columns.begin(), left.columns.end());
  const size_t left_end = columns.size();
  columns.insert(columns.end(), right.columns.begin(), right.columns.end());
  if (join.condition) {
    const Columns both(columns);
    conditions.push_back(BindCondition(binder, *join.condition, {"ON", &both, outer}));
    if (kind != JoinKind::kInner && !lateral)
      conditions.back() = MoveSubqueries(binder, conditions.back(), left, right);
  }
  if (kind == JoinKind::kSemi || kind == JoinKind::kAnti) columns.resize(left_end);
  NodePtr node = Share(Node{.kind = Node::Kind::kJoin,
                            .inputs = {left.node, right.node},
                            .condition = Logical(Op::kAnd, std::move(conditions)),
                            .join = kind});
  KeepNullOfNegatedIn(*node->condition, *node);
  if (!correlation.reads.empty()) MakeLateral(*node, std::move(correlation.reads));
  return computes_keys ? binder.Project(node, std::move(columns)) : Rows{node, std::move(columns)};
}

}  // namespace sandur::analyzer
