#include <algorithm>
#include <utility>

#include "analyzer/binder.h"
#include "analyzer/grouping.h"
#include "analyzer/negated_in.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

bool HasAggregate(const ExprPtr& expr) {
  return expr != nullptr && Contains(*expr, Op::kAggregate);
}

// Binds the clauses over the input's columns, then stacks them into a plan.
class SelectBinder {
 public:
  SelectBinder(Binder& binder, const sql::Select& select, const sql::Query& query, Rows input,
               Correlation* outer)
      : binder_(binder),
        select_(select),
        query_(query),
        node_(std::move(input.node)),
        columns_(input.columns),
        outer_(outer) {}

  Rows Bind() {
    if (select_.where) {
      Filter(BindCondition(binder_, *select_.where, {"WHERE", &columns_, outer_}));
      KeepNullOfNegatedIn(*node_->condition, *node_);
    }
    BindItems();
    BindKeys();
    BindHaving();
    BindQualify();
    BindOrder();
    for (const sql::ExprPtr& key : query_.distribute_by) Folded(*key, ScopeOf("DISTRIBUTE BY"));
    if (IsAggregated()) Aggregate();
    if (having_) Filter(having_);
    for (const NodePtr& generator : generators_)
      generator->inputs = {std::exchange(node_, generator)};
    Rows rows = binder_.Project(node_, items_);
    node_ = rows.node;
    for (SortKey& key : order_)
      key.expr = Sortable(OverOutput(key.expr, *rows.node, /*may_add=*/!select_.distinct));
    if (qualify_) Filter(OverOutput(qualify_, *rows.node, /*may_add=*/true));
    if (select_.distinct) Deduplicate(rows.columns);
    if (!order_.empty())
      node_ = Share(Node{.kind = Node::Kind::kSort, .inputs = {node_}, .order = order_});
    Limit();
    return node_ == rows.node ? rows : binder_.Project(node_, std::move(rows.columns));
  }

 private:
  Scope ScopeOf(const char* clause) const {
    return {.clause = clause,
            .columns = &columns_,
            .outer = outer_,
            .aliases = &aliases_,
            .allows_aggregates = true};
  }

  ExprPtr Folded(const sql::Expr& expr, const Scope& scope) const {
    return Fold(BindExpr(binder_, expr, scope), binder_.zone());
  }

  void Filter(ExprPtr condition) { node_ = Filtered(node_, std::move(condition)); }

  void BindItems() {
    Scope scope = ScopeOf("SELECT");
    scope.allows_windows = true;
    for (const sql::NamedExpr& item : select_.items) {
      const auto* call = std::get_if<sql::FunctionCall>(&item.value->node);
      const bool generates = call != nullptr && IsGenerator(call->name) && !call->window &&
                             !call->distinct && !call->filter;
      for (NamedColumn& column :
           generates ? Generate(item, *call, scope) : BindItem(binder_, item, scope)) {
        if (item.alias || !item.aliases.empty()) aliases_.Add(column);
        column.expr = Fold(column.expr, binder_.zone());
        items_.push_back(std::move(column));
        spans_.push_back(item.value->span);
      }
    }
    Exprs exprs;
    exprs.reserve(items_.size());
    for (const NamedColumn& item : items_) exprs.push_back(item.expr);
    RefuseNullOfNegatedIn(exprs, *node_);
  }

  std::vector<NamedColumn> Generate(const sql::NamedExpr& item, const sql::FunctionCall& call,
                                    const Scope& scope) {
    Rows rows = Located(item.value->span,
                        [&] { return BindGenerator(binder_, call.name, call.arguments, scope); });
    ApplyAlias(rows, {{call.name.parts.back(), item.value->span},
                      item.alias ? std::vector{*item.alias} : item.aliases});
    for (NamedColumn& column : rows.columns) column.qualifier.clear();
    generators_.push_back(rows.node);
    return std::move(rows.columns);
  }

  bool IsGenerated(const ExprPtr& expr) const {
    return expr->op == Op::kColumn && std::ranges::any_of(generators_, [&](const NodePtr& node) {
             return std::ranges::contains(node->items, expr->index, &Item::id);
           });
  }

