#include "analyzer/determinism.h"

#include <algorithm>
#include <array>
#include <set>

#include "analyzer/plan.h"

namespace sandur::analyzer {
namespace {

bool FollowsRowOrder(const Expr& expr) {
  constexpr std::array kAggregates = {"first(", "last(", "list(", "arg_", "mode("};
  return expr.op == Op::kAggregate && std::ranges::any_of(kAggregates, [&](const char* start) {
           return expr.sql.starts_with(start);
         });
}

class ChanceFinder {
 public:
  const std::optional<std::string>& found() const { return found_; }

  void Search(const Node& node) {
    if (!seen_.insert(&node).second) return;
    for (const NodePtr& input : node.inputs) Search(*input);
    if (node.kind == Node::Kind::kLimit) found_ = "LIMIT or OFFSET";
    if (node.kind == Node::Kind::kScan && node.scan == 0) NoteAddresses(node);
    for (const Item& item : node.items) Search(item.expr, /*decides=*/false);
    for (const SortKey& key : node.order) Search(key.expr, /*decides=*/false);
    for (const Exprs& row : node.rows) {
      for (const ExprPtr& value : row) Search(value, /*decides=*/false);
    }
    Search(node.condition, /*decides=*/true);
  }

 private:
  void NoteAddresses(const Node& scan) {
    const size_t visible = scan.source->schema().fields.size() - scan.source->hidden_columns();
    for (size_t i = 0; i < scan.items.size(); ++i) {
      if (scan.source_columns[i] >= visible) addresses_.insert(scan.items[i].id);
    }
  }

  void Search(const ExprPtr& root, bool decides) {
    if (!root) return;
    Walk(*root, [&](const Expr& expr) {
      if (expr.nondeterministic) found_ = "a random value";
      if (expr.op == Op::kWindow) found_ = "a window function";
      if (FollowsRowOrder(expr)) found_ = "an aggregate that depends on the order of rows";
      if (decides && expr.op == Op::kColumn && addresses_.contains(expr.index))
        found_ = "a row's file or position";
      if (expr.subquery) Search(*expr.subquery);
    });
  }

  std::set<const Node*> seen_;
  std::set<ColumnId> addresses_;
  std::optional<std::string> found_;
};

}  // namespace

std::optional<std::string> FindChance(const Query& query) {
  ChanceFinder finder;
  finder.Search(*query.plan->root);
  return finder.found();
}

}  // namespace sandur::analyzer
