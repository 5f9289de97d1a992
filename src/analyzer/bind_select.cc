#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "analyzer/binder.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

bool HasAggregate(const ExprPtr& expr) {
  return expr != nullptr && Contains(*expr, Op::kAggregate);
}

// The column of `node` that holds `expr`, if there is one.
ExprPtr FindItem(const Node& node, const Expr& expr) {
  for (const Item& item : node.items) {
    if (SameExpr(*item.expr, expr)) return ColumnRef(item.id, item.expr->type);
  }
  return nullptr;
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
    if (select_.where) Filter(BindCondition(binder_, *select_.where, {"WHERE", &columns_, outer_}));
    BindItems();
    BindKeys();
    BindHaving();
    BindOrder();
    if (IsAggregated()) Aggregate();
    if (having_) Filter(having_);
    Rows rows = binder_.Project(node_, items_);
    node_ = rows.node;
    for (SortKey& key : order_) key.expr = Sortable(OverOutput(key.expr, *rows.node));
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

  void Filter(ExprPtr condition) {
    node_ = Share(
        Node{.kind = Node::Kind::kFilter, .inputs = {node_}, .condition = std::move(condition)});
  }

  void BindItems() {
    Scope scope = ScopeOf("SELECT");
    scope.allows_windows = true;
    for (const sql::NamedExpr& item : select_.items) {
      for (NamedColumn& column : BindItem(binder_, item, scope)) {
        if (item.alias) aliases_.Add(column);
        column.expr = Fold(column.expr, binder_.zone());
        items_.push_back(std::move(column));
        spans_.push_back(item.value->span);
      }
    }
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
      if (HasAggregate(keys_.back()) || keys_.back()->has_window) {
        throw Error(errc::kInvalidQuery,
                    "an aggregate or window function cannot be used in GROUP BY")
            .At(key->span);
      }
    }
    if (!select_.group_by_all) return;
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
    return !keys_.empty() || having_ != nullptr ||
           std::ranges::any_of(items_, HasAggregate, &NamedColumn::expr);
  }

  // A key that is a column keeps its id, since subqueries may read it under that id.
  void AddKey(Node& aggregate, const ExprPtr& key, std::string_view use) {
    if (!IsOrderable(key->type)) throw Unsupported(Format("{} on {}", use, TypeName(key->type)));
    if (key->op == Op::kColumn && input_names_.contains(key->index)) {
      if (key_columns_.insert(key->index).second) aggregate.items.push_back({key->index, key});
    } else if (!FindItem(aggregate, *key)) {
      binder_.AddItem(aggregate, key->type, key);
    }
    aggregate.key_count = aggregate.items.size();
  }

  void Aggregate() {
    for (const NamedColumn& column : columns_.all()) input_names_[column.expr->index] = column.name;
    Node aggregate{.kind = Node::Kind::kAggregate, .inputs = {node_}};
    for (const ExprPtr& key : keys_) AddKey(aggregate, key, "GROUP BY");
    for (size_t i = 0; i < items_.size(); ++i) {
      items_[i].expr = Located(spans_[i], [&] { return OverGroups(items_[i].expr, aggregate); });
    }
    if (having_)
      having_ = Located(select_.having->span, [&] { return OverGroups(having_, aggregate); });
    for (SortKey& key : order_) key.expr = OverGroups(key.expr, aggregate);
    node_ = Share(std::move(aggregate));
  }

  ExprPtr OverGroups(const ExprPtr& expr, Node& aggregate) {
    return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
      if (IsLiteral(part) || (part->op == Op::kColumn && key_columns_.contains(part->index)))
        return part;
      if (ExprPtr column = FindItem(aggregate, *part)) return column;
      if (part->op == Op::kAggregate) return binder_.AddItem(aggregate, part->type, part);
      if (part->op != Op::kColumn || !input_names_.contains(part->index)) return nullptr;
      throw Error(errc::kMissingAggregation,
                  Format("`{}` is neither in GROUP BY nor inside an aggregate",
                         input_names_.at(part->index)))
          .Hint("Add it to GROUP BY, or wrap it in an aggregate such as any_value.");
    });
  }

  // A sort key in terms of the projection's columns, to which it adds any that it lacks.
  ExprPtr OverOutput(const ExprPtr& key, Node& project) {
    return Rewrite(key, [&](const ExprPtr& part) -> ExprPtr {
      if (IsLiteral(part)) return part;
      if (ExprPtr column = FindItem(project, *part)) return column;
      if (part->op != Op::kColumn && part->op != Op::kWindow && part->op != Op::kSubquery)
        return nullptr;
      if (select_.distinct) {
        throw Error(errc::kUnresolvedColumn,
                    "with DISTINCT, ORDER BY can use only what is selected")
            .At(query_.order_by[0].value->span);
      }
      return binder_.AddItem(project, part->type, part);
    });
  }

  void Deduplicate(const std::vector<NamedColumn>& columns) {
    Node distinct{.kind = Node::Kind::kAggregate, .inputs = {node_}};
    for (const NamedColumn& column : columns) {
      input_names_[column.expr->index] = column.name;
      AddKey(distinct, column.expr, "DISTINCT");
    }
    node_ = Share(std::move(distinct));
  }

  int64_t Count(const sql::Expr& expr, const char* clause) const {
    const int64_t count = BindConstant(binder_, expr, Type::Of(TypeKind::kInt), clause).integer();
    if (count < 0)
      throw Error(errc::kInvalidQuery, Format("{} cannot be negative", clause)).At(expr.span);
    return count;
  }

  void Limit() {
    if (!query_.limit && !query_.offset) return;
    node_ = Share(Node{.kind = Node::Kind::kLimit, .inputs = {node_}});
    if (query_.limit) node_->limit = Count(*query_.limit, "LIMIT");
    if (query_.offset) node_->offset = Count(*query_.offset, "OFFSET");
  }

  Binder& binder_;
  const sql::Select& select_;
  const sql::Query& query_;
  NodePtr node_;
  const Columns columns_;
  Correlation* outer_;
  Columns aliases_;
  std::vector<NamedColumn> items_;
  std::vector<Span> spans_;
  Exprs keys_;
  ExprPtr having_;
  std::vector<SortKey> order_;
  // The columns that grouping takes in, and those of them that it keeps.
  std::unordered_map<ColumnId, std::string> input_names_;
  std::unordered_set<ColumnId> key_columns_;
};

}  // namespace

Rows BindSelect(Binder& binder, const sql::Select& select, const sql::Query& query, Rows input,
                Correlation* outer) {
  return SelectBinder(binder, select, query, std::move(input), outer).Bind();
}

}  // namespace sandur::analyzer