  // An integer literal stands for that item of the select list.
  ExprPtr ItemOrExpr(const sql::Expr& expr, const Scope& scope) const {
    const auto* literal = std::get_if<sql::Literal>(&expr.node);
    if (literal == nullptr || literal->type.kind != TypeKind::kInt) return Folded(expr, scope);
    const int64_t position = std::get<int64_t>(literal->value);
    if (position >= 1 && position <= std::ssize(items_)) return items_[position - 1].expr;
    throw Error(errc::kInvalidQuery,
                Format("{} position {} is not in the select list, which has {} items", scope.clause,
                       position, items_.size()))
        .At(expr.span);
  }

  void BindKeys() {
    for (const sql::ExprPtr& key : select_.group_by) {
      keys_.push_back(ItemOrExpr(*key, ScopeOf("GROUP BY")));
      if (HasAggregate(keys_.back()) || keys_.back()->has_window || IsGenerated(keys_.back())) {
        throw Error(errc::kInvalidQuery,
                    "an aggregate, window or generator function cannot be used in GROUP BY")
            .At(key->span);
      }
      if (!select_.grouping_sets.empty() && IsLiteral(keys_.back()) &&
          !std::ranges::contains(items_, keys_.back(), &NamedColumn::expr)) {
        throw Unsupported("a constant in a grouping set")
            .At(key->span)
            .Hint("Select it, and give its alias or position here.");
      }
    }
    if (!select_.group_by_all) return;
    if (!generators_.empty()) throw Unsupported("GROUP BY ALL beside a generator");
    for (const NamedColumn& item : items_) {
      if (!HasAggregate(item.expr)) keys_.push_back(item.expr);
    }
  }

  void BindHaving() {
    if (!select_.having) return;
    // An alias hides a column, unless that column is a key.
    Columns aliases;
    for (const NamedColumn& alias : aliases_.all()) {
      const auto column = columns_.Find({alias.name});
      const auto is_column = [&](const ExprPtr& key) {
        return SameExpr(*key, *column->column->expr);
      };
      if (!column || std::ranges::none_of(keys_, is_column)) aliases.Add(alias);
    }
    Scope scope = ScopeOf("HAVING");
    scope.aliases = &aliases;
    scope.aliases_first = true;
    having_ = BindCondition(binder_, *select_.having, scope);
    if (having_->has_window) {
      throw Error(errc::kInvalidQuery, "a window function cannot be used in HAVING")
          .At(select_.having->span);
    }
  }

  void BindQualify() {
    if (!select_.qualify) return;
    Scope scope = ScopeOf("QUALIFY");
    scope.allows_windows = true;
    scope.allows_aggregates = IsAggregated();
    qualify_ = BindCondition(binder_, *select_.qualify, scope);
    const auto has_window = [](const NamedColumn& item) { return item.expr->has_window; };
    if (qualify_->has_window || std::ranges::any_of(items_, has_window)) return;
    throw Error(errc::kInvalidQuery, "QUALIFY needs a window function, in it or in the select list")
        .At(select_.qualify->span)
        .Hint("Use WHERE or HAVING.");
  }

  void BindOrder() {
    if (query_.order_by.empty()) return;
    const Columns output(items_);
    if (query_.order_by_all && !output.Find({"all"})) {
      const sql::SortItem& all = query_.order_by[0];
      for (const NamedColumn& item : items_)
        order_.push_back({item.expr, all.descending, all.nulls_first});
    } else {
      Scope scope = ScopeOf("ORDER BY");
      scope.aliases = &output;
      scope.aliases_first = scope.allows_windows = true;
      scope.allows_aggregates = IsAggregated();
      for (const sql::SortItem& key : query_.order_by) {
        order_.push_back({ItemOrExpr(*key.value, scope), key.descending, key.nulls_first});
      }
    }
    std::erase_if(order_, [](const SortKey& key) { return IsLiteral(key.expr); });
  }

