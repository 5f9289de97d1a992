#include <algorithm>
#include <utility>

#include "analyzer/binder.h"
#include "analyzer/constant.h"
#include "analyzer/operators.h"
#include "analyzer/types.h"
#include "core/calendar.h"
#include "core/text.h"
#include "core/value_text.h"
#include "sql/parser.h"

namespace sandur::analyzer {
namespace {

using Visibility = NamedColumn::Visibility;

AsOf BindAsOf(Binder& binder, const sql::TimeTravel& travel) {
  const sql::Expr& expr = *travel.value;
  if (travel.kind == sql::TimeTravel::Kind::kTimestamp) {
    const Datum time =
        BindConstant(binder, expr, Type::Of(TypeKind::kTimestamp), "TIMESTAMP AS OF");
    return AsOfTimestamp{FloorDiv(time.integer(), 1000)};
  }
  if (BindExpr(binder, expr, {"VERSION AS OF"})->type.kind != TypeKind::kString) {
    return BindConstant(binder, expr, Type::Of(TypeKind::kLong), "VERSION AS OF").integer();
  }
  std::string name =
      BindConstant(binder, expr, Type::Of(TypeKind::kString), "VERSION AS OF").text();
  if (const auto version = ParseInteger(name)) return *version;
  return name;
}

Rows BindCommonTable(Binder& binder, Binder::CommonTable& table) {
  if (table.recursion) {
    Rows rows = BindLastRound(binder, *table.recursion);
    ApplyAlias(rows, table.definition->alias);
    return rows;
  }
  const bool recursive = table.definition->recursive;
  Binder::CommonTable* const visible_here =
      std::exchange(binder.common_tables, recursive ? &table : table.previous);
  const int random_calls = binder.random_calls;
  Rows rows = recursive ? BindRecursive(binder, table)
                        : BindQuery(binder, *table.definition->query, table.outer);
  table.recursion.reset();
  binder.common_tables = visible_here;
  if (++table.uses > 1 && binder.random_calls > random_calls) {
    throw Unsupported("using a WITH query that has random values more than once");
  }
  ApplyAlias(rows, table.definition->alias);
  return rows;
}

Rows BindNamed(Binder& binder, const sql::NamedTable& table) {
  const std::vector<std::string>& parts = table.name.parts;
  for (auto* common = binder.common_tables; common != nullptr && parts.size() == 1;
       common = common->previous) {
    if (!EqualsIgnoreCase(common->definition->alias.name.text, parts[0])) continue;
    if (table.as_of) throw Error(errc::kInvalidQuery, "a WITH query has no versions to travel to");
    return BindCommonTable(binder, *common);
  }
  std::optional<AsOf> as_of;
  if (table.as_of) as_of = BindAsOf(binder, *table.as_of);
  return binder.Scan(binder.environment().find_relation(table.name, as_of));
}

// A version, a time, or the name of a branch or tag.
AsOf BindChangeBound(Binder& binder, const sql::Expr& expr, bool is_first) {
  constexpr const char* kClause = "table_changes";
  const Type timestamp = Type::Of(TypeKind::kTimestamp);
  const Type type = BindExpr(binder, expr, {kClause})->type;
  if (type.IsNumeric())
    return BindConstant(binder, expr, Type::Of(TypeKind::kLong), kClause).integer();
  if (type.kind == TypeKind::kString) {
    std::string text = BindConstant(binder, expr, type, kClause).text();
    if (const auto version = ParseInteger(text)) return *version;
    if (!ParseValue(text, timestamp)) return text;
  }
  const int64_t micros = BindConstant(binder, expr, timestamp, kClause).integer();
  return AsOfTimestamp{FloorDiv(micros, 1000) + (is_first && micros % 1000 != 0 ? 1 : 0)};
}

Rows BindChanges(Binder& binder, const std::vector<sql::ExprPtr>& arguments) {
  if (arguments.size() != 2 && arguments.size() != 3) {
    throw Error(errc::kWrongNumArgs,
                "`table_changes` takes ('table', first) or ('table', first, last)");
  }
  const std::string text =
      BindConstant(binder, *arguments[0], Type::Of(TypeKind::kString), "table_changes").text();
  sql::Name name;
  try {
    name = sql::ParseName(text);
  } catch (const Error&) {
    throw Error(errc::kInvalidParameterValue,
                Format("{} is not the name of a table", QuoteString(text)))
        .At(arguments[0]->span);
  }
  name.span = arguments[0]->span;
  const AsOf first = BindChangeBound(binder, *arguments[1], /*is_first=*/true);
  std::optional<AsOf> last;
  if (arguments.size() == 3) last = BindChangeBound(binder, *arguments[2], /*is_first=*/false);
  return binder.Scan(binder.environment().find_changes(name, first, last));
}

Rows BindRange(Binder& binder, const sql::TableFunction& function) {
  std::vector<int64_t> args;
  args.reserve(function.arguments.size());
  for (const sql::ExprPtr& argument : function.arguments) {
    // Any number or text will do, as in `range(1e6)`.
    const sql::Expr cast{sql::Cast{argument, Type::Of(TypeKind::kLong)}, argument->span};
    args.push_back(BindConstant(binder, cast, Type::Of(TypeKind::kLong), "range").integer());
  }
  if (args.empty() || args.size() > 4) {
    throw Error(errc::kWrongNumArgs, "`range` takes (end), (start, end) or (start, end, step)");
  }
  if (args.size() == 1) args.insert(args.begin(), 0);
  Node node{.kind = Node::Kind::kRange,
            .start = args[0],
            .end = args[1],
            .step = args.size() > 2 ? args[2] : 1};
  if (node.step == 0) throw Error(errc::kInvalidParameterValue, "the step of `range` cannot be 0");
  ExprPtr id = binder.AddItem(node, Type::Of(TypeKind::kLong));
  return {Share(std::move(node)), {{"id", std::move(id)}}};
}

Rows BindFunction(Binder& binder, const sql::TableFunction& function, Correlation* outer) {
  const std::string name = ToLower(Join(function.name.parts, "."));
  if (name == "range") return BindRange(binder, function);
  if (name == "table_changes") return BindChanges(binder, function.arguments);
  if (!IsGenerator(function.name))
    throw Error(errc::kInvalidQuery, Format("`{}` makes no rows, so it cannot be in FROM", name));
  Rows rows = BindGenerator(binder, function.name, function.arguments, {"FROM", nullptr, outer});
  rows.node->inputs = {binder.Values({Exprs{}}, {}).node};
  return rows;
}

Rows BindSample(Binder& binder, const sql::Sample& sample, Correlation* outer) {
  Rows rows = BindFrom(binder, *sample.input, outer);
  if (sample.rows) {
    rows.node = Share(Node{.kind = Node::Kind::kLimit,
                           .inputs = {rows.node},
                           .limit = BindCount(binder, *sample.rows, "TABLESAMPLE")});
    return rows;
  }
  const ExprPtr chance = BindCall(binder, {{{"rand"}}}, {"TABLESAMPLE"});
  rows.node = Filtered(
      rows.node,
      Comparison(Op::kLess, chance, Literal({sample.fraction}, Type::Of(TypeKind::kDouble))));
  return rows;
}

Rows BindUnaliased(Binder& binder, const sql::TableRef& table, Correlation* outer) {
  if (const auto* named = std::get_if<sql::NamedTable>(&table.node))
    return BindNamed(binder, *named);
  if (const auto* join = std::get_if<sql::Join>(&table.node)) return BindJoin(binder, *join, outer);
  if (const auto* function = std::get_if<sql::TableFunction>(&table.node))
    return BindFunction(binder, *function, outer);
  if (const auto* pivot = std::get_if<sql::Pivot>(&table.node))
    return BindPivot(binder, *pivot, outer);
  if (const auto* unpivot = std::get_if<sql::Unpivot>(&table.node))
    return BindUnpivot(binder, *unpivot, outer);
  if (const auto* sample = std::get_if<sql::Sample>(&table.node))
    return BindSample(binder, *sample, outer);
  Rows rows = BindQuery(binder, *std::get<sql::DerivedTable>(table.node).query, outer);
  for (NamedColumn& column : rows.columns) column.qualifier.clear();
  return rows;
}

}  // namespace

void ApplyAlias(Rows& rows, const sql::TableAlias& alias) {
  std::erase_if(rows.columns, [](const NamedColumn& column) {
    return column.visibility == Visibility::kQualified;
  });
  const auto visible =
      std::ranges::count(rows.columns, Visibility::kVisible, &NamedColumn::visibility);
  if (!alias.columns.empty() && std::ssize(alias.columns) != visible) {
    throw Error(errc::kNumColumnsMismatch, Format("`{}` names {} columns, but has {}",
                                                  alias.name.text, alias.columns.size(), visible))
        .At(alias.name.span);
  }
  auto name = alias.columns.begin();
  for (NamedColumn& column : rows.columns) {
    column.qualifier = {alias.name.text};
    if (name != alias.columns.end() && column.visibility == Visibility::kVisible)
      column.name = (name++)->text;
  }
}

Rows BindFrom(Binder& binder, const sql::TableRef& table, Correlation* outer) {
  const Effort::Level level(binder.effort);
  Rows rows = Located(table.span, [&] { return BindUnaliased(binder, table, outer); });
  if (table.alias) ApplyAlias(rows, *table.alias);
  return rows;
}

AsOf EvaluateAsOf(const Environment& environment, const sql::TimeTravel& travel) {
  Binder binder(environment);
  return BindAsOf(binder, travel);
}

}  // namespace sandur::analyzer
