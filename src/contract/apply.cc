#include "contract/apply.h"

#include "command/alter_table.h"
#include "command/create_table.h"
#include "contract/plan.h"
#include "core/text.h"

namespace sandur {

bool Allowances::Cover(const ContractChange& change) const {
  if (change.obstacle) return false;
  if (change.impact == Impact::kDestructive) return destructive;
  return breaking || change.impact == Impact::kSafe || change.impact == Impact::kDependsOnData;
}

namespace contract {
namespace {

// Rows that arrive while existing ones are being verified make a run start again.
constexpr int kMostRuns = 10;

struct Statements {
  std::vector<sql::CreateNamespace> namespaces;
  std::optional<sql::CreateTable> create;
  std::vector<sql::AlterTable> alters;
};

Statements Parse(const TablePlan& plan, Allowances allowed) {
  Statements statements;
  for (const ContractChange& change : plan.changes) {
    if (!allowed.Cover(change)) {
      throw Error(errc::kInvalidContract,
                  Format("cannot apply {} to {}: {}", change.rule, plan.table,
                         change.obstacle.value_or("it has not been allowed")));
    }
    for (const std::string& text : change.statements) {
      sql::Statement statement = sql::ParseDeclaration(text);
      if (auto* name_space = std::get_if<sql::CreateNamespace>(&statement)) {
        statements.namespaces.push_back(std::move(*name_space));
      } else if (auto* create = std::get_if<sql::CreateTable>(&statement)) {
        statements.create = std::move(*create);
      } else {
        statements.alters.push_back(std::get<sql::AlterTable>(std::move(statement)));
      }
    }
  }
  return statements;
}

}  // namespace

WriteSummary Apply(command::Workspace& workspace, const TablePlan& plan, Allowances allowed) {
  if (plan.changes.empty()) return {};
  const auto [namespaces, create, alters] = Parse(plan, allowed);
  command::RequireWritable(workspace.context());
  for (int run = 1;; ++run) {
    command::Transaction transaction(workspace, {});
    const command::Target target = command::FindTarget(workspace, sql::ParseName(plan.table));
    const SnapshotPtr table = transaction.Latest(target);
    if (BasisOf(target, table) != plan.basis || (!table && !create)) {
      throw Error(errc::kConcurrentModification,
                  Format("the definition of {} has changed since the plan was made", plan.table))
          .Hint("The table was not changed. Plan again.");
    }
    try {
      for (const sql::CreateNamespace& statement : namespaces) command::Run(transaction, statement);
      return create ? command::CreateTable(transaction, *create, nullptr, alters)
                          .value_or(WriteSummary())
                    : command::AlterTable(transaction, {target, table}, alters);
    } catch (const Error& error) {
      if (error.code() != errc::kConcurrentModification || run == kMostRuns) throw;
    }
    BackOff(run);
  }
}

}  // namespace contract
}  // namespace sandur
