#include <algorithm>
#include <cmath>
#include <unordered_set>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/functions.h"
#include "analyzer/grouping.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// The columns of `*` that none of `exprs` reads.
std::vector<NamedColumn> ColumnsBesides(std::vector<NamedColumn> columns, const Exprs& exprs) {
  std::unordered_set<ColumnId> read;
  for (const ExprPtr& expr : exprs) {
    Walk(*expr, [&](const Expr& part) {
      if (part.op == Op::kColumn) read.insert(part.index);
    });
  }
  std::erase_if(columns, [&](const NamedColumn& column) {
    return column.visibility != NamedColumn::Visibility::kVisible ||
           read.contains(column.expr->index);
  });
  return columns;
}

Exprs ExprsOf(const std::vector<NamedColumn>& columns) {
  Exprs exprs;
  for (const NamedColumn& column : columns) exprs.push_back(column.expr);
  return exprs;
}

ExprPtr ConstantAs(Binder& binder, const sql::Expr& expr, const Type& type) {
  return Located(expr.span, [&] {
    const ExprPtr value = BindExpr(binder, expr, {.clause = "PIVOT", .allows_subqueries = false});
    ExprPtr cast = FoldOrThrow(Cast(value, type), binder.zone());
    if (!IsLiteral(cast)) throw Error(errc::kInvalidQuery, "the values of PIVOT must be literals");
    // Spark finds no rows for it with some aggregates, and finds them with others.
    if (type.IsFloating() && !cast->literal.null() && std::isnan(cast->literal.real()))
      throw Unsupported("NaN as a value of PIVOT");
    return cast;
  });
}

std::string NameOf(Binder& binder, const sql::NamedExpr& value) {
  if (value.alias) return value.alias->text;
  const ExprPtr text = ConstantAs(binder, *value.value, Type::Of(TypeKind::kString));
  return text->literal.null() ? "null" : text->literal.text();
}

ExprPtr Matches(Binder& binder, const Exprs& columns, const sql::ExprPtr& value) {
  const auto* row = columns.size() > 1 ? std::get_if<sql::Row>(&value->node) : nullptr;
  if (columns.size() != (row == nullptr ? 1 : row->fields.size())) {
    throw Error(errc::kNumColumnsMismatch,
                Format("each value of this PIVOT needs {} parts", columns.size()))
        .At(value->span);
  }
  Exprs tests;
  for (size_t i = 0; i < columns.size(); ++i) {
    const sql::Expr& part = row == nullptr ? *value : *row->fields[i].value;
    tests.push_back(
        Comparison(Op::kNullSafeEqual, columns[i], ConstantAs(binder, part, columns[i]->type)));
  }
  return Logical(Op::kAnd, std::move(tests));
}

ExprPtr BindAggregate(Binder& binder, const sql::Expr& expr, Scope scope) {
  scope.allows_aggregates = true;
  ExprPtr bound = Fold(BindExpr(binder, expr, scope), binder.zone());
  bool reads_a_row = false;
  Rewrite(bound, [&](const ExprPtr& part) {
    reads_a_row |= part->op == Op::kColumn;
    return part->op == Op::kAggregate ? part : nullptr;
  });
  if (!reads_a_row && Contains(*bound, Op::kAggregate)) return bound;
  throw Error(errc::kMissingAggregation, "PIVOT needs an aggregate here").At(expr.span);
}

// From the one group of `cells` that matches, or else NULL.
ExprPtr Picked(Grouping& cells, const ExprPtr& matches, const ExprPtr& expr) {
  return SqlCall("any_value($0)", {Case({matches}, {cells.OverGroups(expr)})}, expr->type,
                 Op::kAggregate);
}

// Where no row matches, what the aggregates give for no rows. `first` and `last` skip NULLs.
ExprPtr PickedOrEmpty(Grouping& cells, const ExprPtr& matches, const ExprPtr& expr) {
  return Rewrite(expr, [&](const ExprPtr& part) -> ExprPtr {
    if (part->op != Op::kAggregate) return nullptr;
    Expr call = *part;
    if (call.sql == "first($0)" || call.sql == "last($0)")
      call.sql += " FILTER (WHERE $0 IS NOT NULL)";
    ExprPtr picked = Picked(cells, matches, Share(std::move(call)));
    if (!part->sql.starts_with("count(")) return picked;
    return Coalesce({picked, Literal({int64_t{0}}, part->type)});
  });
}

}  // namespace

