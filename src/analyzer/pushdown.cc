#include "analyzer/pushdown.h"

#include <algorithm>
#include <unordered_set>

namespace sandur::analyzer {
namespace {

using Kind = Node::Kind;

bool HasWindow(const Node& project) {
  return std::ranges::any_of(project.items, [](const Item& item) { return item.expr->has_window; });
}

// The node below any filters and projections, which treat each row by itself.
const Node& BelowRowOperators(const Node& node, Exprs& conditions) {
  const Node* below = &node;
  for (; below->kind == Kind::kFilter || (below->kind == Kind::kProject && !HasWindow(*below));
       below = below->inputs[0].get()) {
    if (below->kind == Kind::kFilter) conditions.push_back(below->condition);
  }
  return *below;
}

template <typename T>
void KeepOnly(std::vector<T>& values, const std::vector<bool>& keep) {
  size_t index = 0;
  std::erase_if(values, [&](const T& /*value*/) { return !keep[index++]; });
}

class Pushdown {
 public:
  explicit Pushdown(const TimeZone& zone) : zone_(zone) {}

  void VisitRoot(Node& root) {
    for (const Item& item : root.items) needed_.insert(item.id);
    Visit(root, {});
  }

  std::vector<ScanBinding> scans;
  std::unordered_set<const Node*> subqueries;

 private:
  // A row of `node` for which one of `conditions` is not true cannot affect the result.
  void Visit(Node& node, Exprs conditions) {
    Prune(node);
    if (node.kind == Kind::kScan) return AddScan(node, conditions);
    if (node.kind == Kind::kAggregate && TryCountFromMetadata(node)) return;
    std::vector<NodePtr> found;
    if (node.kind == Kind::kProject || node.kind == Kind::kAggregate ||
        node.kind == Kind::kUnnest) {
      for (const Item& item : node.items) Need(*item.expr, found);
    }
    for (const SortKey& key : node.order) Need(*key.expr, found);
    for (const ExprPtr& read : node.lateral_reads) Need(*read, found);
    if (node.condition) Need(*node.condition, found);
    if (node.kind == Kind::kProject) Define(node);

    if (node.kind == Kind::kFilter) conditions.push_back(node.condition);
    const bool passes = node.kind == Kind::kFilter || node.kind == Kind::kSort ||
                        node.kind == Kind::kUnnest ||
                        (node.kind == Kind::kProject && !HasWindow(node));
    if (node.kind == Kind::kJoin) {
      VisitJoin(node, conditions);
    } else {
      for (const NodePtr& input : node.inputs) Visit(*input, passes ? conditions : Exprs{});
    }
    // After the inputs, so that the first scan is that of the outermost FROM.
    for (const NodePtr& subquery : found) VisitRoot(*subquery);
  }

  void VisitJoin(Node& join, const Exprs& conditions) {
    for (const bool left : {true, false}) {
      const JoinKind kind = join.join;
      const JoinKind keeps_this = left ? JoinKind::kLeft : JoinKind::kRight;
      const JoinKind keeps_other = left ? JoinKind::kRight : JoinKind::kLeft;
      const bool may_be_null = kind == JoinKind::kFull || kind == keeps_other;
      const bool only_tested = !left && (kind == JoinKind::kSemi || kind == JoinKind::kAnti);
      const bool keeps_unmatched =
          kind == JoinKind::kFull || kind == keeps_this || (left && kind == JoinKind::kAnti);
      Exprs safe = may_be_null || only_tested ? Exprs{} : conditions;
      if (!keeps_unmatched) safe.push_back(join.condition);
      Visit(*join.inputs[left ? 0 : 1], std::move(safe));
    }
  }

  void Need(const Expr& expr, std::vector<NodePtr>& found) {
    Walk(expr, [&](const Expr& part) {
      if (part.op == Op::kColumn) needed_.insert(part.index);
      if (part.subquery && subqueries.insert(part.subquery.get()).second)
        found.push_back(part.subquery);
    });
  }

  void Define(const Node& project) {
    for (const Item& item : project.items) definitions_[item.id] = item.expr;
  }

  void Prune(Node& node) {
    if (node.kind == Kind::kRange) return;
    const bool compares_rows =
        node.kind == Kind::kSet && (node.set != SetKind::kUnion || !node.keeps_duplicates);
    std::vector<bool> keep;
    keep.reserve(node.items.size());
    for (const Item& item : node.items) {
      keep.push_back(compares_rows || keep.size() < node.key_count || needed_.contains(item.id));
    }
    KeepOnly(node.items, keep);
    KeepOnly(node.source_columns, keep);
    for (Exprs& row : node.rows) KeepOnly(row, keep);
    if (node.kind != Kind::kSet && node.kind != Kind::kRecursion) return;
    for (const NodePtr& input : node.inputs) {
      for (size_t i = 0; i < keep.size(); ++i) {
        if (keep[i]) needed_.insert(input->items[i].id);
      }
    }
  }

  Predicate FilterOf(const Node& scan, const Exprs& conditions) const {
    std::vector<Predicate> parts;
    parts.reserve(conditions.size());
    for (const ExprPtr& condition : conditions)
      parts.push_back(ToPredicate(*condition, scan, definitions_, zone_));
    return Predicate::And(std::move(parts));
  }

  void AddScan(Node& scan, const Exprs& conditions) {
    scan.scan = scans.size();
    scans.push_back({scan.source, {scan.source_columns, FilterOf(scan, conditions)}});
  }

  bool TryCountFromMetadata(Node& aggregate) {
    if (aggregate.key_count > 0 || aggregate.items.size() != 1) return false;
    const Item count = aggregate.items[0];
    Exprs conditions;
    const Node& scan = BelowRowOperators(*aggregate.inputs[0], conditions);
    if (count.expr->sql != "count(*)" || scan.kind != Kind::kScan) return false;
    for (const Node* node = &aggregate; node != &scan; node = node->inputs[0].get()) {
      if (node->kind == Kind::kProject) Define(*node);
    }
    const auto rows = scan.source->CountRows(FilterOf(scan, conditions));
    if (!rows) return false;
    const Type& type = count.expr->type;
    aggregate = {.kind = Kind::kValues,
                 .items = {{count.id, ColumnRef(count.id, type)}},
                 .rows = {{Literal({*rows}, type)}}};
    return true;
  }

  const TimeZone& zone_;
  std::unordered_set<ColumnId> needed_;
  Definitions definitions_;
};

}  // namespace

Query Finish(const Rows& rows, const TimeZone& zone) {
  Query query{std::make_shared<Plan>(rows.node, zone)};
  for (const NamedColumn& column : rows.columns) {
    query.output.push_back(
        {.name = column.name, .type = column.expr->type, .nullable = !column.required});
    if (column.origin == nullptr) continue;
    query.output.back().comment = column.origin->comment;
    query.output.back().metadata = column.origin->metadata;
  }
  Pushdown pushdown(zone);
  pushdown.VisitRoot(*rows.node);
  query.scans = std::move(pushdown.scans);
  Exprs conditions;
  query.row_by_row =
      pushdown.subqueries.empty() && BelowRowOperators(*rows.node, conditions).kind == Kind::kScan;
  return query;
}

}  // namespace sandur::analyzer
