#include "analyzer/expr.h"

#include <algorithm>

#include "analyzer/effort.h"
#include "analyzer/junctions.h"
#include "analyzer/value_limits.h"
#include "core/text.h"
#include "sandur/error.h"

namespace sandur::analyzer {
namespace {

// Aliases and implicit casts make a tree larger than its text.
constexpr int kMaxSize = 2'000'000;
constexpr int kMaxFields = 100'000;

// Each query can wrap or double the type of a column that it reads.
void CheckType(const Type& type, int depth, size_t& fields) {
  fields += type.children.size();
  if (depth > kMaxNestingDepth || fields > kMaxFields) {
    throw Error(errc::kLimitExceeded,
                Format("a type would have more than {} levels or 100,000 fields", kMaxNestingDepth))
        .Hint("Keep only the fields that are needed, or keep the value as JSON text.");
  }
  for (const Field& child : type.children) CheckType(child.type, depth + 1, fields);
}

bool IsComputable(const Expr& expr) {
  return expr.kernel != nullptr && !expr.nondeterministic &&
         std::ranges::all_of(expr.args, IsLiteral);
}

ExprPtr Compute(const ExprPtr& call, const TimeZone& zone) {
  std::vector<const Datum*> values;
  values.reserve(call->args.size());
  for (const ExprPtr& arg : call->args) values.push_back(&arg->literal);
  try {
    const Folding folding(values);
    return Literal(Invoke(*call, values, zone), call->type);
  } catch (const TooCostlyToFold&) {
    return call;
  }
}

ExprPtr MapArgs(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& map) {
  Exprs args;
  args.reserve(expr->args.size());
  for (const ExprPtr& arg : expr->args) args.push_back(map(arg));
  return args == expr->args ? expr : WithArgs(*expr, std::move(args));
}

}  // namespace

std::weak_ordering Compare(const Datum& a, const Datum& b) {
  if (const auto order = sandur::Compare(a.value, b.value); order != 0) return order;
  return std::lexicographical_compare_three_way(
      a.items.begin(), a.items.end(), b.items.begin(), b.items.end(),
      [](const Datum& x, const Datum& y) { return Compare(x, y); });
}

const Type& Arguments::type(size_t index) const { return call.args[index]->type; }
const Type& Arguments::result_type() const { return call.type; }

ExprPtr Literal(Datum value, Type type) {
  return Share({.op = Op::kLiteral, .type = std::move(type), .literal = std::move(value)});
}

ExprPtr NullLiteral(Type type) { return Literal({}, std::move(type)); }
ExprPtr BooleanLiteral(bool value) { return Literal({value}, Type::Of(TypeKind::kBoolean)); }
ExprPtr IntLiteral(int64_t value) { return Literal({value}, Type::Of(TypeKind::kInt)); }

ExprPtr StringLiteral(std::string value) {
  return Literal({std::move(value)}, Type::Of(TypeKind::kString));
}

ExprPtr ColumnRef(ColumnId id, Type type) {
  return Share({.op = Op::kColumn, .type = std::move(type), .index = id});
}

ExprPtr Share(Expr expr) {
  expr.has_window = expr.op == Op::kWindow;
  Extent below;
  if (expr.lambda) below = {expr.lambda->depth, expr.lambda->size};
  if (expr.subquery) below = Measure(*expr.subquery);
  for (const ExprPtr& arg : expr.args) {
    below = {std::max(below.depth, arg->depth), below.size + arg->size};
    expr.nondeterministic |= arg->nondeterministic;
    expr.has_window |= arg->has_window;
  }
  if (below.size >= kMaxSize || below.depth >= kMaxPlanDepth) {
    throw Error(errc::kLimitExceeded, "an expression is too large or too deeply nested")
        .Hint("Compute parts of it in a subquery.");
  }
  expr.size = static_cast<int>(below.size) + 1;
  expr.depth = below.depth + 1;
  size_t fields = 0;
  CheckType(expr.type, 0, fields);
  return std::make_shared<const Expr>(std::move(expr));
}

ExprPtr SqlCall(std::string sql, Exprs args, Type type, Op op) {
  return Share({.op = op, .type = std::move(type), .args = std::move(args), .sql = std::move(sql)});
}

ExprPtr KernelCall(Kernel kernel, Exprs args, Type type) {
  return Share({.type = std::move(type), .args = std::move(args), .kernel = kernel});
}

ExprPtr NullAwareCall(Kernel kernel, Exprs args, Type type) {
  return Share({.type = std::move(type),
                .args = std::move(args),
                .kernel = kernel,
                .kernel_takes_nulls = true});
}

ExprPtr Relabel(ExprPtr expr, Type type) {
  if (expr->type == type) return expr;
  if (IsLiteral(expr)) return Literal(expr->literal, std::move(type));
  return Share({.op = Op::kRelabel,
                .type = std::move(type),
                .args = {std::move(expr)},
                .sql = "$0",
                .kernel = [](const Arguments& args) { return args[0]; }});
}

ExprPtr WithArgs(const Expr& expr, Exprs args) {
  Expr copy = expr;
  copy.args = std::move(args);
  return Share(std::move(copy));
}

std::string Placeholders(size_t first, size_t count, std::string_view separator) {
  std::string sql;
  for (size_t i = 0; i < count; ++i) {
    if (i > 0) sql += separator;
    sql += "$" + std::to_string(first + i);
  }
  return sql;
}

bool SameExpr(const Expr& a, const Expr& b) {
  if (&a == &b) return true;
  return a.op == b.op && a.index == b.index && a.kernel == b.kernel && a.sql == b.sql &&
         a.subquery == b.subquery && SameType(a.type, b.type) &&
         Compare(a.literal, b.literal) == 0 &&
         (a.lambda && b.lambda ? SameExpr(*a.lambda, *b.lambda) : a.lambda == b.lambda) &&
         std::ranges::equal(a.args, b.args,
                            [](const ExprPtr& x, const ExprPtr& y) { return SameExpr(*x, *y); });
}

bool Contains(const Expr& expr, Op op) {
  return expr.op == op ||
         std::ranges::any_of(expr.args, [&](const ExprPtr& arg) { return Contains(*arg, op); });
}

void Walk(const Expr& expr, const std::function<void(const Expr&)>& visit) {
  visit(expr);
  for (const ExprPtr& arg : expr.args) Walk(*arg, visit);
}

ExprPtr Rewrite(const ExprPtr& expr, const std::function<ExprPtr(const ExprPtr&)>& replace) {
  if (ExprPtr replacement = replace(expr)) return replacement;
  return MapArgs(expr, [&](const ExprPtr& arg) { return Rewrite(arg, replace); });
}

Datum Invoke(const Expr& call, std::span<const Datum* const> values, const TimeZone& zone) {
  if (!call.kernel_takes_nulls && std::ranges::any_of(values, &Datum::null)) return {};
  if (!call.lambda) return call.kernel({values, call, zone});
  // `aggregate` gives a struct, and keeps only the last.
  const LambdaWork work(/*keeps_results=*/call.type.kind != TypeKind::kStruct);
  return call.kernel({values, call, zone});
}

ExprPtr Fold(const ExprPtr& expr, const TimeZone& zone) {
  if (IsLiteral(expr)) return expr;
  ExprPtr folded = MapArgs(expr, [&](const ExprPtr& arg) { return Fold(arg, zone); });
  if (folded->op == Op::kAnd || folded->op == Op::kOr) return GatherEqualities(folded);
  if (!IsComputable(*folded)) return folded;
  try {
    return Compute(folded, zone);
  } catch (const Error&) {
    return folded;
  }
}

ExprPtr FoldOrThrow(const ExprPtr& expr, const TimeZone& zone) {
  ExprPtr folded = Fold(expr, zone);
  return IsComputable(*folded) ? Compute(folded, zone) : folded;
}

}  // namespace sandur::analyzer
