#include "analyzer/merge.h"

#include <algorithm>
#include <set>

#include "analyzer/new_row.h"
#include "analyzer/operators.h"
#include "analyzer/pushdown.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "sql/statement.h"

namespace sandur::analyzer {
namespace {

using When = sql::MergeClause::When;
using Action = sql::MergeClause::Action;

constexpr int kNoClause = -1;

// The places in `rows` of the columns that `expr` reads.
std::vector<size_t> ColumnsRead(const Expr& expr, const Rows& rows) {
  std::set<ColumnId> ids;
  Walk(expr, [&](const Expr& part) {
    if (part.op == Op::kColumn) ids.insert(part.index);
  });
  std::vector<size_t> places;
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    if (ids.contains(rows.columns[i].expr->index)) places.push_back(i);
  }
  return places;
}

// One equality of the ON condition, between an expression of each side.
struct JoinKey {
  ExprPtr target;
  ExprPtr source;
  bool nulls_match = false;
};

ExprPtr AmongKeys(const JoinKey& key, const KeyValues& found) {
  Exprs operands = {key.target};
  for (const Value& value : found.values) operands.push_back(Literal({value}, key.source->type));
  ExprPtr among = BooleanLiteral(false);
  if (found.is_range) {
    among = Logical(Op::kAnd, {Comparison(Op::kLessOrEqual, operands[1], key.target),
                               Comparison(Op::kLessOrEqual, key.target, operands[2])});
  } else if (!found.values.empty()) {
    among = In(std::move(operands));
  }
  return key.nulls_match && found.has_null ? Logical(Op::kOr, {among, IsNullTest(key.target)})
                                           : among;
}

NodePtr Joined(JoinKind kind, NodePtr left, NodePtr right, ExprPtr condition) {
  return Share(Node{.kind = Node::Kind::kJoin,
                    .inputs = {std::move(left), std::move(right)},
                    .condition = std::move(condition),
                    .join = kind});
}

void Narrow(ScanRequest& request, const Predicate& filter) {
  request.filter = Predicate::And({std::move(request.filter), filter});
}

// Makes one query: finishing a plan changes its nodes, so no two may share them.
class MergeBinder {
 public:
  MergeBinder(const Environment& environment, const Merge& merge)
      : binder_(environment),
        with_(binder_, merge.statement.with),
        merge_(merge),
        target_(binder_, merge.target),
        source_(BindSource()),
        target_columns_(target_.rows.columns),
        source_columns_(source_.columns),
        all_columns_(target_.rows.columns) {
    for (const NamedColumn& column : source_.columns) all_columns_.Add(column);
    on_ = Condition(*merge.statement.on, {"ON", &all_columns_});
  }

  // What the source's keys say of the target rows that can match.
  Predicate KeyFilter() {
    std::vector<JoinKey> keys;
    FindKeys(on_, keys);
    if (keys.empty() || !merge_.summarise) return {.op = Predicate::Op::kTrue};
    std::vector<NamedColumn> columns;
    columns.reserve(keys.size());
    for (const JoinKey& key : keys) columns.push_back({"key", key.source});
    const std::vector<KeyValues> found =
        merge_.summarise(Finish(binder_.Project(source_.node, columns), binder_.zone()));
    std::vector<Predicate> parts;
    parts.reserve(keys.size());
    for (size_t i = 0; i < keys.size(); ++i) {
      parts.push_back(
          ToPredicate(*AmongKeys(keys[i], found[i]), *target_.rows.node, {}, binder_.zone()));
    }
    return Predicate::And(std::move(parts));
  }

  RowChangeQuery Edits(const Predicate& key_filter) {
    const bool on_match = Has(When::kMatched);
    const bool on_absence = Has(When::kNotMatchedBySource);
    const JoinKind kind = !on_absence ? JoinKind::kInner
                          : on_match  ? JoinKind::kLeft
                                      : JoinKind::kAnti;
    NodePtr node = Joined(kind, target_.rows.node, source_.node, on_);
    ExprPtr clause = Choose(on_match ? When::kMatched : When::kNotMatchedBySource);
    // A match that no clause takes is kept, so that a second match of its row is still seen.
    if (kind == JoinKind::kLeft) {
      clause = Case({IsNullTest(marker_)}, {Choose(When::kNotMatchedBySource), clause});
      node = Filtered(
          node, Logical(Op::kOr, {Not(IsNullTest(marker_)), Not(IsClause(clause, kNoClause))}));
    } else if (kind == JoinKind::kAnti && !IsLiteral(clause)) {
      node = Filtered(node, Not(IsClause(clause, kNoClause)));
    }

    std::map<int, NewValues> updates;
    Exprs conditions;
    Exprs kinds;
    for (const auto& [number, each] : Clauses(When::kMatched, When::kNotMatchedBySource)) {
      if (each->action == Action::kUpdate) updates[number] = Updated(*each);
      conditions.push_back(IsClause(clause, number));
      kinds.push_back(
          KindLiteral(updates.contains(number) ? EditKind::kUpdate : EditKind::kDelete));
    }
    kinds.push_back(KindLiteral(EditKind::kKeep));
    std::vector<size_t> keys = ColumnsRead(*on_, target_.rows);
    std::erase_if(keys, [&](size_t column) { return column >= target_.fields.size(); });

    RowChangeQuery edits = BindEdits(binder_, target_, node, clause, updates,
                                     IsLiteral(clause) ? kinds[0] : Case(conditions, kinds), false);
    if (!on_absence) Narrow(edits.query.scans[0].request, key_filter);
    const sql::MergeClause& first = merge_.statement.clauses.front();
    edits.key_columns = std::move(keys);
    edits.every_match_deletes = first.action == Action::kDelete && !first.condition;
    return edits;
  }

