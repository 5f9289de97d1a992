#pragma once

#include <map>
#include <vector>

#include "analyzer/assignment.h"
#include "analyzer/row_change.h"

// The rows that UPDATE and the clauses of MERGE make.
namespace sandur::analyzer {

// By top-level column. Null for a generated column that is to be computed afresh.
using NewValues = std::map<size_t, ExprPtr>;

// The scan of a table that is being changed.
struct ChangeTarget {
  ChangeTarget(Binder& binder, const Relation& relation);

  std::vector<Field> fields;
  // The fields, then the hidden columns.
  Rows rows;
  ExprPtr position;
  ExprPtr file_number;
};

// A SET list, whose values are resolved in `scope`.
NewValues BindAssignments(Binder& binder, const ChangeTarget& target,
                          const std::vector<sql::Assignment>& assignments, const Scope& scope,
                          AssignmentPolicy policy);

struct NewRow {
  NodePtr node;
  // One for each field.
  Exprs values{};
  // The fields that some clause sets or regenerates.
  std::vector<size_t> changed{};
  // The `carried` expressions, as they are known above `node`.
  Exprs carried{};
};

// Applies to each row of `input` the clause whose number is `carried[0]`, and recomputes the
// generated columns that this outdates. A field that the clause does not set has its `unset` value.
// If there is one clause and it applies to every row, `carried[0]` is a literal.
NewRow ComputeRow(Binder& binder, NodePtr input, const std::vector<Field>& fields,
                  const Exprs& unset, const std::map<int, NewValues>& clauses,
                  const Exprs& carried);

// The query that edits the rows of `input`. `clause` and `updates` are as for ComputeRow.
RowChangeQuery BindEdits(Binder& binder, const ChangeTarget& target, NodePtr input,
                         const ExprPtr& clause, const std::map<int, NewValues>& updates,
                         const ExprPtr& kind, bool row_by_row);

ExprPtr KindLiteral(EditKind kind);
// Whether `clause`, as for ComputeRow, is that number.
ExprPtr IsClause(const ExprPtr& clause, int number);

}  // namespace sandur::analyzer
