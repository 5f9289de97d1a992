#include "analyzer/analyzer.h"

#include <algorithm>

#include "analyzer/assignment.h"
#include "analyzer/calendar_interval.h"
#include "analyzer/operators.h"
#include "analyzer/pushdown.h"
#include "analyzer/types.h"
#include "core/text.h"

namespace sandur::analyzer {

Query AnalyzeQuery(const Environment& environment, const sql::Query& query) {
  Binder binder(environment);
  Query analyzed = Finish(BindQuery(binder, query, nullptr), binder.zone());
  for (const Field& column : analyzed.output) CheckNoCalendarInterval(column.type);
  return analyzed;
}

Query AnalyzeRelation(const Environment& environment, const Relation& relation) {
  Binder binder(environment);
  Rows rows = binder.ScanVisible(relation);
  return Finish(binder.Project(rows.node, std::move(rows.columns)), binder.zone());
}

Query AnalyzeViolations(const Environment& environment, const RowSourcePtr& source,
                        const std::string& condition_sql) {
  Binder binder(environment);
  Rows rows = binder.ScanVisible({source});
  const Columns columns(rows.columns);
  const ExprPtr condition = BindStored(binder, condition_sql, &columns);
  if (condition->type.kind != TypeKind::kBoolean && condition->type.kind != TypeKind::kNull) {
    throw Mismatch(Format("`{}` is {}, not a condition", condition_sql, TypeName(condition->type)));
  }
  // Said without IS TRUE, `x IS NOT NULL` can be pushed down.
  const bool never_null = condition->op == Op::kNot && condition->args[0]->op == Op::kIsNull;
  const ExprPtr holds =
      never_null ? condition : Comparison(Op::kNullSafeEqual, condition, BooleanLiteral(true));
  const NodePtr filter = Share(Node{.kind = Node::Kind::kFilter,
                                    .inputs = {rows.node},
                                    .condition = Fold(Not(holds), binder.zone())});
  return Finish(binder.Project(filter, std::move(rows.columns)), binder.zone());
}

std::vector<FieldId> ReferencedFields(const Schema& schema, const std::string& expression_sql) {
  const Environment environment;
  Binder binder(environment);
  const Rows rows = binder.Scan({MemorySource(schema.fields, {})});
  const Columns columns(rows.columns);
  std::vector<FieldId> ids;
  Rewrite(BindStored(binder, expression_sql, &columns), [&](const ExprPtr& part) -> ExprPtr {
    const Field* field = SourceField(*part, *rows.node, {});
    if (field == nullptr) return nullptr;
    // The source numbers its fields afresh.
    const FieldId id = schema.Resolve(PathOf(rows.node->source->schema().ChainOf(field->id))).id;
    if (!std::ranges::contains(ids, id)) ids.push_back(id);
    return part;
  });
  return ids;
}

}  // namespace sandur::analyzer