  // `read_filter` gets the filter of its scan of the target.
  Query Inserts(const Predicate& key_filter, Predicate& read_filter) {
    NodePtr node = Joined(JoinKind::kAnti, source_.node, target_.rows.node, on_);
    const ExprPtr clause = Choose(When::kNotMatched);
    if (!IsLiteral(clause)) node = Filtered(node, Not(IsClause(clause, kNoClause)));
    std::map<int, NewValues> inserts;
    for (const auto& [number, each] : Clauses(When::kNotMatched, When::kNotMatched))
      inserts[number] = Inserted(*each);
    Exprs nulls;
    for (const Field& field : target_.fields) nulls.push_back(NullLiteral(QueryType(field.type)));
    const NewRow row = ComputeRow(binder_, node, target_.fields, nulls, inserts, {clause});
    std::vector<NamedColumn> columns;
    columns.reserve(row.values.size());
    for (const ExprPtr& value : row.values) columns.push_back({"", value});

    Query query = Finish(binder_.Project(row.node, std::move(columns)), binder_.zone());
    query.output = target_.fields;
    ScanRequest& request = query.scans[target_.rows.node->scan].request;
    Narrow(request, key_filter);
    read_filter = request.filter;
    return query;
  }

  Query Matches(const Predicate& key_filter) {
    const NodePtr node = Joined(JoinKind::kSemi, source_.node, target_.rows.node, on_);
    Query query = Finish(binder_.Project(node, {{"number", number_}}), binder_.zone());
    Narrow(query.scans[target_.rows.node->scan].request, key_filter);
    return query;
  }

 private:
  Rows BindSource() {
    Rows rows = binder_.Scan({merge_.source_rows, merge_.statement.source_qualifier});
    const std::vector<bool>& literal = merge_.source.literal;
    for (size_t i = 0; i < literal.size(); ++i) rows.columns[i].literal = literal[i];
    rows.columns.push_back({"", BooleanLiteral(true)});
    rows = binder_.Project(rows.node, rows.columns);
    marker_ = rows.columns.back().expr;
    if (rows.columns.size() > literal.size() + 1) number_ = rows.columns[literal.size()].expr;
    rows.columns.resize(literal.size());
    return rows;
  }

  // Each side is read more than once, and must get the same answer every time.
  ExprPtr Condition(const sql::Expr& expr, const Scope& scope) {
    const int random_calls = binder_.random_calls;
    ExprPtr condition = BindCondition(binder_, expr, scope);
    if (binder_.random_calls > random_calls) {
      throw Error(errc::kInvalidQuery, "a condition of MERGE cannot use a random function")
          .At(expr.span)
          .Hint("Compute the value as a column of the source.");
    }
    return condition;
  }

  void FindKeys(const ExprPtr& condition, std::vector<JoinKey>& keys) const {
    if (condition->op == Op::kAnd) {
      for (const ExprPtr& part : condition->args) FindKeys(part, keys);
    }
    if ((condition->op != Op::kEqual && condition->op != Op::kNullSafeEqual) ||
        Contains(*condition, Op::kSubquery)) {
      return;
    }
    for (const size_t side : {0, 1}) {
      const JoinKey key{condition->args[side], condition->args[1 - side],
                        condition->op == Op::kNullSafeEqual};
      const Type& type = key.source->type;
      if (!type.IsNested() && type.kind != TypeKind::kNull && type.kind != TypeKind::kVariant &&
          ColumnsRead(*key.target, source_).empty() &&
          ColumnsRead(*key.source, target_.rows).empty() &&
          !ColumnsRead(*key.source, source_).empty()) {
        keys.push_back(key);
      }
    }
  }

  bool Has(When when) const { return !Clauses(when, when).empty(); }

  std::map<int, const sql::MergeClause*> Clauses(When one, When other) const {
    std::map<int, const sql::MergeClause*> found;
    const std::vector<sql::MergeClause>& clauses = merge_.statement.clauses;
    for (int i = 0; i < std::ssize(clauses); ++i) {
      if (clauses[i].when == one || clauses[i].when == other) found[i] = &clauses[i];
    }
    return found;
  }

  Scope ScopeOf(When when) const {
    if (when == When::kMatched) return {"WHEN MATCHED", &all_columns_};
    if (when == When::kNotMatched) return {"WHEN NOT MATCHED", &source_columns_};
    return {"WHEN NOT MATCHED BY SOURCE", &target_columns_};
  }

