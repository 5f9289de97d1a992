#include <algorithm>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

Error ColumnCountsDiffer(const char* what, size_t first, size_t other, Span span) {
  return Error(errc::kNumColumnsMismatch,
               Format("this {0} has {1} columns, but the first {0} has {2}", what, other, first))
      .At(span);
}

Rows BindValues(Binder& binder, const sql::Values& values) {
  const Scope scope{.clause = "VALUES", .allows_subqueries = false};
  const size_t width = values.rows[0].values.size();
  std::vector<Exprs> columns(width);
  for (const sql::ValuesRow& row : values.rows) {
    if (row.values.size() != width)
      throw ColumnCountsDiffer("row", width, row.values.size(), row.span);
    for (size_t i = 0; i < width; ++i)
      columns[i].push_back(BindExpr(binder, *row.values[i], scope));
  }
  std::vector<Exprs> rows(values.rows.size());
  std::vector<Field> fields;
  for (size_t i = 0; i < width; ++i) {
    const Type type = CommonType(columns[i], Format("the values of column {}", i + 1));
    fields.push_back({Format("col{}", i + 1), type});
    for (size_t row = 0; row < rows.size(); ++row) {
      rows[row].push_back(Located(values.rows[row].values[i]->span, [&] {
        const Type& given = columns[i][row]->type;
        // Unlike elsewhere, Spark does not convert strings here.
        if (given.kind == TypeKind::kString && type.kind != TypeKind::kString) {
          throw Mismatch(Format("column {} mixes string and {}", i + 1, TypeName(type)));
        }
        return FoldOrThrow(Cast(columns[i][row], type), binder.zone());
      }));
    }
  }
  return binder.Values(std::move(rows), fields);
}

SetKind KindOf(sql::SetOp op) {
  if (op == sql::SetOp::kUnion) return SetKind::kUnion;
  return op == sql::SetOp::kIntersect ? SetKind::kIntersect : SetKind::kExcept;
}

Rows BindSetOperation(Binder& binder, const sql::SetOperation& operation, Correlation* outer) {
  std::vector<Rows> inputs;
  for (const sql::QueryPtr& query : operation.inputs) {
    inputs.push_back(BindQuery(binder, *query, outer));
    const size_t width = inputs.back().columns.size();
    if (width != inputs[0].columns.size()) {
      throw ColumnCountsDiffer("query", inputs[0].columns.size(), width, query->span);
    }
  }
  Node node{
      .kind = Node::Kind::kSet, .set = KindOf(operation.op), .keeps_duplicates = operation.all};
  std::vector<NamedColumn> columns;
  for (size_t i = 0; i < inputs[0].columns.size(); ++i) {
    Exprs exprs;
    bool literal = true;
    for (const Rows& input : inputs) {
      exprs.push_back(input.columns[i].expr);
      literal &= input.columns[i].literal;
    }
    exprs = Unify(std::move(exprs), Format("the values of column {}", i + 1));
    const Type& type = exprs[0]->type;
    if (!IsOrderable(type) && (node.set != SetKind::kUnion || !operation.all)) {
      throw Unsupported(Format("a set operation other than UNION ALL on {}", TypeName(type)));
    }
    for (size_t input = 0; input < inputs.size(); ++input)
      inputs[input].columns[i].expr = exprs[input];
    columns.push_back({.name = inputs[0].columns[i].name,
                       .expr = binder.AddItem(node, type),
                       .literal = literal});
  }
  for (Rows& input : inputs)
    node.inputs.push_back(binder.Project(input.node, std::move(input.columns)).node);
  return {Share(std::move(node)), std::move(columns)};
}

Rows BindBody(Binder& binder, const sql::Query& query, Correlation* outer) {
  if (const auto* select = std::get_if<sql::Select>(&query.body)) {
    Rows input =
        select->from ? BindFrom(binder, *select->from, outer) : binder.Values({Exprs{}}, {});
    return BindSelect(binder, *select, query, std::move(input), outer);
  }
  Rows input;
  if (const auto* values = std::get_if<sql::Values>(&query.body)) {
    input = BindValues(binder, *values);
  } else if (const auto* operation = std::get_if<sql::SetOperation>(&query.body)) {
    input = BindSetOperation(binder, *operation, outer);
  } else {
    input = BindQuery(binder, *std::get<sql::QueryPtr>(query.body), outer);
  }
  const sql::Select all{.items = {{std::make_shared<sql::Expr>(sql::Star{}, query.span)}}};
  return BindSelect(binder, all, query, std::move(input), outer);
}

}  // namespace

WithClause::WithClause(Binder& binder, std::span<const sql::CommonTable> with, Correlation* outer)
    : binder_(binder), visible_before_(binder.common_tables) {
  Binder::CommonTable* last = visible_before_;
  for (const sql::CommonTable& table : with) {
    const sql::Identifier& name = table.alias.name;
    if (std::ranges::any_of(tables_, [&](const Binder::CommonTable& earlier) {
          return EqualsIgnoreCase(earlier.definition->alias.name.text, name.text);
        })) {
      throw Error(errc::kInvalidQuery, Format("WITH defines `{}` twice", name.text)).At(name.span);
    }
    last = &tables_.emplace_back(&table, last, outer);
  }
  binder.common_tables = last;
}

Rows BindQuery(Binder& binder, const sql::Query& query, Correlation* outer) {
  if (++binder.depth > kMaxNestingDepth) {
    throw Error(errc::kLimitExceeded,
                Format("queries are nested more than {} deep", kMaxNestingDepth));
  }
  const WithClause with(binder, query.with, outer);
  Rows rows = Located(query.span, [&] { return BindBody(binder, query, outer); });
  --binder.depth;
  return rows;
}

}  // namespace sandur::analyzer
