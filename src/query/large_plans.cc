#include "query/large_plans.h"

#include <algorithm>

#include "analyzer/effort.h"
#include "core/stack.h"
#include "core/text.h"

namespace sandur::query {
namespace {

using analyzer::Expr;
using analyzer::Item;
using analyzer::Node;

// Each takes about half a second at its bound.
constexpr double kMostVisits = 500'000;
constexpr int kMostJoinsPushedInto = 32;
constexpr int kDeepestSearchedForRepeats = 200;
constexpr int kDepthForAnyStack = 50;

struct Cost {
  // By DuckDB's filter pushdown, which goes twice through all that is below an aggregate, a window
  // or a subquery: 30 steps of GROUP BY would take ten minutes.
  double visits = 1;
  // Inner joins that could be reordered with each other: those that reach this node, and the most
  // anywhere below it.
  int joins = 0;
  int most_joins = 0;
  int expression_depth = 0;
};

Cost CostOf(const Node& node) {
  Cost cost;
  const auto add = [&](const Node& below, int times) {
    const Cost part = CostOf(below);
    cost.visits += times * part.visits;
    cost.most_joins = std::max(cost.most_joins, part.most_joins);
    cost.expression_depth = std::max(cost.expression_depth, part.expression_depth);
    return part.joins;
  };
  const bool aggregates = node.kind == Node::Kind::kAggregate;
  const bool twice = aggregates || std::ranges::any_of(node.items, [](const Item& item) {
                       return item.expr->has_window;
                     });
  for (const analyzer::NodePtr& input : node.inputs) cost.joins += add(*input, twice ? 2 : 1);
  if (twice || node.kind == Node::Kind::kSet) cost.joins = 0;
  if (node.kind == Node::Kind::kJoin && node.join == analyzer::JoinKind::kInner) ++cost.joins;
  cost.most_joins = std::max(cost.most_joins, cost.joins);
  const auto add_part = [&](const Expr& part) {
    cost.expression_depth = std::max(cost.expression_depth, part.depth);
    if (part.subquery) add(*part.subquery, 2);
  };
  for (const Item& item : node.items) Walk(*item.expr, add_part);
  if (node.condition) Walk(*node.condition, add_part);
  return cost;
}

class AmpleStackReader final : public BatchReader {
 public:
  explicit AmpleStackReader(std::unique_ptr<BatchReader> rows) : rows_(std::move(rows)) {}
  AmpleStackReader(const AmpleStackReader&) = delete;
  AmpleStackReader& operator=(const AmpleStackReader&) = delete;
  ~AmpleStackReader() override { ResetWithAmpleStack(rows_); }

  Batch Next() override {
    return WithAmpleStack([&] { return rows_->Next(); });
  }

 private:
  std::unique_ptr<BatchReader> rows_;
};

}  // namespace

std::string OptimizersToSkip(const Node& root) {
  const Cost cost = CostOf(root);
  std::vector<std::string> skipped;
  // Ordering joins, which is never skipped, still puts each condition on its join.
  if (cost.visits > kMostVisits || cost.most_joins > kMostJoinsPushedInto)
    skipped.emplace_back("filter_pushdown");
  if (cost.expression_depth > kDeepestSearchedForRepeats)
    skipped.emplace_back("common_subexpressions");
  return Join(skipped, ",");
}

std::unique_ptr<BatchReader> SafeOnAnyStack(std::unique_ptr<BatchReader> rows, const Node& root) {
  if (analyzer::Measure(root).depth <= kDepthForAnyStack) return rows;
  return std::make_unique<AmpleStackReader>(std::move(rows));
}

}  // namespace sandur::query
