#pragma once

#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "sql/expression.h"

// The syntax tree of queries.
namespace sandur::sql {

struct TableRef;
using TableRefPtr = std::shared_ptr<const TableRef>;

// `t` or `t(a, b)`.
struct TableAlias {
  Identifier name;
  std::vector<Identifier> columns{};
};

struct TimeTravel {
  enum class Kind { kVersion, kTimestamp };
  Kind kind = Kind::kVersion;
  // For kVersion, an integer or string literal.
  ExprPtr value;
};

// A table, a path such as delta.`/dir`, or a common table expression.
struct NamedTable {
  Name name;
  std::optional<TimeTravel> as_of{};
};

// A subquery or VALUES in FROM.
struct DerivedTable {
  QueryPtr query;
};

struct TableFunction {
  Name name;
  std::vector<ExprPtr> arguments{};
};

enum class JoinKind { kInner, kCross, kLeft, kRight, kFull, kSemi, kAnti };

// A comma in FROM is kCross. At most one of `natural`, `condition` and `using_columns` is set.
// LATERAL VIEW arrives as kCross, or with OUTER as kLeft, of a lateral table function.
struct Join {
  JoinKind kind = JoinKind::kInner;
  TableRefPtr left;
  TableRefPtr right;
  bool natural = false;
  ExprPtr condition{};
  std::vector<Identifier> using_columns{};
};

// `input PIVOT (aggregates FOR columns IN (values))`. For several columns, each value is a Row.
struct Pivot {
  TableRefPtr input;
  std::vector<NamedExpr> aggregates{};
  std::vector<ExprPtr> columns{};
  std::vector<NamedExpr> values{};
};

// The columns that give one row of UNPIVOT its values.
struct UnpivotGroup {
  std::vector<ExprPtr> columns;
  std::optional<Identifier> alias{};
};

// `input UNPIVOT (values FOR name IN (groups))`.
struct Unpivot {
  TableRefPtr input;
  bool includes_nulls = false;
  std::vector<Identifier> values{};
  Identifier name{};
  std::vector<UnpivotGroup> groups{};
};

// TABLESAMPLE: so many rows or, without `rows`, each row with this chance.
struct Sample {
  TableRefPtr input;
  ExprPtr rows{};
  double fraction = 1;
};

struct TableRef {
  std::variant<NamedTable, DerivedTable, TableFunction, Join, Pivot, Unpivot, Sample> node;
  std::optional<TableAlias> alias{};
  Span span{};
  // It may read the columns to its left.
  bool lateral = false;
};

// Each set holds indexes of a GROUP BY's keys.
using GroupingSets = std::vector<std::vector<size_t>>;

// `TABLE t` arrives as SELECT * FROM t, and `VALUES ... AS t(a)` as SELECT * FROM (VALUES ...)
// t(a).
struct Select {
  bool distinct = false;
  std::vector<NamedExpr> items{};
  // Every clause is optional.
  TableRefPtr from{};
  ExprPtr where{};
  std::vector<ExprPtr> group_by{};
  bool group_by_all = false;
  // ROLLUP and CUBE arrive spelled out. Empty for a plain GROUP BY.
  GroupingSets grouping_sets{};
  ExprPtr having{};
  ExprPtr qualify{};
};

struct ValuesRow {
  std::vector<ExprPtr> values;
  Span span{};
};

// One or more rows, which may differ in length.
struct Values {
  std::vector<ValuesRow> rows;
};

enum class SetOp { kUnion, kIntersect, kExcept };

// Two or more inputs, combined from left to right.
struct SetOperation {
  SetOp op = SetOp::kUnion;
  bool all = false;
  std::vector<QueryPtr> inputs{};
};

struct CommonTable {
  TableAlias alias;
  QueryPtr query;
  // Under WITH RECURSIVE, it may read itself.
  bool recursive = false;
  // MAX RECURSION LEVEL.
  std::optional<int64_t> max_levels{};
};

struct Query {
  std::vector<CommonTable> with{};
  // A QueryPtr is a query in parentheses.
  std::variant<Select, Values, SetOperation, QueryPtr> body{};
  // SORT BY and CLUSTER BY arrive here too: all rows count as one partition.
  std::vector<SortItem> order_by{};
  // `order_by` then holds one item, whose direction applies to every column and whose value is the
  // ColumnRef `ALL`.
  bool order_by_all = false;
  // DISTRIBUTE BY, which changes nothing.
  std::vector<ExprPtr> distribute_by{};
  // Both optional.
  ExprPtr limit{};
  ExprPtr offset{};
  Span span{};
};

}  // namespace sandur::sql
