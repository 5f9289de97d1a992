#include "analyzer/negated_in.h"

#include <algorithm>
#include <unordered_set>

#include "analyzer/types.h"

namespace sandur::analyzer {
namespace {

using Ids = std::unordered_set<ColumnId>;
// Gives what takes the place of `coalesce(test, constant)`.
using Replace = ExprPtr (*)(const ExprPtr& test);

bool IsJunction(const Expr& expr) {
  return expr.op == Op::kAnd || expr.op == Op::kOr || expr.op == Op::kNot;
}

void FindNegated(const Expr& expr, bool negated, Ids& ids) {
  if (expr.op == Op::kColumn && negated) ids.insert(expr.index);
  const auto is_false = [](const ExprPtr& arg) { return arg->literal.value == Value(false); };
  const bool equates = expr.op == Op::kEqual && expr.args[0]->type.kind == TypeKind::kBoolean;
  const bool flips = expr.op == Op::kNot || (equates && std::ranges::any_of(expr.args, is_false));
  for (const ExprPtr& arg : expr.args)
    FindNegated(*arg, (IsJunction(expr) || equates) && negated != flips, ids);
}

// Adds the columns that the test reads in turn to `ids`.
ExprPtr Edited(const ExprPtr& test, Replace replace, Ids& ids) {
  return Rewrite(test, [&](const ExprPtr& part) -> ExprPtr {
    if (IsJunction(*part)) return nullptr;
    if (part->op == Op::kColumn) ids.insert(part->index);
    const bool is_in = part->op == Op::kCoalesce && part->args[0]->op == Op::kSubquery &&
                       part->args[0]->sql == "$0 IN $q";
    return is_in ? replace(part->args[0]) : part;
  });
}

// Goes as far down as Spark moves conditions.
void Edit(Node& node, Replace replace, Ids& ids) {
  if (ids.empty() || node.kind == Node::Kind::kLimit) return;
  if (node.kind == Node::Kind::kProject &&
      std::ranges::any_of(node.items, [](const Item& item) { return item.expr->has_window; })) {
    return;
  }
  for (size_t i = 0; i < node.items.size(); ++i) {
    Item& item = node.items[i];
    if (ids.erase(item.id) == 0) continue;
    if (node.kind == Node::Kind::kSet) {
      for (const NodePtr& input : node.inputs) ids.insert(input->items[i].id);
    } else if (!node.inputs.empty()) {
      item.expr = Edited(item.expr, replace, ids);
    }
  }
  for (const NodePtr& input : node.inputs) Edit(*input, replace, ids);
}

Datum Known(const Arguments& args) {
  if (!args[0].null()) return args[0];
  throw Unsupported("negating a column that is IN of a subquery, where NULL makes it unknown,")
      .Hint("Write NOT IN, or NOT EXISTS, in the inner query.");
}

}  // namespace

void KeepNullOfNegatedIn(const Expr& condition, Node& input) {
  Ids ids;
  FindNegated(condition, /*negated=*/false, ids);
  Edit(input, [](const ExprPtr& test) { return test; }, ids);
}

void RefuseNullOfNegatedIn(const Exprs& exprs, Node& input) {
  Ids ids;
  for (const ExprPtr& expr : exprs) FindNegated(*expr, /*negated=*/false, ids);
  Edit(input, [](const ExprPtr& test) { return NullAwareCall(Known, {test}, test->type); }, ids);
}

}  // namespace sandur::analyzer
