#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "sql/statement.h"
#include "sql/token_stream.h"

// The rules of the grammar that more than one file uses. Each Read consumes its construct or
// throws; each TryRead consumes nothing unless its construct starts at the next token.
namespace sandur::sql {

// An expression from `begin` through the last token taken.
template <typename Node>
ExprPtr MakeExpr(const TokenStream& in, size_t begin, Node node) {
  return std::make_shared<const Expr>(std::move(node), in.SpanFrom(begin));
}

// read_literal.cc and read_interval.cc
ExprPtr TryReadLiteral(TokenStream& in);
std::optional<Literal> TryReadInterval(TokenStream& in);

// read_expression.cc
ExprPtr ReadExpression(TokenStream& in);
// Stops before AND, OR, IN, LIKE, BETWEEN and IS.
ExprPtr ReadValueExpression(TokenStream& in);
// The text of an expression that a table will keep.
std::string ReadStoredExpression(TokenStream& in);

// read_operand.cc
ExprPtr ReadOperand(TokenStream& in);
// An expression or a star.
ExprPtr ReadArgument(TokenStream& in);
// The same, with an optional alias.
NamedExpr ReadNamedExpression(TokenStream& in);
// Whether it is a bare word, such as ALL.
bool IsOneName(const Expr& value);

// read_call.cc: after the name, at the "(".
ExprPtr ReadCall(TokenStream& in, Name name);
Window ReadWindow(TokenStream& in);
struct Direction {
  bool descending = false;
  bool nulls_first = true;
};
// [ASC | DESC] [NULLS FIRST | NULLS LAST].
Direction ReadDirection(TokenStream& in);
SortItem ReadSortItem(TokenStream& in);

// read_query.cc
bool AtQuery(const TokenStream& in, size_t ahead = 0);
bool AtQueryInParentheses(const TokenStream& in);
// Whether the next word starts a clause of a query, and so is no alias.
bool AtClause(const TokenStream& in);
QueryPtr ReadQuery(TokenStream& in);
QueryPtr ReadQueryInParentheses(TokenStream& in);
// Empty if there is no WITH.
std::vector<CommonTable> ReadWith(TokenStream& in);
QueryPtr ReadValues(TokenStream& in);
Error UndefinedWindow(const Identifier& name);

// read_group_by.cc: after GROUP.
void ReadGroupBy(TokenStream& in, Select& select);

// read_pivot.cc: `input` with the PIVOT or UNPIVOT that follows, or else null.
TableRefPtr TryReadPivot(TokenStream& in, const TableRefPtr& input);
bool AtPivot(const TokenStream& in);

// read_from.cc
TableRefPtr ReadFrom(TokenStream& in);
// `from`, joined with each LATERAL VIEW that follows.
TableRefPtr ReadLateralViews(TokenStream& in, TableRefPtr from);
// One table, subquery or function, with its alias.
TableRefPtr ReadTable(TokenStream& in);
// A table's name, without alias or time travel.
TableRefPtr ReadNamedTable(TokenStream& in);
std::optional<TableAlias> TryReadTableAlias(TokenStream& in);
std::vector<Identifier> ReadColumnList(TokenStream& in);

// read_column.cc
Type ReadType(TokenStream& in);
Name ReadColumnName(TokenStream& in);
struct ColumnDefinition {
  Field field;
  std::vector<RenamedFrom> renames{};
  std::vector<CheckDefinition> checks{};
  std::optional<ColumnPosition> position{};
};
// The type and clauses after a column's name.
ColumnDefinition ReadColumnDefinition(TokenStream& in, const ColumnPath& path);
std::optional<ColumnPosition> TryReadPosition(TokenStream& in);
// [CONSTRAINT name] CHECK (...).
std::optional<CheckDefinition> TryReadCheck(TokenStream& in);
Properties ReadProperties(TokenStream& in);
std::string ReadPropertyKey(TokenStream& in);

// read_create.cc and read_alter.cc: after CREATE, REPLACE, ALTER and COMMENT ON.
Statement ReadCreate(TokenStream& in);
Statement ReadReplace(TokenStream& in);
Statement ReadAlter(TokenStream& in);
Statement ReadCommentOn(TokenStream& in);
PartitionTransform ReadPartitionTransform(TokenStream& in);
// NAMESPACE, DATABASE or SCHEMA.
bool AcceptNamespaceWord(TokenStream& in);

// read_write.cc: after INSERT, COPY INTO, UPDATE and DELETE.
Insert ReadInsert(TokenStream& in, std::vector<CommonTable> with);
Statement ReadCopyInto(TokenStream& in);
Update ReadUpdate(TokenStream& in, std::vector<CommonTable> with);
Delete ReadDelete(TokenStream& in, std::vector<CommonTable> with);
// An expression. `text` gets it as written.
ExprPtr ReadWithText(TokenStream& in, std::string& text);
Assignment ReadAssignment(TokenStream& in);
std::optional<Identifier> TryReadTargetAlias(TokenStream& in);

// read_merge.cc: after MERGE.
Merge ReadMerge(TokenStream& in, std::vector<CommonTable> with);

// read_maintenance.cc: after CALL, OPTIMIZE, REORG, VACUUM, RESTORE and ERASE.
CallProcedure ReadProcedureCall(TokenStream& in);
Optimize ReadOptimize(TokenStream& in);
Optimize ReadReorg(TokenStream& in);
Vacuum ReadVacuum(TokenStream& in);
Restore ReadRestore(TokenStream& in);
Erase ReadErase(TokenStream& in);
// After ALTER TABLE and its name: making or dropping a branch or tag.
std::optional<Statement> TryReadRefChange(TokenStream& in, const Name& table);

// read_inspect.cc: after SHOW, DESCRIBE, SET and RESET.
Statement ReadShow(TokenStream& in);
Statement ReadDescribe(TokenStream& in);
Statement ReadSet(TokenStream& in);
Statement ReadReset(TokenStream& in);

}  // namespace sandur::sql
