#include <algorithm>

#include "command/alter_actions.h"
#include "command/command.h"
#include "command/definitions.h"
#include "core/text.h"
#include "write/constraints.h"
#include "write/edit_rows.h"

namespace sandur::command {
namespace {

// A stored expression names columns in its text, so they must keep their names and types.
void CheckStillReads(const Schema& before, const Schema& after, const std::string& sql,
                     const std::string& user, const std::string& cure) {
  for (const FieldId id : analyzer::ReferencedFields(before, sql)) {
    const FieldChain old_chain = before.ChainOf(id);
    const FieldChain new_chain = after.ChainOf(id);
    if (!new_chain.empty() &&
        EqualsIgnoreCase(QuotePath(PathOf(old_chain)), QuotePath(PathOf(new_chain))) &&
        SameType(old_chain.back()->type, new_chain.back()->type)) {
      continue;
    }
    throw Error(errc::kColumnInUse,
                Format("cannot drop, rename or change the type of `{}`: {} uses it",
                       Join(PathOf(old_chain), "."), user))
        .Hint(cure);
  }
}

void CheckExpressionsSurvive(const TableDefinition& before, const TableDefinition& after) {
  const auto reshapes = [](const FieldDifference& d) {
    return d.after == nullptr || d.Renamed() || d.Retyped();
  };
  if (std::ranges::none_of(DiffSchemas(before.schema, after.schema), reshapes)) return;
  for (const CheckConstraint& check : before.checks) {
    if (!std::ranges::contains(after.checks, check)) continue;
    CheckStillReads(before.schema, after.schema, check.sql,
                    Format("the constraint `{}` ({})", check.name, check.sql),
                    "DROP CONSTRAINT first, and add it again afterwards if it still applies.");
  }
  for (const Field& field : before.schema.fields) {
    if (!field.generated_sql || after.schema.Find(field.id) == nullptr) continue;
    CheckStillReads(before.schema, after.schema, *field.generated_sql,
                    Format("the generated column `{}`", field.name),
                    "Drop the generated column first.");
  }
}

// Staging may turn a request into a change that the definition does not show, such as a version.
bool ChangesAnything(const TableState& before, const TableState& after) {
  return before.definition != after.definition ||
         before.derived_properties != after.derived_properties ||
         before.min_reader_version != after.min_reader_version ||
         before.min_writer_version != after.min_writer_version || before.features != after.features;
}

// Whether rows that were never checked may now break a rule.
bool TightensRules(const TableDefinition& before, const TableDefinition& after) {
  const auto required = [](const FieldDifference& d) {
    return d.before != nullptr && d.after != nullptr && d.before->nullable && !d.after->nullable;
  };
  return std::ranges::any_of(DiffSchemas(before.schema, after.schema), required) ||
         std::ranges::any_of(after.checks, [&](const CheckConstraint& check) {
           return !std::ranges::contains(before.checks, check);
         });
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::AlterTable& statement) {
  const LoadedTable table = transaction.Load(statement.table);
  const TableDefinition& before = table.snapshot->definition();
  Change change{.operation = Operation::kAlter, .read = table.snapshot};
  TableDefinition wanted = before;
  for (const sql::AlterAction& action : statement.actions)
    change.description = ApplyAction(transaction, wanted, action);
  CheckStorable({.properties = wanted.properties});
  CheckExpressionsSurvive(before, wanted);

  const SnapshotPtr after = transaction.Stage(table, wanted, StageMode::kAlter);
  CheckDefaultsKept(wanted.schema, after->schema());
  if (ChangesAnything(table.snapshot->state(), after->state())) change.staged = after;

  StagedFiles staged(transaction.context(), table.snapshot->state().location);
  if (TightensRules(before, wanted)) {
    write::VerifyExistingRows(transaction.BeginWrite(table.target, table.snapshot, staged), wanted);
    change.read_filter = Predicate::Constant(true);
  }
  if (after->state().needs_rewrite)
    write::RewriteAllFiles(transaction.BeginWrite(table.target, after, staged), change);
  return {.summary = transaction.Commit(*table.target.table, std::move(change), staged)};
}

}  // namespace sandur::command