// Groups twice: by the other columns with the pivot's, then by the others alone.
Rows BindPivot(Binder& binder, const sql::Pivot& pivot, Correlation* outer) {
  const Rows input = BindFrom(binder, *pivot.input, outer);
  const Columns names(input.columns);
  const Scope scope{.clause = "PIVOT", .columns = &names, .allows_subqueries = false};
  Exprs columns;
  for (const sql::ExprPtr& column : pivot.columns)
    columns.push_back(BindExpr(binder, *column, scope));
  Exprs aggregates;
  for (const sql::NamedExpr& aggregate : pivot.aggregates)
    aggregates.push_back(BindAggregate(binder, *aggregate.value, scope));
  // Spark has two ways to pivot. With these types it takes the one in which even a count is NULL.
  const bool absent_is_null = std::ranges::all_of(aggregates, [](const ExprPtr& aggregate) {
    return aggregate->type.IsNumeric() || aggregate->type.kind == TypeKind::kBoolean;
  });

  std::vector<NamedColumn> output =
      ColumnsBesides(ColumnsBesides(input.columns, columns), aggregates);
  Exprs keys = ExprsOf(output);
  keys.append_range(columns);
  Grouping cells(binder, input, keys, {}, "PIVOT");
  for (ExprPtr& column : columns) column = cells.OverGroups(column);
  Grouping rows(binder, {cells.node(), output}, ExprsOf(output), {}, "PIVOT");
  for (const sql::NamedExpr& value : pivot.values) {
    const ExprPtr matches = Matches(binder, columns, value.value);
    for (size_t i = 0; i < aggregates.size(); ++i) {
      const sql::NamedExpr& written = pivot.aggregates[i];
      binder.effort.CountCopies(int64_t{matches->size} * aggregates[i]->size);
      std::string name = NameOf(binder, value);
      if (aggregates.size() > 1)
        name += "_" + (written.alias ? written.alias->text : ColumnName(*written.value));
      const ExprPtr cell = (absent_is_null ? Picked : PickedOrEmpty)(cells, matches, aggregates[i]);
      output.push_back({std::move(name), rows.OverGroups(cell)});
    }
  }
  return binder.Project(rows.node(), std::move(output));
}

// Explodes an array that has a struct of name and values for each group of columns.
Rows BindUnpivot(Binder& binder, const sql::Unpivot& unpivot, Correlation* outer) {
  const Rows input = BindFrom(binder, *unpivot.input, outer);
  const Columns names(input.columns);
  std::vector<std::string> added = {unpivot.name.text};
  for (const sql::Identifier& value : unpivot.values) added.push_back(value.text);
  std::vector<Exprs> fields(added.size());
  Exprs read;
  for (const auto& [columns, alias] : unpivot.groups) {
    if (columns.size() != unpivot.values.size()) {
      throw Error(errc::kNumColumnsMismatch,
                  Format("each item of this UNPIVOT needs {} columns", unpivot.values.size()))
          .At(columns[0]->span);
    }
    std::vector<std::string> written;
    for (size_t i = 0; i < columns.size(); ++i) {
      read.push_back(BindExpr(binder, *columns[i], {"UNPIVOT", &names}));
      fields[i + 1].push_back(read.back());
      written.push_back(ColumnName(*columns[i]));
    }
    fields[0].push_back(StringLiteral(alias ? alias->text : Join(written, "_")));
  }
  for (Exprs& values : fields) values = Unify(std::move(values), "the columns of UNPIVOT");
  Exprs structs;
  for (size_t group = 0; group < unpivot.groups.size(); ++group) {
    Exprs values;
    for (const Exprs& field : fields) values.push_back(field[group]);
    structs.push_back(MakeStruct(added, std::move(values)));
  }
  const ExprPtr array = BindFunction({"array", structs, binder.environment(), binder.zone()});

  Node node{.kind = Node::Kind::kUnnest, .inputs = {input.node}, .key_count = 1};
  const ExprPtr element = binder.AddItem(node, array->type.children[0].type, array);
  std::vector<NamedColumn> output = ColumnsBesides(input.columns, read);
  Exprs present;
  for (size_t i = 0; i < added.size(); ++i) {
    const ExprPtr field = FieldAt(element, i);
    output.push_back({added[i], binder.AddItem(node, field->type, field)});
    if (i > 0) present.push_back(Not(IsNullTest(output.back().expr)));
  }
  NodePtr rows = Share(std::move(node));
  if (!unpivot.includes_nulls) rows = Filtered(rows, Logical(Op::kOr, std::move(present)));
  return binder.Project(rows, std::move(output));
}

}  // namespace sandur::analyzer
