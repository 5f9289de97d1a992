#include <algorithm>
#include <utility>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/types.h"
#include "analyzer/zeros.h"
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
      columns[i].push_back(Fold(BindExpr(binder, *row.values[i], scope), binder.zone()));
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

// Structs of the same shape line up by position, under the first query's names.
ExprPtr WithFieldNames(const ExprPtr& expr, Type first) {
  if (!SameStorage(expr->type, first) || CommonType(expr->type, first)) return expr;
  EditFields(first.children, [](Field& field) { field.nullable |= field.name != "key"; });
  return Relabel(expr, std::move(first));
}

// Widens `types` for one more input. False if that could change the values that came before.
bool Widen(std::vector<Type>& types, const Rows& input) {
  bool keeps_values = true;
  for (size_t i = 0; i < types.size(); ++i) {
    const Type wider = CommonType(types[i], input.columns[i].expr->type).value_or(types[i]);
    keeps_values &= types[i].kind == TypeKind::kNull || SameStorage(types[i], wider) ||
                    IsWidening(types[i], wider);
    types[i] = wider;
  }
  return keeps_values;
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
    input = BindSetOperation(binder, *operation, operation->inputs.size(), outer);
  } else {
    input = BindQuery(binder, *std::get<sql::QueryPtr>(query.body), outer);
  }
  const sql::Select all{.items = {{std::make_shared<sql::Expr>(sql::Star{}, query.span)}}};
  return BindSelect(binder, all, query, std::move(input), outer);
}

}  // namespace

Rows Combine(Binder& binder, const sql::SetOperation& operation, std::vector<Rows> inputs) {
  if (inputs.size() == 1) return std::move(inputs[0]);
  if (inputs.back().columns.size() != inputs[0].columns.size()) {
    throw ColumnCountsDiffer("query", inputs[0].columns.size(), inputs.back().columns.size(),
                             operation.inputs.back()->span);
  }
  Node node{
      .kind = Node::Kind::kSet, .set = KindOf(operation.op), .keeps_duplicates = operation.all};
  std::vector<NamedColumn> columns;
  for (size_t i = 0; i < inputs[0].columns.size(); ++i) {
    Exprs exprs;
    bool literal = true;
    for (const Rows& input : inputs) {
      exprs.push_back(WithFieldNames(input.columns[i].expr, inputs[0].columns[i].expr->type));
      literal &= input.columns[i].literal;
    }
    exprs = Unify(std::move(exprs), Format("the values of column {}", i + 1));
    const Type& type = exprs[0]->type;
    const bool compares = node.set != SetKind::kUnion || !operation.all;
    if (compares && !IsOrderable(type)) {
      throw Unsupported(Format("a set operation other than UNION ALL on {}", TypeName(type)));
    }
    for (size_t input = 0; input < inputs.size(); ++input)
      inputs[input].columns[i].expr = compares ? WithoutNegativeZeros(exprs[input]) : exprs[input];
    columns.push_back({.name = inputs[0].columns[i].name,
                       .expr = binder.AddItem(node, type),
                       .literal = literal});
  }
  for (Rows& input : inputs)
    node.inputs.push_back(binder.Project(input.node, std::move(input.columns)).node);
  return {Share(std::move(node)), std::move(columns)};
}

// Spark widens a pair at a time: in `a EXCEPT b EXCEPT c`, a and b are compared in their own type.
Rows BindSetOperation(Binder& binder, const sql::SetOperation& operation, size_t count,
                      Correlation* outer) {
  std::vector<Rows> inputs;
  std::vector<Type> types;
  for (const sql::QueryPtr& query : std::span(operation.inputs).first(count)) {
    Rows next = BindQuery(binder, *query, outer);
    if (inputs.empty()) types.resize(next.columns.size());
    if (next.columns.size() != types.size())
      throw ColumnCountsDiffer("query", types.size(), next.columns.size(), query->span);
    if (!Widen(types, next)) {
      Rows so_far = Combine(binder, operation, std::exchange(inputs, {}));
      inputs.push_back(std::move(so_far));
    }
    inputs.push_back(std::move(next));
  }
  return Combine(binder, operation, std::move(inputs));
}

WithClause::WithClause(Binder& binder, std::span<const sql::CommonTable> with, Correlation* outer)
    : binder_(binder), visible_before_(binder.common_tables) {
  Binder::CommonTable* last = visible_before_;
  std::unordered_set<std::string> names;
  for (const sql::CommonTable& table : with) {
    const sql::Identifier& name = table.alias.name;
    if (!names.insert(FoldCase(name.text)).second) {
      throw Error(errc::kInvalidQuery, Format("WITH defines `{}` twice", name.text)).At(name.span);
    }
    last = &tables_.emplace_back(&table, last, outer);
  }
  binder.common_tables = last;
}

Rows BindQuery(Binder& binder, const sql::Query& query, Correlation* outer) {
  const Effort::Level level(binder.effort, query);
  const WithClause with(binder, query.with, outer);
  Rows rows = Located(query.span, [&] { return BindBody(binder, query, outer); });
  if (level.outermost()) Measure(*rows.node);
  return rows;
}

}  // namespace sandur::analyzer
