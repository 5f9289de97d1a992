#pragma once

#include <deque>
#include <span>
#include <string>
#include <vector>

#include "analyzer/analyzer.h"
#include "analyzer/effort.h"
#include "analyzer/scope.h"
#include "sql/query.h"

// Turns syntax into plans: one function for each part of a query.
namespace sandur::analyzer {

// The state of one statement's analysis.
class Binder {
 public:
  explicit Binder(const Environment& environment);

  const Environment& environment() const { return *environment_; }
  const TimeZone& zone() const { return zone_; }

  // A reference to a column with a new id, made by `expr` or, without one, by the node itself.
  ExprPtr AddItem(Node& node, const Type& type, ExprPtr expr = nullptr);
  // Computes each column's expression over `input`.
  Rows Project(NodePtr input, std::vector<NamedColumn> columns);
  Rows Scan(const Relation& relation);
  // Without the columns that `*` leaves out.
  Rows ScanVisible(const Relation& relation);
  // Literal rows, whose columns have one type each.
  Rows Values(std::vector<Exprs> rows, const std::vector<Field>& fields);

  // Of a table of WITH RECURSIVE, while its query is bound.
  struct Recursion {
    // Empty until the part that does not recurse is bound.
    std::vector<Field> fields{};
    int id = 0;
    bool is_read = false;
  };
  // A WITH clause's table, which is analysed afresh wherever it is used.
  struct CommonTable {
    const sql::CommonTable* definition;
    // Those that it can see itself.
    CommonTable* previous;
    Correlation* outer;
    int uses = 0;
    std::optional<Recursion> recursion{};
  };
  CommonTable* common_tables = nullptr;
  // How many calls of random functions have been bound.
  int random_calls = 0;
  Effort effort;

 private:
  Rows Inline(const ViewQuery& view);

  const Environment* environment_;
  TimeZone zone_;
  ColumnId next_id_ = 0;
};

// Makes the tables of a WITH clause visible while it lives.
class WithClause {
 public:
  WithClause(Binder& binder, std::span<const sql::CommonTable> with, Correlation* outer = nullptr);
  WithClause(const WithClause&) = delete;
  WithClause& operator=(const WithClause&) = delete;
  ~WithClause() { binder_.common_tables = visible_before_; }

 private:
  Binder& binder_;
  Binder::CommonTable* visible_before_;
  std::deque<Binder::CommonTable> tables_;
};

// Runs `action`, pointing any error that has no place yet at `span`.
template <typename Action>
auto Located(Span span, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    if (error.span()) throw;
    throw error.At(span);
  }
}

ExprPtr BindExpr(Binder& binder, const sql::Expr& expr, const Scope& scope);
ExprPtr BindCall(Binder& binder, const sql::FunctionCall& call, const Scope& scope);
// Throws unless the function, whose name is in lower case, can have the call's clauses here.
void CheckClauses(const std::string& name, const sql::FunctionCall& call, const Scope& scope);
// Gives each aggregate and window function in `result` the call's DISTINCT, FILTER and OVER.
ExprPtr AddClauses(Binder& binder, const std::string& name, const sql::FunctionCall& call,
                   ExprPtr result, const Scope& scope);

// Where a test stands, in a tree of AND, OR and NOT.
struct TruthUse {
  // Under an odd number of NOT.
  bool negated = false;
  // The tree is a condition, which treats NULL as FALSE.
  bool in_condition = false;
};
ExprPtr BindIn(Binder& binder, const sql::InSubquery& in, const Scope& scope, TruthUse use);
ExprPtr BindExists(Binder& binder, const sql::Query& query, const Scope& scope);
ExprPtr BindScalar(Binder& binder, const sql::Query& query, const Scope& scope);
// Folded, and boolean. It may give FALSE for NULL, or the reverse.
ExprPtr BindCondition(Binder& binder, const sql::Expr& expr, const Scope& scope);
// A literal of `type`. `clause` names the place for errors.
Datum BindConstant(Binder& binder, const sql::Expr& expr, const Type& type, const char* clause);
// A select list's item: one column, or many for a star.
std::vector<NamedColumn> BindItem(Binder& binder, const sql::NamedExpr& item, const Scope& scope);

// Whether a function of this name makes rows, as `explode` does.
bool IsGenerator(const sql::Name& name);
// The columns that a generator makes. The node is a kUnnest, which has yet to be given its input.
Rows BindGenerator(Binder& binder, const sql::Name& name,
                   const std::vector<sql::ExprPtr>& arguments, const Scope& scope);

// The node is a projection of exactly the columns.
Rows BindQuery(Binder& binder, const sql::Query& query, Correlation* outer);
// `query` gives the ORDER BY and LIMIT. The select list is computed over `input`.
Rows BindSelect(Binder& binder, const sql::Select& select, const sql::Query& query, Rows input,
                Correlation* outer);
Rows BindFrom(Binder& binder, const sql::TableRef& table, Correlation* outer);
Rows BindJoin(Binder& binder, const sql::Join& join, Correlation* outer);
Rows BindPivot(Binder& binder, const sql::Pivot& pivot, Correlation* outer);
Rows BindUnpivot(Binder& binder, const sql::Unpivot& unpivot, Correlation* outer);
// Of its first `count` inputs.
Rows BindSetOperation(Binder& binder, const sql::SetOperation& operation, size_t count,
                      Correlation* outer);
Rows Combine(Binder& binder, const sql::SetOperation& operation, std::vector<Rows> inputs);
// A table of WITH RECURSIVE, and a use of it inside itself.
Rows BindRecursive(Binder& binder, Binder::CommonTable& table);
Rows BindLastRound(Binder& binder, Binder::Recursion& recursion);
// The count of LIMIT and its like.
int64_t BindCount(Binder& binder, const sql::Expr& expr, const char* clause);
void ApplyAlias(Rows& rows, const sql::TableAlias& alias);

// The name that Spark gives the column of an expression without an alias.
std::string ColumnName(const sql::Expr& expr);

}  // namespace sandur::analyzer
