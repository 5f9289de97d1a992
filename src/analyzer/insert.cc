#include <algorithm>
#include <unordered_map>

#include "analyzer/assignment.h"
#include "analyzer/pushdown.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {
namespace {

// The rows of a source that is nothing but VALUES.
const sql::Values* BareValues(const sql::Query& query) {
  if (!query.with.empty() || !query.order_by.empty() || query.limit || query.offset) return nullptr;
  if (const auto* inner = std::get_if<sql::QueryPtr>(&query.body)) return BareValues(**inner);
  return std::get_if<sql::Values>(&query.body);
}

class InsertBinder {
 public:
  InsertBinder(const Environment& environment, const InsertTarget& target)
      : binder_(environment),
        target_(target),
        fields_(target.fields),
        values_(fields_.size()),
        taken_(fields_.size()) {
    for (size_t i = 0; i < fields_.size(); ++i) by_name_[FoldCase(fields_[i].name)] = i;
    if (target.constants == nullptr) return;
    for (const auto& [column, value] : *target.constants) {
      const size_t index = Take(Join(column.parts, "."), column.span);
      values_[index] = PartitionConstant(binder_, *value, fields_[index]);
    }
  }

  Query FromQuery(const sql::Query& source) {
    const sql::Values* values = target_.by_name ? nullptr : BareValues(source);
    return values != nullptr ? FromValues(*values) : FromRows(BindQuery(binder_, source, nullptr));
  }

  Query FromSource(const Relation& source) { return FromRows(binder_.ScanVisible(source)); }

 private:
  size_t Take(const std::string& name, std::optional<Span> span) {
    const auto found = by_name_.find(FoldCase(name));
    if (found != by_name_.end() && !taken_[found->second]) {
      taken_[found->second] = true;
      return found->second;
    }
    const Error error = found == by_name_.end()
                            ? Error(errc::kUnresolvedColumn,
                                    Format("{} has no column named `{}`", target_.table, name))
                                  .Suggest(ClosestNames(name, NamesOf(fields_)))
                            : Error(errc::kColumnAlreadyExists,
                                    Format("column `{}` is given more than once", name));
    throw span ? error.At(*span) : error;
  }

  // The fields that the source's columns fill, in order.
  std::vector<size_t> Positions() {
    std::vector<size_t> positions;
    if (target_.columns != nullptr && !target_.columns->empty()) {
      for (const sql::Name& name : *target_.columns)
        positions.push_back(Take(Join(name.parts, "."), name.span));
      return positions;
    }
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (!taken_[i]) positions.push_back(i);
    }
    return positions;
  }

  void CheckCount(const std::vector<size_t>& positions, size_t given) const {
    if (given == positions.size()) return;
    std::vector<std::string> names;
    names.reserve(positions.size());
    for (const size_t index : positions) names.push_back(QuoteName(fields_[index].name));
    throw Error(errc::kInsertColumnArityMismatch,
                Format("cannot write to {}: {} values are given for the {} columns {}",
                       target_.table, given, names.size(), Join(names, ", ")))
        .Hint("Give a value for each, or list the columns after the table's name.");
  }

  ExprPtr Cell(const sql::Expr& expr, const Field& field) {
    return Located(expr.span, [&] {
      if (std::holds_alternative<sql::Default>(expr.node)) return DefaultOf(binder_, field);
      const ExprPtr value =
          BindExpr(binder_, expr, {.clause = "VALUES", .allows_subqueries = false});
      const ExprPtr folded = FoldOrThrow(value, binder_.zone());
      return FoldOrThrow(Assign(folded, field, field.name,
                                {.policy = target_.policy, .literal = IsLiteral(folded)}),
                         binder_.zone());
    });
  }

  Exprs Cells(const sql::ValuesRow& row, const std::vector<size_t>& positions) {
    CheckCount(positions, row.values.size());
    Exprs cells;
    for (size_t i = 0; i < positions.size(); ++i)
      cells.push_back(Cell(*row.values[i], fields_[positions[i]]));
    for (size_t i = 0; i < positions.size(); ++i) {
      const Field& field = fields_[positions[i]];
      if (!field.generated_sql || !std::holds_alternative<sql::Default>(row.values[i]->node))
        continue;
      Exprs values = values_;
      for (size_t j = 0; j < positions.size(); ++j) values[positions[j]] = cells[j];
      cells[i] = GeneratedValue(binder_, field, Columns(WholeRow(values)));
    }
    return cells;
  }

  // Each value is assigned by itself, so the rows need no common type.
  Query FromValues(const sql::Values& values) {
    const std::vector<size_t> positions = Positions();
    std::vector<Exprs> cells;
    cells.reserve(values.rows.size());
    for (const sql::ValuesRow& row : values.rows)
      cells.push_back(Located(row.span, [&] { return Cells(row, positions); }));
    std::vector<Field> fields;
    fields.reserve(positions.size());
    for (const size_t index : positions) fields.push_back({"", QueryType(fields_[index].type)});
    const Rows rows = binder_.Values(std::move(cells), fields);
    for (size_t i = 0; i < positions.size(); ++i) values_[positions[i]] = rows.columns[i].expr;
    return Complete(rows.node);
  }

  Query FromRows(const Rows& rows) {
    std::vector<size_t> positions;
    if (target_.by_name) {
      for (const NamedColumn& column : rows.columns) positions.push_back(Take(column.name, {}));
    } else {
      positions = Positions();
    }
    CheckCount(positions, rows.columns.size());
    for (size_t i = 0; i < positions.size(); ++i) {
      const Field& field = fields_[positions[i]];
      values_[positions[i]] = Assign(rows.columns[i].expr, field, field.name,
                                     {target_.policy, target_.by_name, rows.columns[i].literal});
    }
    return Complete(rows.node);
  }

  std::vector<NamedColumn> WholeRow(const Exprs& values) {
    std::vector<NamedColumn> columns;
    columns.reserve(fields_.size());
    for (size_t i = 0; i < fields_.size(); ++i) {
      columns.push_back({fields_[i].name, values[i] ? values[i] : DefaultOf(binder_, fields_[i])});
    }
    return columns;
  }

  Query Complete(const NodePtr& input) {
    Rows rows = binder_.Project(input, WholeRow(values_));
    const Columns row(rows.columns);
    bool generates = false;
    for (size_t i = 0; i < fields_.size(); ++i) {
      if (values_[i] || !fields_[i].generated_sql) continue;
      rows.columns[i].expr = GeneratedValue(binder_, fields_[i], row);
      generates = true;
    }
    Query query =
        Finish(generates ? binder_.Project(rows.node, rows.columns) : rows, binder_.zone());
    query.output = fields_;
    return query;
  }

  Binder binder_;
  const InsertTarget& target_;
  const std::vector<Field>& fields_;
  std::unordered_map<std::string, size_t> by_name_;
  // For each field; null where nothing is given.
  Exprs values_;
  std::vector<bool> taken_;
};

}  // namespace

Query AnalyzeInsert(const Environment& environment, const sql::Query& source,
                    const InsertTarget& target) {
  return InsertBinder(environment, target).FromQuery(source);
}

Query AnalyzeInsert(const Environment& environment, const Relation& source,
                    const InsertTarget& target) {
  return InsertBinder(environment, target).FromSource(source);
}

Query AnalyzeInsert(const Environment& environment, const RowSourcePtr& source,
                    const InsertTarget& target) {
  return AnalyzeInsert(environment, Relation{source}, target);
}

}  // namespace sandur::analyzer