  bool IsAggregated() const {
    const auto gathers = [](const NodePtr& node) { return HasAggregate(node->items[0].expr); };
    return !keys_.empty() || !select_.grouping_sets.empty() || having_ != nullptr ||
           std::ranges::any_of(items_, HasAggregate, &NamedColumn::expr) ||
           std::ranges::any_of(generators_, gathers);
  }

  void Aggregate() {
    Grouping grouping(binder_, {node_, columns_.all()}, keys_, select_.grouping_sets, "GROUP BY");
    const auto regroup = [&](ExprPtr& expr, Span span) {
      expr = Located(span, [&] { return grouping.OverGroups(expr); });
    };
    for (size_t i = 0; i < items_.size(); ++i) {
      regroup(items_[i].expr, spans_[i]);
      items_[i].required &= select_.grouping_sets.empty();
    }
    for (const NodePtr& generator : generators_) regroup(generator->items[0].expr, query_.span);
    if (having_) regroup(having_, select_.having->span);
    if (qualify_) regroup(qualify_, select_.qualify->span);
    for (SortKey& key : order_) regroup(key.expr, query_.span);
    node_ = grouping.node();
    for (const Item& item : node_->items) RefuseGenerated(item.expr);
    if (having_) RefuseGenerated(having_);
  }

  // Generators run after grouping.
  void RefuseGenerated(const ExprPtr& expr) const {
    if (generators_.empty()) return;
    if (IsGenerated(expr))
      throw Error(errc::kInvalidQuery, "a generator's column cannot be grouped or aggregated here")
          .Hint("Move the generator to LATERAL VIEW.");
    for (const ExprPtr& arg : expr->args) RefuseGenerated(arg);
  }

  // In terms of the projection's columns, to which it adds any that it lacks.
  ExprPtr OverOutput(const ExprPtr& key, Node& project, bool may_add) {
    return Rewrite(key, [&](const ExprPtr& part) -> ExprPtr {
      if (IsLiteral(part)) return part;
      if (ExprPtr column = projected_.Find(project, *part)) return column;
      if (part->op != Op::kColumn && part->op != Op::kWindow && part->op != Op::kSubquery)
        return nullptr;
      if (!may_add) {
        throw Error(errc::kUnresolvedColumn,
                    "with DISTINCT, ORDER BY can use only what is selected")
            .At(query_.order_by[0].value->span);
      }
      return binder_.AddItem(project, part->type, part);
    });
  }

  void Deduplicate(const std::vector<NamedColumn>& columns) {
    Exprs keys;
    for (const NamedColumn& column : columns) keys.push_back(column.expr);
    node_ = Grouping(binder_, {node_, columns}, keys, {}, "DISTINCT").node();
  }

  void Limit() {
    if (!query_.limit && !query_.offset) return;
    node_ = Share(Node{.kind = Node::Kind::kLimit, .inputs = {node_}});
    if (query_.limit) node_->limit = BindCount(binder_, *query_.limit, "LIMIT");
    if (query_.offset) node_->offset = BindCount(binder_, *query_.offset, "OFFSET");
  }

  Binder& binder_;
  const sql::Select& select_;
  const sql::Query& query_;
  NodePtr node_;
  const Columns columns_;
  Correlation* outer_;
  Columns aliases_;
  std::vector<NamedColumn> items_;
  ItemIndex projected_;
  std::vector<Span> spans_;
  Exprs keys_;
  ExprPtr having_;
  ExprPtr qualify_;
  std::vector<NodePtr> generators_;
  std::vector<SortKey> order_;
};

}  // namespace

int64_t BindCount(Binder& binder, const sql::Expr& expr, const char* clause) {
  const int64_t count = BindConstant(binder, expr, Type::Of(TypeKind::kInt), clause).integer();
  if (count < 0)
    throw Error(errc::kInvalidQuery, Format("{} cannot be negative", clause)).At(expr.span);
  return count;
}

Rows BindSelect(Binder& binder, const sql::Select& select, const sql::Query& query, Rows input,
                Correlation* outer) {
  return SelectBinder(binder, select, query, std::move(input), outer).Bind();
}

}  // namespace sandur::analyzer
