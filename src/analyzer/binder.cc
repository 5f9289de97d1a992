#include "analyzer/binder.h"

#include "analyzer/types.h"

namespace sandur::analyzer {
namespace {

// Common tables that use each other twice over would otherwise make a plan of any size.
constexpr ColumnId kMaxColumns = 1'000'000;

ExprPtr WithCharLength(const ExprPtr& column, int length) {
  if (length == 0) return column;
  Expr copy = *column;
  copy.char_length = length;
  return Share(std::move(copy));
}

}  // namespace

Binder::Binder(const Environment& environment)
    : environment_(environment),
      zone_(environment.settings ? environment.settings->time_zone() : TimeZone()) {}

ExprPtr Binder::AddItem(Node& node, const Type& type, ExprPtr expr) {
  if (next_id_ == kMaxColumns) throw Error(errc::kLimitExceeded, "the query is too large");
  const ColumnId id = next_id_++;
  ExprPtr column = WithCharLength(ColumnRef(id, type), expr ? expr->char_length : 0);
  node.items.push_back({id, expr ? std::move(expr) : column});
  return column;
}

Rows Binder::Project(NodePtr input, std::vector<NamedColumn> columns) {
  Node node{.kind = Node::Kind::kProject, .inputs = {std::move(input)}};
  for (NamedColumn& column : columns) {
    column.literal |= IsLiteral(column.expr);
    column.expr = AddItem(node, column.expr->type, column.expr);
  }
  return {Share(std::move(node)), std::move(columns)};
}

Rows Binder::Scan(const Relation& relation) {
  Node node{.kind = Node::Kind::kScan, .source = relation.source};
  const std::vector<Field>& fields = relation.source->schema().fields;
  const size_t visible = fields.size() - relation.source->hidden_columns();
  std::vector<NamedColumn> columns;
  for (size_t i = 0; i < fields.size(); ++i) {
    const Type& type = fields[i].type;
    node.source_columns.push_back(i);
    columns.push_back({
        .name = fields[i].name,
        .expr = WithCharLength(AddItem(node, QueryType(type)),
                               type.declared == Declared::kChar ? type.length : 0),
        .qualifier = relation.qualifier,
        .visibility =
            i < visible ? NamedColumn::Visibility::kVisible : NamedColumn::Visibility::kHidden,
        .origin = &fields[i],
        .required = !fields[i].nullable,
    });
  }
  return {Share(std::move(node)), std::move(columns)};
}

Rows Binder::Values(std::vector<Exprs> rows, const std::vector<Field>& fields) {
  Node node{.kind = Node::Kind::kValues, .rows = std::move(rows)};
  std::vector<NamedColumn> columns;
  columns.reserve(fields.size());
  for (const Field& field : fields) {
    columns.push_back({.name = field.name, .expr = AddItem(node, field.type), .literal = true});
  }
  return {Share(std::move(node)), std::move(columns)};
}

}  // namespace sandur::analyzer
