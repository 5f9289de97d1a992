#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "analyzer/assignment.h"
#include "analyzer/operators.h"
#include "analyzer/pushdown.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// What SET does to a column or field: it gets a value, or some of its fields do.
struct Change {
  ExprPtr value;
  std::map<size_t, Change> fields;
};

ExprPtr NewValue(const ExprPtr& old_value, const Change& change) {
  if (change.value) return change.value;
  Exprs fields;
  for (size_t i = 0; i < old_value->type.children.size(); ++i) {
    const auto changed = change.fields.find(i);
    const ExprPtr field = FieldAt(old_value, i);
    fields.push_back(changed == change.fields.end() ? field : NewValue(field, changed->second));
  }
  return Relabel(MakeStruct(NamesOf(old_value->type.children), std::move(fields)), old_value->type);
}

class ChangeBinder {
 public:
  ChangeBinder(const Environment& environment, const RowChange& change)
      : binder_(environment),
        change_(change),
        fields_(change.target.source->schema().fields),
        visible_(fields_.size() - change.target.source->hidden_columns()),
        target_(binder_.Scan(change.target)),
        columns_(target_.columns) {}

  RowChangeQuery Bind() {
    NodePtr node = target_.node;
    if (change_.condition != nullptr) {
      const ExprPtr condition = BindCondition(binder_, *change_.condition, {"WHERE", &columns_});
      has_subquery_ = Contains(*condition, Op::kSubquery);
      node = Share(Node{.kind = Node::Kind::kFilter, .inputs = {node}, .condition = condition});
    }
    if (change_.assignments != nullptr) {
      for (const sql::Assignment& assignment : *change_.assignments) {
        Located(assignment.column.span, [&] { Add(assignment); });
      }
    }
    std::vector<NamedColumn> columns = target_.columns;
    for (const auto& [index, change] : changes_.fields) {
      if (!regenerated_.contains(index))
        columns[index].expr = NewValue(columns[index].expr, change);
    }
    Rows rows = binder_.Project(node, std::move(columns));
    Regenerate(rows.columns);
    return Output(rows);
  }

 private:
  void Add(const sql::Assignment& assignment) {
    const std::vector<std::string>& parts = assignment.column.parts;
    const Scope scope{"SET", &columns_};
    const auto match = scope.Find(parts);
    if (!match) throw scope.Unresolved(parts);
    const size_t column = match->column - columns_.all().data();
    const Field* field = &fields_[column];
    if (column >= visible_ || field->identity) {
      throw Error(errc::kInvalidQuery,
                  Format("`{}` is filled by the table and cannot be set", field->name));
    }
    std::string path = field->name;
    Change* change = &changes_.fields[column];
    for (size_t i = match->parts; i < parts.size() && !change->value; ++i) {
      if (field->type.kind != TypeKind::kStruct) {
        throw Error(errc::kDatatypeMismatch,
                    Format("`{}` is not a struct, so it must be set as a whole", path));
      }
      const auto index = static_cast<size_t>(FieldOf(NullLiteral(field->type), parts[i])->index);
      field = &field->type.children[index];
      change = &change->fields[index];
      path += "." + field->name;
    }
    if (change->value || !change->fields.empty()) {
      throw Error(errc::kInvalidQuery, Format("`{}` is set more than once", path));
    }
    const sql::Expr& expr = *assignment.value;
    if (std::holds_alternative<sql::Default>(expr.node) && !scope.Find({"default"})) {
      if (field->generated_sql) regenerated_.insert(column);
      change->value = DefaultOf(binder_, *field);
      return;
    }
    const ExprPtr value = Fold(BindExpr(binder_, expr, scope), binder_.zone());
    has_subquery_ |= Contains(*value, Op::kSubquery);
    change->value = Located(expr.span, [&] {
      return Fold(
          Assign(value, *field, path, {.policy = change_.policy, .literal = IsLiteral(value)}),
          binder_.zone());
    });
  }

  // Recomputes the generated columns that read a changed one.
  void Regenerate(std::vector<NamedColumn>& columns) {
    if (changes_.fields.empty()) return;
    const Columns row(columns);
    std::set<ColumnId> changed;
    for (const auto& [index, change] : changes_.fields) changed.insert(columns[index].expr->index);
    for (size_t i = 0; i < visible_; ++i) {
      bool stale = regenerated_.contains(i);
      if (!fields_[i].generated_sql || (changes_.fields.contains(i) && !stale)) continue;
      const ExprPtr value = GeneratedValue(binder_, fields_[i], row);
      Walk(*value, [&](const Expr& part) {
        stale |= part.op == Op::kColumn && changed.contains(part.index);
      });
      if (stale) columns[i].expr = changes_.fields[i].value = value;
    }
  }

  RowChangeQuery Output(const Rows& rows) {
    RowChangeQuery result;
    for (const auto& [index, change] : changes_.fields) result.changed_columns.push_back(index);
    result.output_columns = result.changed_columns;
    if (change_.needs_whole_row && change_.needs_whole_row(result.changed_columns)) {
      result.output_columns.resize(visible_);
      std::iota(result.output_columns.begin(), result.output_columns.end(), 0);
    }
    const size_t position = fields_.size() - 1;
    const size_t file = position - 1;
    std::vector<size_t> wanted = result.output_columns;
    wanted.push_back(position);
    NodePtr node = rows.node;
    if (has_subquery_) {
      wanted.push_back(file);
      node = Share(Node{.kind = Node::Kind::kSort,
                        .inputs = {node},
                        .order = {{rows.columns[file].expr}, {rows.columns[position].expr}}});
    }
    std::vector<NamedColumn> columns;
    columns.reserve(wanted.size());
    for (const size_t index : wanted) columns.push_back(rows.columns[index]);
    result.query = Finish(binder_.Project(node, std::move(columns)), binder_.zone());
    for (size_t i = 0; i < wanted.size(); ++i) result.query.output[i] = fields_[wanted[i]];
    return result;
  }

  Binder binder_;
  const RowChange& change_;
  const std::vector<Field>& fields_;
  const size_t visible_;
  const Rows target_;
  const Columns columns_;
  Change changes_;
  // Generated columns that are set to DEFAULT.
  std::set<size_t> regenerated_;
  bool has_subquery_ = false;
};

}  // namespace

RowChangeQuery AnalyzeRowChange(const Environment& environment, const RowChange& change) {
  return ChangeBinder(environment, change).Bind();
}

}  // namespace sandur::analyzer
