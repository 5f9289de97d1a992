#pragma once

#include <string>

#include "analyzer/binder.h"

// What may be written to a column, and what is written when nothing is given.
namespace sandur::analyzer {

struct AssignmentRules {
  AssignmentPolicy policy = AssignmentPolicy::kAnsi;
  // Struct fields are matched by name instead of position.
  bool by_name = false;
  // The value is written in the statement, so a string may be a date or timestamp.
  bool literal = false;
  // A struct that is matched by name may not lack fields, which would otherwise be NULL.
  bool needs_every_field = false;
};

// Converts `value` to the field's type. `path` names the field in errors.
ExprPtr Assign(ExprPtr value, const Field& field, const std::string& path, AssignmentRules rules);

// The value of one assignment of UPDATE or MERGE.
ExprPtr BindAssigned(Binder& binder, const sql::Expr& expr, const Scope& scope, const Field& field,
                     const std::string& path, AssignmentPolicy policy);
// The value in PARTITION (p = value), which is cast to the column's type.
ExprPtr PartitionConstant(Binder& binder, const sql::Expr& expr, const Field& field);

// The field's default, or else NULL.
ExprPtr DefaultOf(Binder& binder, const Field& field);
// The value of a generated field, given the rest of its row.
ExprPtr GeneratedValue(Binder& binder, const Field& field, const Columns& row);
// An expression that a table keeps as text. It can hold no subquery, aggregate or random value.
ExprPtr BindStored(Binder& binder, const std::string& text, const Columns* columns);

}  // namespace sandur::analyzer
