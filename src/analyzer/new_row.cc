#include "analyzer/new_row.h"

#include <algorithm>
#include <ranges>
#include <set>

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
  bool regenerates = false;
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

class SetList {
 public:
  SetList(Binder& binder, const ChangeTarget& target, const Scope& scope, AssignmentPolicy policy)
      : binder_(binder),
        target_(target),
        columns_(target.rows.columns),
        scope_(scope),
        policy_(policy) {}

  void Add(const sql::Assignment& assignment) {
    const std::vector<std::string>& parts = assignment.column.parts;
    const auto match = columns_.Find(parts);
    if (!match) throw Scope{"SET", &columns_}.Unresolved(parts);
    const size_t column = match->column - columns_.all().data();
    if (column >= target_.fields.size() || target_.fields[column].identity) {
      throw Error(errc::kInvalidQuery,
                  Format("`{}` is filled by the table and cannot be set", match->column->name));
    }
    const Field* field = &target_.fields[column];
    std::string path = field->name;
    Change* change = &changes_[column];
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
    const bool wants_default =
        std::holds_alternative<sql::Default>(expr.node) && !scope_.Find({"default"});
    change->regenerates = wants_default && field->generated_sql;
    change->value = wants_default ? DefaultOf(binder_, *field)
                                  : BindAssigned(binder_, expr, scope_, *field, path, policy_);
  }

  NewValues Values() const {
    NewValues values;
    for (const auto& [column, change] : changes_) {
      values[column] =
          change.regenerates ? nullptr : NewValue(target_.rows.columns[column].expr, change);
    }
    return values;
  }

 private:
  Binder& binder_;
  const ChangeTarget& target_;
  const Columns columns_;
  const Scope& scope_;
  AssignmentPolicy policy_;
  std::map<size_t, Change> changes_;
};

// What `value_for` gives for the clause that applies. NULL where none does.
ExprPtr ByClause(const ExprPtr& clause, const std::map<int, NewValues>& clauses,
                 const std::function<ExprPtr(const NewValues&)>& value_for) {
  if (IsLiteral(clause)) return value_for(clauses.begin()->second);
  Exprs conditions;
  Exprs results;
  for (const auto& [number, values] : clauses) {
    conditions.push_back(IsClause(clause, number));
    results.push_back(value_for(values));
  }
  return Case(conditions, std::move(results));
}

// Whether the clause leaves the generated column `column`, which is `generated` of `row`, stale.
bool Outdates(const NewValues& clause, size_t column, const Expr& generated, const Columns& row) {
  if (const auto own = clause.find(column); own != clause.end()) return own->second == nullptr;
  bool stale = false;
  Walk(generated, [&](const Expr& part) {
    stale |= part.op == Op::kColumn && std::ranges::any_of(clause, [&](const auto& entry) {
               return row.all()[entry.first].expr->index == part.index;
             });
  });
  return stale;
}

}  // namespace

ChangeTarget::ChangeTarget(Binder& binder, const Relation& relation)
    : fields(relation.source->schema().fields),
      rows(binder.Scan(relation)),
      position(rows.columns.back().expr),
      file_number(binder.AddItem(*rows.node, Type::Of(TypeKind::kInt))) {
  rows.node->source_columns.push_back(fields.size());
  fields.resize(fields.size() - relation.source->hidden_columns());
}

NewValues BindAssignments(Binder& binder, const ChangeTarget& target,
                          const std::vector<sql::Assignment>& assignments, const Scope& scope,
                          AssignmentPolicy policy) {
  SetList list(binder, target, scope, policy);
  for (const sql::Assignment& assignment : assignments)
    Located(assignment.column.span, [&] { list.Add(assignment); });
  return list.Values();
}

ExprPtr KindLiteral(EditKind kind) { return IntLiteral(static_cast<int>(kind)); }

ExprPtr IsClause(const ExprPtr& clause, int number) {
  return Comparison(Op::kEqual, clause, IntLiteral(number));
}

NewRow ComputeRow(Binder& binder, NodePtr input, const std::vector<Field>& fields,
                  const Exprs& unset, const std::map<int, NewValues>& clauses,
                  const Exprs& carried) {
  std::set<size_t> changed;
  for (const auto& [column, value] : clauses | std::views::values | std::views::join)
    changed.insert(column);

  // Projected first, so that a generated column sees the very values that are stored.
  Node project{.kind = Node::Kind::kProject, .inputs = {std::move(input)}};
  Columns row;
  NewRow result;
  for (size_t i = 0; i < fields.size(); ++i) {
    const auto given = [&](const NewValues& values) {
      const auto found = values.find(i);
      return found != values.end() && found->second ? found->second : unset[i];
    };
    const ExprPtr value = changed.contains(i) ? ByClause(carried[0], clauses, given) : unset[i];
    result.values.push_back(binder.AddItem(project, value->type, value));
    row.Add({fields[i].name, result.values.back()});
  }
  for (const ExprPtr& expr : carried)
    result.carried.push_back(IsLiteral(expr) ? expr : binder.AddItem(project, expr->type, expr));
  result.node = Share(std::move(project));

  for (size_t i = 0; i < fields.size() && !clauses.empty(); ++i) {
    if (!fields[i].generated_sql) continue;
    const ExprPtr generated = GeneratedValue(binder, fields[i], row);
    bool any_stale = false;
    const ExprPtr value = ByClause(result.carried[0], clauses, [&](const NewValues& values) {
      const bool stale = Outdates(values, i, *generated, row);
      any_stale |= stale;
      return stale ? generated : result.values[i];
    });
    if (!any_stale) continue;
    result.values[i] = value;
    changed.insert(i);
  }
  result.changed.assign(changed.begin(), changed.end());
  return result;
}

RowChangeQuery BindEdits(Binder& binder, const ChangeTarget& target, NodePtr input,
                         const ExprPtr& clause, const std::map<int, NewValues>& updates,
                         const ExprPtr& kind, bool row_by_row) {
  Exprs old_values;
  for (const NamedColumn& column : target.rows.columns) old_values.push_back(column.expr);
  const NewRow row = ComputeRow(binder, std::move(input), target.fields, old_values, updates,
                                {clause, target.position, kind, target.file_number});
  std::vector<NamedColumn> columns = {{"position", row.carried[1]}, {"kind", row.carried[2]}};
  for (const size_t column : row.changed)
    columns.push_back({target.fields[column].name, row.values[column]});
  NodePtr node = row.node;
  if (!row_by_row) {
    columns.push_back({"file", row.carried[3]});
    node = Share(Node{.kind = Node::Kind::kSort,
                      .inputs = {node},
                      .order = {{row.carried[3]}, {row.carried[1]}}});
  }
  RowChangeQuery result{Finish(binder.Project(node, std::move(columns)), binder.zone()),
                        row.changed};
  for (size_t i = 0; i < row.changed.size(); ++i)
    result.query.output[RowChangeQuery::kFirstValueColumn + i] = target.fields[row.changed[i]];
  return result;
}

}  // namespace sandur::analyzer
