#include "analyzer/binder.h"

#include <algorithm>
#include <utility>

#include "analyzer/types.h"
#include "core/text.h"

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

// A table may have gained, lost or changed columns since a view of it was defined.
std::vector<NamedColumn> AsDefined(const std::vector<NamedColumn>& columns,
                                   const std::vector<Field>& defined) {
  std::vector<NamedColumn> kept;
  std::vector<bool> taken(columns.size());
  for (const Field& field : defined) {
    const auto matches = [&](size_t i) {
      return i < columns.size() && !taken[i] && EqualsIgnoreCase(columns[i].name, field.name);
    };
    size_t at = matches(kept.size()) ? kept.size() : 0;
    while (at < columns.size() && !matches(at)) ++at;
    if (at == columns.size() || !SameType(columns[at].expr->type, field.type)) {
      throw Error(errc::kInvalidQuery,
                  Format("the column `{}` has gone or changed its type since the view or data "
                         "frame was made",
                         field.name))
          .Hint("Make it again.");
    }
    taken[at] = true;
    kept.push_back(columns[at]);
  }
  return kept;
}

}  // namespace

Binder::Binder(const Environment& environment)
    : environment_(&environment),
      zone_(environment.settings ? environment.settings->time_zone() : TimeZone()) {}

ExprPtr Binder::AddItem(Node& node, const Type& type, ExprPtr expr) {
  if (next_id_ == kMaxColumns) {
    throw Error(errc::kLimitExceeded, "the parts of the query have over 1,000,000 columns in all")
        .Hint("Select fewer columns, or write the rows to a table part of the way.");
  }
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

Rows Binder::Inline(const ViewQuery& view) {
  const Environment* const around = std::exchange(environment_, &view.environment);
  CommonTable* const visible_around = std::exchange(common_tables, nullptr);
  Rows rows;
  try {
    rows = BindQuery(*this, *view.query, nullptr);
  } catch (const Error& error) {
    // Without its span, which points into another statement's text.
    throw Error(error.code(), error.message()).Hint(error.hint());
  }
  environment_ = around;
  common_tables = visible_around;
  return {rows.node, AsDefined(rows.columns, view.columns)};
}

Rows Binder::ScanVisible(const Relation& relation) {
  Rows rows = Scan(relation);
  if (relation.source) rows.columns.resize(rows.columns.size() - relation.source->hidden_columns());
  return rows;
}

Rows Binder::Scan(const Relation& relation) {
  if (relation.view) {
    Rows rows = Inline(*relation.view);
    for (NamedColumn& column : rows.columns) {
      if (!relation.qualifier.empty()) column.qualifier = relation.qualifier;
    }
    return rows;
  }
  Node node{.kind = Node::Kind::kScan,
            .source = relation.source,
            .source_name = QuotePath(relation.qualifier)};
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
