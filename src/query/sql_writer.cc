#include "query/sql_writer.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "analyzer/operators.h"
#include "analyzer/zeros.h"
#include "core/text.h"
#include "core/value_text.h"
#include "query/direct.h"
#include "sandur/error.h"

namespace sandur::query {
namespace {

using analyzer::Expr;
using analyzer::ExprPtr;
using analyzer::Item;
using analyzer::Node;
using analyzer::Op;

// A template may repeat an argument up to this long; beyond it the kernel runs instead, so that
// nested calls do not grow exponentially.
constexpr size_t kMaxRepeatedBytes = 256;
constexpr size_t kMaxSqlBytes = size_t{64} << 20;

bool IsPlainText(const std::string& text) {
  return std::ranges::all_of(text, [](char c) {
    return (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') ||
           std::string_view(" %_-.,:/#@+").contains(c);
  });
}

// Empty for a value that has to be produced by a kernel.
std::string LiteralSql(const Expr& literal) {
  const Layout layout(literal.type);
  const analyzer::Datum& datum = literal.literal;
  const auto cast = [&](const std::string& sql) {
    return Format("CAST({} AS {})", sql, layout.Sql());
  };
  if (datum.null()) return cast("NULL");
  switch (layout.kind) {
    case Layout::Kind::kBoolean:
      return datum.flag() ? "true" : "false";
    case Layout::Kind::kInteger:
      if (layout.id == duck::TypeId::kDate || layout.id == duck::TypeId::kTimestamp) return "";
      return cast(Format("'{}'", datum.integer()));
    case Layout::Kind::kDecimal:
      return cast("'" + FormatDecimal(datum.unscaled(), layout.scale) + "'");
    case Layout::Kind::kReal:
      return cast(Format("'{}'", datum.real()));
    case Layout::Kind::kBytes:
      return IsPlainText(datum.text()) ? cast("'" + datum.text() + "'") : "";
    default:
      return "";
  }
}

const char* JoinSql(analyzer::JoinKind kind) {
  constexpr const char* kNames[] = {"INNER", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI"};
  return kNames[static_cast<size_t>(kind)];
}

const char* SetSql(analyzer::SetKind kind) {
  constexpr const char* kNames[] = {"UNION", "INTERSECT", "EXCEPT"};
  return kNames[static_cast<size_t>(kind)];
}

// Calls `text` for each stretch of a template, and `argument` for each $0, $1...
void ReadTemplate(std::string_view sql, const std::function<void(std::string_view)>& text,
                  const std::function<void(std::string_view)>& argument) {
  for (size_t dollar = sql.find('$'); dollar != std::string_view::npos; dollar = sql.find('$')) {
    const size_t end =
        std::max(dollar + 2, std::min(sql.find_first_not_of("0123456789", dollar + 1), sql.size()));
    text(sql.substr(0, dollar));
    argument(sql.substr(dollar + 1, end - dollar - 1));
    sql.remove_prefix(end);
  }
  text(sql);
}

std::set<analyzer::ColumnId> ColumnsOf(const Expr& expr) {
  std::set<analyzer::ColumnId> columns;
  Walk(expr, [&](const Expr& part) {
    if (part.op == Op::kColumn) columns.insert(part.index);
  });
  return columns;
}

// Of the casts, and the tests of strings, DuckDB is given only those that always succeed.
bool MayFail(const Expr& expr) {
  const auto is_string = [](const ExprPtr& arg) { return arg->type.kind == TypeKind::kString; };
  const bool tests_strings =
      expr.type.kind == TypeKind::kBoolean && std::ranges::all_of(expr.args, is_string);
  if ((expr.op == Op::kCall || expr.op == Op::kCast) && expr.sql.empty()) return true;
  if (expr.op == Op::kCall && !tests_strings) return true;
  if (expr.op == Op::kCast && expr.sql != "$0") return true;
  return std::ranges::any_of(expr.args, [](const ExprPtr& arg) { return MayFail(*arg); });
}

// An equality of two sides is left alone, since it may be what a join hashes on.
bool NeedsGuard(const Expr& operand) {
  const bool may_join = (operand.op == Op::kEqual || operand.op == Op::kNullSafeEqual) &&
                        std::ranges::none_of(operand.args, analyzer::IsLiteral);
  return !may_join && !Contains(operand, Op::kSubquery) && MayFail(operand);
}

// DuckDB evaluates the operands of AND and OR in any order, but in `d <> 0 AND n / d > 1` the first
// is there to keep the second from failing. So one that may fail repeats those before it that test
// its columns.
void ShortCircuit(const Expr& junction, std::vector<std::string>& args) {
  constexpr size_t kMostGuards = 4;
  const char* decided = junction.op == Op::kAnd ? "false" : "true";
  for (size_t i = 1; i < args.size(); ++i) {
    if (!NeedsGuard(*junction.args[i])) continue;
    const auto columns = ColumnsOf(*junction.args[i]);
    std::string guards;
    for (size_t j = i - std::min(i, kMostGuards); j < i; ++j) {
      const Expr& earlier = *junction.args[j];
      if (!earlier.nondeterministic && !Contains(earlier, Op::kSubquery) &&
          args[j].size() <= kMaxRepeatedBytes && std::ranges::includes(columns, ColumnsOf(earlier)))
        guards += Format(" WHEN {0} = {1} THEN {1}", args[j], decided);
    }
    if (!guards.empty()) args[i] = Format("(CASE{} ELSE {} END)", guards, args[i]);
  }
}

class SqlWriter {
 public:
  SqlWriter(const analyzer::Plan& plan, const std::vector<ScanPtr>& scans, const Context& context,
            Database& database, Sites& sites)
      : plan_(plan), scans_(scans), context_(context), database_(database), sites_(sites) {}

  std::string Select(const Node& node) {
    switch (node.kind) {
      case Node::Kind::kScan:
        return ScanSql(node, scans_.at(node.scan));
      case Node::Kind::kValues:
        return ValuesSql(node);
      case Node::Kind::kRange:
        return Named(Format("range({}, {}, {})", node.start, node.end, node.step), node);
      case Node::Kind::kProject:
        return SelectList(node, "NULL") + " FROM " + From(node, 0);
      case Node::Kind::kFilter:
        return FilterSql(node);
      case Node::Kind::kJoin:
        return "SELECT * FROM " + Joined(node);
      case Node::Kind::kUnnest:
        return UnnestSql(node);
      case Node::Kind::kAggregate:
        return AggregateSql(node);
      case Node::Kind::kSort:
        return SortSql(node);
      case Node::Kind::kLimit:
        return Format("SELECT * FROM {} LIMIT {} OFFSET {}", From(node, 0),
                      node.limit ? std::to_string(*node.limit) : "ALL", node.offset);
      case Node::Kind::kSet:
        return SetOperationSql(node);
      case Node::Kind::kRecursion:
        return RecursionSql(node);
      case Node::Kind::kLastRound:
        return Named(Format("r{}", node.recursion), node);
    }
    return {};
  }

 private:
  // DuckDB does not reorder joins across a SELECT, so none is put between them.
  std::string From(const Node& node, size_t input) {
    const Node& from = *node.inputs[input];
    const bool lateral = input == 1 && !node.lateral_reads.empty();
    if (from.kind == Node::Kind::kJoin && !lateral) return "(" + Joined(from) + ")";
    return Format("{}({}) t{}", lateral ? "LATERAL " : "", Select(from), next_name_++);
  }

  // DuckDB would move a random test above a join, and draw for each joined row. A column stays put.
  std::string FilterSql(const Node& node) {
    const ExprPtr& condition = node.condition;
    if (!condition->nondeterministic)
      return "SELECT * FROM " + From(node, 0) + " WHERE " + Sql(condition);
    analyzer::Exprs fixed;
    analyzer::Exprs random;
    for (const ExprPtr& part :
         condition->op == Op::kAnd ? condition->args : analyzer::Exprs{condition})
      (part->nondeterministic ? random : fixed).push_back(part);
    const int name = next_name_++;
    return Format(
        "SELECT * FROM (SELECT *, {1} AS drawn{0} FROM {2} WHERE {3}) t{0} WHERE drawn{0}", name,
        Sql(Logical(Op::kAnd, random)), From(node, 0), Sql(Logical(Op::kAnd, fixed)));
  }

  std::string Joined(const Node& join) {
    return Format("{} {} JOIN {} ON {}", From(join, 0), JoinSql(join.join), From(join, 1),
                  Sql(join.condition));
  }

  // Gives the columns of `relation` the names of the node's items.
  std::string Named(const std::string& relation, const Node& node) {
    std::vector<std::string> names;
    names.reserve(node.items.size());
    for (const Item& item : node.items) names.push_back(Format("c{}", item.id));
    if (names.empty()) names.push_back(Format("unused{}", next_name_++));
    return Format("SELECT * FROM {} t{}({})", relation, next_name_++, Join(names, ", "));
  }

  std::string SelectList(const Node& node, const char* if_empty) {
    std::vector<std::string> items;
    items.reserve(node.items.size());
    for (const Item& item : node.items) {
      const bool is_key = items.size() < node.key_count;
      items.push_back(
          Format("{} AS c{}", Sql(is_key ? WithoutNegativeZeros(item.expr) : item.expr), item.id));
    }
    if (items.empty()) items.push_back(Format("{} AS unused{}", if_empty, next_name_++));
    return "SELECT " + Join(items, ", ");
  }

  std::string ScanSql(const Node& node, ScanPtr scan) {
    ScanSite& site = sites_.scans.emplace_back(std::move(scan), std::vector<Layout>{},
                                               context_.cancellation, &sites_.failures);
    for (const Item& item : node.items) site.columns.emplace_back(item.expr->type);
    return Named(Format("scan({})", reinterpret_cast<intptr_t>(&site)), node);
  }

  std::string ValuesSql(const Node& node) {
    if (ScanPtr scan = ScanOfLiterals(node)) return ScanSql(node, std::move(scan));
    std::vector<std::string> rows;
    rows.reserve(node.rows.size());
    for (const analyzer::Exprs& row : node.rows) rows.push_back("(" + Join(Sql(row), ", ") + ")");
    return Named("(VALUES " + Join(rows, ", ") + ")", node);
  }

  std::string UnnestSql(const Node& node) {
    std::string sql =
        Format("SELECT *, unnest({}) AS c{}", Sql(node.items[0].expr), node.items[0].id);
    // Lists that are unnested side by side are padded with NULL to the longest.
    if (node.join == analyzer::JoinKind::kLeft)
      sql += Format(", unnest([0]) AS unused{}", next_name_++);
    sql += " FROM " + From(node, 0);
    std::string derived;
    for (const Item& item : node.items | std::views::drop(1))
      derived += Format(", {} AS c{}", Sql(item.expr), item.id);
    return Format("SELECT *{} FROM ({}) t{}", derived, sql, next_name_++);
  }

  std::string AggregateSql(const Node& node) {
    std::string sql = SelectList(node, "count(*)") + " FROM " + From(node, 0);
    for (size_t i = 1; i <= node.key_count; ++i)
      sql += Format("{}{}", i == 1 ? " GROUP BY " : ", ", i);
    return sql;
  }

  std::string SortSql(const Node& node) {
    std::vector<std::string> keys;
    keys.reserve(node.order.size());
    for (const analyzer::SortKey& key : node.order)
      keys.push_back(Sql(key.expr) + DirectionSql(key));
    return "SELECT * FROM " + From(node, 0) + " ORDER BY " + Join(keys, ", ");
  }

  std::string SetOperationSql(const Node& node) {
    std::vector<std::string> inputs;
    inputs.reserve(node.inputs.size());
    for (const analyzer::NodePtr& input : node.inputs) inputs.push_back("(" + Select(*input) + ")");
    const std::string word =
        Format(" {}{} ", SetSql(node.set), node.keeps_duplicates ? " ALL" : "");
    return Named("(" + Join(inputs, word) + ")", node);
  }

  std::string RecursionSql(const Node& node) {
    const std::string name = Format("r{}", node.recursion);
    const std::string first = Select(*node.inputs[0]);
    return Format("WITH RECURSIVE {} AS (({}) UNION ALL ({})) {}", name, first,
                  Select(*node.inputs[1]), Named(name, node));
  }

  std::vector<std::string> Sql(const analyzer::Exprs& exprs) {
    std::vector<std::string> sql;
    sql.reserve(exprs.size());
    for (const ExprPtr& expr : exprs) sql.push_back(Sql(expr));
    return sql;
  }

  // Has exactly the DuckDB type of Layout(expr->type), which readers of raw vectors rely on.
  std::string Sql(const ExprPtr& expr) {
    if (expr->op == Op::kColumn) return Format("c{}", expr->index);
    if (expr->op == Op::kRelabel) return Sql(expr->args[0]);
    if (expr->op == Op::kLiteral) {
      if (std::string sql = LiteralSql(*expr); !sql.empty()) return sql;
      const analyzer::Kernel identity = [](const analyzer::Arguments& args) { return args[0]; };
      return KernelSql(KernelCall(identity, {expr}, expr->type), {""});
    }
    std::vector<std::string> args;
    args.reserve(expr->args.size());
    for (const ExprPtr& arg : expr->args) {
      args.push_back(expr->sql.empty() && IsLiteral(arg) ? "" : Sql(arg));
    }
    if (expr->op == Op::kAnd || expr->op == Op::kOr) ShortCircuit(*expr, args);
    if (expr->sql.empty() || !CanRepeatArguments(*expr, args)) return KernelSql(expr, args);
    const std::string sql = Expand(*expr, args);
    if (expr->type.kind == TypeKind::kBoolean) return "(" + sql + ")";
    return Format("CAST({} AS {})", sql, Layout(expr->type).Sql());
  }

  static bool CanRepeatArguments(const Expr& call, const std::vector<std::string>& args) {
    std::vector<int> uses(args.size());
    bool can = true;
    ReadTemplate(
        call.sql, [](std::string_view) {},
        [&](std::string_view name) {
          const auto index = ParseInteger(name);
          if (!index || ++uses[*index] == 1) return;
          const bool random = call.args[*index]->nondeterministic;
          if (random && call.kernel == nullptr) {
            throw Error(errc::kUnsupportedFeature,
                        "a random value is not supported as this argument")
                .Hint("Compute it as a column of a subquery first.");
          }
          if (call.kernel != nullptr && (random || args[*index].size() > kMaxRepeatedBytes))
            can = false;
        });
    return can;
  }

  std::string Expand(const Expr& call, const std::vector<std::string>& args) {
    std::string sql;
    ReadTemplate(
        call.sql, [&](std::string_view text) { sql += text; },
        [&](std::string_view name) {
          if (name == "*") {
            sql += Join(args, ", ");
          } else if (name == "q") {
            sql += "(" + Select(*call.subquery) + ")";
          } else {
            sql += args.at(ParseInteger(name).value_or(-1));
          }
        });
    if (sql.size() > kMaxSqlBytes) throw Error(errc::kLimitExceeded, "an expression is too large");
    return sql;
  }

  std::string KernelSql(const ExprPtr& call, const std::vector<std::string>& args) {
    KernelSite& site = sites_.kernels.emplace_back(call, std::vector<Layout>{}, Layout(call->type),
                                                   plan_.zone, &sites_.failures);
    std::string sql =
        Format("{}({}", database_.KernelName(site.result), reinterpret_cast<intptr_t>(&site));
    for (size_t i = 0; i < args.size(); ++i) {
      if (IsLiteral(call->args[i])) continue;
      site.inputs.emplace_back(call->args[i]->type);
      sql += ", " + args[i];
    }
    return sql + ")";
  }

  const analyzer::Plan& plan_;
  const std::vector<ScanPtr>& scans_;
  const Context& context_;
  Database& database_;
  Sites& sites_;
  int next_name_ = 0;
};

}  // namespace

std::string WriteSql(const analyzer::Plan& plan, const std::vector<ScanPtr>& scans,
                     const Context& context, Database& database, Sites& sites) {
  return SqlWriter(plan, scans, context, database, sites).Select(*plan.root);
}

}  // namespace sandur::query