  // The number of the first such clause whose condition holds.
  ExprPtr Choose(When when) {
    Exprs conditions;
    Exprs numbers;
    for (const auto& [number, clause] : Clauses(when, when)) {
      if (clause->condition) conditions.push_back(Condition(*clause->condition, ScopeOf(when)));
      numbers.push_back(IntLiteral(number));
    }
    if (conditions.empty()) return numbers[0];
    if (numbers.size() == conditions.size()) numbers.push_back(IntLiteral(kNoClause));
    return Case(conditions, std::move(numbers));
  }

  // Each field that the source has a column for.
  NewValues Starred(const sql::MergeClause& clause) const {
    const bool inserts = clause.action == Action::kInsert;
    NewValues values;
    for (size_t i = 0; i < target_.fields.size(); ++i) {
      const Field& field = target_.fields[i];
      const auto match = source_columns_.Find({field.name});
      if (!match && (merge_.evolves || field.generated_sql || field.identity)) continue;
      if (!match) {
        throw Error(errc::kUnresolvedColumn,
                    Format("the source has no column named `{}`, which * needs", field.name))
            .Hint("Add it to the source, or list the columns instead of *.");
      }
      if (field.identity && !inserts) {
        throw Error(errc::kInvalidQuery,
                    Format("`{}` is filled by the table and cannot be set", field.name));
      }
      values[i] = Assign(match->column->expr, field, field.name,
                         {.policy = merge_.policy,
                          .by_name = true,
                          .literal = match->column->literal,
                          .needs_every_field = !inserts || !merge_.evolves});
    }
    return values;
  }

  NewValues Updated(const sql::MergeClause& clause) {
    if (clause.star) return Located(clause.span, [&] { return Starred(clause); });
    return BindAssignments(binder_, target_, clause.assignments, ScopeOf(clause.when),
                           merge_.policy);
  }

  size_t InsertedColumn(const sql::Name& name) const {
    const auto match = target_columns_.Find(name.parts);
    if (!match) throw Scope{"INSERT", &target_columns_}.Unresolved(name.parts);
    const size_t column = match->column - target_columns_.all().data();
    if (column >= target_.fields.size() || match->parts < name.parts.size())
      throw Error(errc::kInvalidQuery, "INSERT takes only whole columns of the table");
    return column;
  }

  NewValues Inserted(const sql::MergeClause& clause) {
    NewValues values;
    if (clause.star) values = Located(clause.span, [&] { return Starred(clause); });
    std::set<size_t> named;
    for (const auto& [name, value] : clause.assignments) {
      const size_t column = Located(name.span, [&] { return InsertedColumn(name); });
      const Field& field = target_.fields[column];
      if (!named.insert(column).second) {
        throw Error(errc::kColumnAlreadyExists,
                    Format("column `{}` is given more than once", field.name))
            .At(name.span);
      }
      const Scope scope = ScopeOf(When::kNotMatched);
      if (std::holds_alternative<sql::Default>(value->node) && !scope.Find({"default"})) continue;
      values[column] = BindAssigned(binder_, *value, scope, field, field.name, merge_.policy);
    }
    for (size_t i = 0; i < target_.fields.size(); ++i) {
      const Field& field = target_.fields[i];
      if (!values.contains(i))
        values[i] = field.generated_sql ? nullptr : DefaultOf(binder_, field);
    }
    return values;
  }

  Binder binder_;
  const WithClause with_;
  const Merge& merge_;
  const ChangeTarget target_;
  // A column of the source that is never NULL.
  ExprPtr marker_;
  ExprPtr number_;
  const Rows source_;
  const Columns target_columns_;
  const Columns source_columns_;
  Columns all_columns_;
  ExprPtr on_;
};

}  // namespace

MergeSource AnalyzeMergeSource(const Environment& environment, const sql::Merge& statement) {
  Binder binder(environment);
  const WithClause with(binder, statement.with);
  const Rows rows = BindQuery(binder, *statement.source, nullptr);
  MergeSource source{Finish(rows, binder.zone())};
  for (const NamedColumn& column : rows.columns) source.literal.push_back(column.literal);
  return source;
}

MergeQueries AnalyzeMerge(const Environment& environment, const Merge& merge) {
  const Predicate key_filter = MergeBinder(environment, merge).KeyFilter();
  const auto inserts = [](const sql::MergeClause& clause) {
    return clause.action == Action::kInsert;
  };
  MergeQueries queries;
  if (std::ranges::any_of(merge.statement.clauses, inserts))
    queries.inserts = MergeBinder(environment, merge).Inserts(key_filter, queries.read_filter);
  if (queries.inserts && merge.source_rows->schema().fields.size() > merge.source.literal.size())
    queries.matches = MergeBinder(environment, merge).Matches(key_filter);
  if (!std::ranges::all_of(merge.statement.clauses, inserts)) {
    queries.edits = MergeBinder(environment, merge).Edits(key_filter);
    queries.read_filter = queries.edits->query.scans[0].request.filter;
  }
  return queries;
}

}  // namespace sandur::analyzer
