#include "analyzer/effort.h"

#include <algorithm>

#include "analyzer/plan.h"
#include "sandur/error.h"

namespace sandur::analyzer {
namespace {

// A query and its FROM are a level each.
constexpr int kMaxLevels = 2'000;
constexpr int64_t kMaxCopies = 2'000'000;
constexpr int64_t kNodesPerOperator = 100;
// DuckDB's time grows faster than the square of a chain of joins, EXCEPT or INTERSECT.
constexpr int kLevelsPerJoin = 15;

Error TooDeep() {
  return Error(errc::kLimitExceeded,
               "the statement has too many joins or steps on top of one another, counting the WITH "
               "queries, views and data frames that it reads")
      .Hint("Do several steps in one SELECT, or write the rows to a table part of the way.");
}

void Add(const Node& node, int above, Extent& extent) {
  const bool joins = node.kind == Node::Kind::kJoin ||
                     (node.kind == Node::Kind::kSet && node.set != SetKind::kUnion);
  const int here = above + (joins ? kLevelsPerJoin * static_cast<int>(node.inputs.size() - 1) : 1);
  const auto reach = [&](int depth, int size) {
    extent = {std::max(extent.depth, here + depth), extent.size + size};
    if (extent.depth > kMaxPlanDepth) throw TooDeep();
  };
  reach(0, 1);
  for (const Item& item : node.items) reach(item.expr->depth, item.expr->size);
  for (const SortKey& key : node.order) reach(key.expr->depth, key.expr->size);
  if (node.condition) reach(node.condition->depth, node.condition->size);
  for (const NodePtr& input : node.inputs) Add(*input, here, extent);
}

}  // namespace

Effort::Level::Level(Effort& effort) : effort_(effort), was_repeating_(effort.repeating_) {
  if (effort.levels_ == kMaxLevels) throw TooDeep();
  if (effort.repeating_) effort.CountCopies(1);
  ++effort.levels_;
}

Effort::Level::Level(Effort& effort, const sql::Query& query) : Level(effort) {
  effort.repeating_ = !effort.bound_.insert(&query).second;
  if (effort.repeating_) effort.CountOperator();
}

Effort::Level::~Level() {
  --effort_.levels_;
  effort_.repeating_ = was_repeating_;
}

void Effort::CountCopies(int64_t nodes) {
  copies_ += nodes;
  if (copies_ <= kMaxCopies) return;
  throw Error(errc::kLimitExceeded,
              "the statement is too large once each use of an alias, WITH query, view or data "
              "frame is written out")
      .Hint("Compute what is used many times in a subquery, or write it to a table first.");
}

void Effort::CountOperator() { CountCopies(kNodesPerOperator); }

Extent Measure(const Node& plan) {
  Extent extent;
  Add(plan, 0, extent);
  return extent;
}

}  // namespace sandur::analyzer
