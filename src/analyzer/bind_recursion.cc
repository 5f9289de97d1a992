#include <utility>

#include "analyzer/binder.h"
#include "analyzer/cast.h"
#include "analyzer/types.h"
#include "core/text.h"

// Each row carries two more columns, so that a recursion that runs away fails as it does in Spark:
// the number of its round, and how many rows the rounds before gave.
namespace sandur::analyzer {
namespace {

constexpr const char* kLevelLimit = "spark.sql.cteRecursionLevelLimit";
constexpr const char* kRowLimit = "spark.sql.cteRecursionRowLimit";

ExprPtr LongLiteral(int64_t value) { return Literal({value}, Type::Of(TypeKind::kLong)); }

int64_t Setting(const Binder& binder, const char* key, int64_t fallback) {
  const auto& settings = binder.environment().settings;
  return settings ? GetInteger(settings->values(), key, -1).value_or(fallback) : fallback;
}

// The sum of the first two, unless it passes the third, which may be -1 for no limit.
template <bool levels>
Datum AddWithinLimit(const Arguments& args) {
  const int64_t sum = args[0].integer() + args[1].integer();
  const int64_t limit = args[2].integer();
  if (limit < 0 || sum <= limit) return {sum};
  throw Error(errc::kLimitExceeded,
              Format("a recursive query went on past {} {}", limit, levels ? "levels" : "rows"))
      .Hint(Format("Check that it ends, or SET {} higher.", levels ? kLevelLimit : kRowLimit));
}

// Later rounds may put NULL where the first has none.
Type WithNulls(Type type) {
  EditFields(type.children, [](Field& field) { field.nullable |= field.name != "key"; });
  return type;
}

// The two counters come last.
Rows AllColumns(Binder& binder, Node::Kind kind, const Binder::Recursion& recursion) {
  Node node{.kind = kind, .recursion = recursion.id};
  std::vector<NamedColumn> columns;
  columns.reserve(recursion.fields.size() + 2);
  for (const Field& field : recursion.fields)
    columns.push_back({field.name, binder.AddItem(node, field.type)});
  for (int i = 0; i < 2; ++i)
    columns.push_back({"", binder.AddItem(node, Type::Of(TypeKind::kLong))});
  node.key_count = node.items.size();
  return {Share(std::move(node)), std::move(columns)};
}

NodePtr Round(Binder& binder, Rows rows, const Binder::Recursion& recursion, ExprPtr level,
              ExprPtr total) {
  if (rows.columns.size() != recursion.fields.size()) {
    throw Error(errc::kNumColumnsMismatch,
                Format("the recursive query has {} columns, but the first query has {}",
                       rows.columns.size(), recursion.fields.size()));
  }
  for (size_t i = 0; i < rows.columns.size(); ++i) {
    ExprPtr& expr = rows.columns[i].expr;
    const Type& type = recursion.fields[i].type;
    const std::optional<Type> common = CommonType(type, expr->type);
    if (!common || !SameStorage(*common, type)) {
      throw Mismatch(
          Format("`{}` is {} in the first query, which cannot hold the recursive "
                 "query's {}",
                 recursion.fields[i].name, TypeName(type), TypeName(expr->type)));
    }
    expr = Cast(expr, type);
  }
  rows.columns.push_back({"", std::move(level)});
  rows.columns.push_back({"", std::move(total)});
  return binder.Project(rows.node, std::move(rows.columns)).node;
}

NodePtr NextRound(Binder& binder, Rows rows, const Binder::Recursion& recursion, int64_t levels) {
  const Type bigint = Type::Of(TypeKind::kLong);
  const Rows last = AllColumns(binder, Node::Kind::kLastRound, recursion);
  Node summary{.kind = Node::Kind::kAggregate, .inputs = {last.node}};
  const auto gather = [&](const char* sql, Exprs args) {
    return binder.AddItem(summary, bigint, SqlCall(sql, std::move(args), bigint, Op::kAggregate));
  };
  const ExprPtr level = gather("max($0)", {last.columns.rbegin()[1].expr});
  const ExprPtr total = gather("max($0)", {last.columns.back().expr});
  const ExprPtr count = gather("count(*)", {});
  rows.node = Share(Node{.kind = Node::Kind::kJoin,
                         .inputs = {rows.node, Share(std::move(summary))},
                         .condition = BooleanLiteral(true)});
  const ExprPtr most_rows = LongLiteral(Setting(binder, kRowLimit, 1'000'000));
  return Round(
      binder, std::move(rows), recursion,
      KernelCall(AddWithinLimit<true>, {level, LongLiteral(1), LongLiteral(levels)}, bigint),
      KernelCall(AddWithinLimit<false>, {total, count, most_rows}, bigint));
}

}  // namespace

Rows BindLastRound(Binder& binder, Binder::Recursion& recursion) {
  if (recursion.fields.empty()) {
    throw Error(errc::kInvalidQuery,
                "a recursive query can read itself only in the last part of its UNION ALL");
  }
  recursion.is_read = true;
  Rows rows = AllColumns(binder, Node::Kind::kLastRound, recursion);
  rows.columns.resize(recursion.fields.size());
  return rows;
}

Rows BindRecursive(Binder& binder, Binder::CommonTable& table) {
  const sql::CommonTable& definition = *table.definition;
  const sql::Query& query = *definition.query;
  Binder::Recursion& recursion = table.recursion.emplace();
  const auto* operation = std::get_if<sql::SetOperation>(&query.body);
  if (operation == nullptr || operation->op != sql::SetOp::kUnion || !operation->all ||
      !query.order_by.empty() || query.limit || query.offset) {
    return BindQuery(binder, query, table.outer);
  }

  const WithClause with(binder, query.with, table.outer);
  Rows first = BindSetOperation(binder, *operation, operation->inputs.size() - 1, table.outer);
  ApplyAlias(first, definition.alias);
  recursion.id = first.columns[0].expr->index;
  for (const NamedColumn& column : first.columns)
    recursion.fields.push_back({column.name, WithNulls(column.expr->type)});
  Rows next = BindQuery(binder, *operation->inputs.back(), table.outer);
  if (!recursion.is_read) return Combine(binder, *operation, {std::move(first), std::move(next)});

  const int64_t levels = definition.max_levels.value_or(Setting(binder, kLevelLimit, 100));
  Rows rows = AllColumns(binder, Node::Kind::kRecursion, recursion);
  rows.node->inputs = {Round(binder, std::move(first), recursion, LongLiteral(1), LongLiteral(0)),
                       NextRound(binder, std::move(next), recursion, levels)};
  rows.columns.resize(recursion.fields.size());
  return rows;
}

}  // namespace sandur::analyzer
