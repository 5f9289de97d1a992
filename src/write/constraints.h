#pragma once

#include <string>
#include <vector>

#include "write/write_context.h"

namespace sandur::write {

// The one place where rows are held to a table's rules. Safe to share between threads.
class Constraints {
 public:
  // For rows that have only the given top-level columns. Conditions are checked if that is all of
  // them. Throws if a condition cannot be evaluated.
  Constraints(const WriteContext& write, const std::vector<size_t>& columns);

  // One more condition for rows with all columns. `description` is as in Condition.
  void Require(const std::string& description, const std::string& sql);

  // Returns the rows as they are to be stored, or throws, naming the column, the rule and a row.
  Batch Enforce(const Batch& batch) const;

 private:
  struct Condition {
    // Completes "a row violates ...".
    std::string description;
    analyzer::Query violations;
    // The same for rows of only the columns that it reads, which is far cheaper to run.
    std::vector<int> columns{};
    std::vector<Field> fields{};
    analyzer::Query narrow{};
  };

  bool Holds(const Condition& condition, const Batch& batch) const;

  const WriteContext& write_;
  std::vector<Field> fields_;
  std::vector<Condition> conditions_;
};

// Rows of some of the table's columns, with text padded, trimmed or made NULL as it is stored.
Batch AsStored(const WriteContext& write, const Batch& batch, const std::vector<Field>& fields);
// The one value of `rows` as it is stored, or NULL if it is nested. Throws if it does not fit.
Value StoredDefault(BatchReader& rows, const Field& field);
// What a generated column's value must satisfy.
std::string GeneratedCondition(const Field& field);

// Whether a change to some columns can be checked only against the whole new row.
bool HasRowConditions(const TableDefinition& definition);

// Throws unless the table's rows satisfy every NOT NULL and CHECK that `wanted` adds to it.
void VerifyExistingRows(const WriteContext& write, const TableDefinition& wanted);

}  // namespace sandur::write
