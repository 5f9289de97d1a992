#include "command/show_create_table.h"
#include "contract/apply.h"
#include "contract/check.h"
#include "contract/history.h"
#include "contract/plan.h"
#include "core/stack.h"
#include "core/text.h"
#include "session/result_state.h"
#include "session/session_options.h"

namespace sandur {
namespace {

Context WithoutNotices(Context context) {
  context.notice = [](const std::string&) {};
  return context;
}

}  // namespace

struct Contracts::State {
  explicit State(const SessionOptions& options)
      : workspace(ContextOf(options), WarehouseOf(options)),
        rehearsals(WithoutNotices(workspace.context()), WarehouseOf(options)),
        variables([defined = options.variables, conf = options.conf](const std::string& name) {
          return GetText(defined, name).or_else([&] { return GetText(conf, name); });
        }) {}

  // Runs one call of the API in a transaction of its own.
  template <typename Action>
  auto Call(command::Workspace& in, Action action) {
    in.context().cancellation->Reset();
    try {
      return WithAmpleStack([&] {
        command::Transaction transaction(in, {});
        return action(transaction);
      });
    } catch (...) {
      throw CurrentError();
    }
  }

  command::Workspace workspace;
  // The same tables, for changes that are only tried.
  command::Workspace rehearsals;
  sql::VariableLookup variables;
};

Contracts::Contracts(const SessionOptions& options) : state_(std::make_unique<State>(options)) {}
Contracts::Contracts(Contracts&&) noexcept = default;
Contracts& Contracts::operator=(Contracts&&) noexcept = default;
Contracts::~Contracts() = default;

std::string Contracts::Export(std::string_view table) {
  return state_->Call(state_->workspace, [&](command::Transaction& transaction) {
    const auto [target, snapshot] = transaction.Load(sql::ParseName(table));
    return Join(command::CreateTableSql(target, snapshot->state()), ";\n") + ";\n";
  });
}

std::vector<TablePlan> Contracts::Plan(const std::vector<ContractFile>& files) {
  return state_->Call(state_->rehearsals, [&](command::Transaction& transaction) {
    return contract::Plan(transaction,
                          contract::ParseProject(transaction, files, state_->variables));
  });
}

WriteSummary Contracts::Apply(const TablePlan& plan, Allowances allowed) {
  return state_->Call(state_->workspace, [&](command::Transaction& transaction) {
    return contract::Apply(transaction.workspace(), plan, allowed);
  });
}

std::vector<TablePlan> Contracts::Diff(const std::vector<ContractFile>& before,
                                       const std::vector<ContractFile>& after) {
  return state_->Call(state_->rehearsals, [&](command::Transaction& transaction) {
    const contract::Project old = contract::ParseProject(transaction, before, state_->variables);
    return contract::Diff(transaction, old,
                          contract::ParseProject(transaction, after, state_->variables));
  });
}

std::vector<SchemaRevision> Contracts::History(std::string_view table) {
  return state_->Call(state_->workspace, [&](command::Transaction& transaction) {
    return contract::History(transaction, sql::ParseName(table));
  });
}

DataReport Contracts::Check(const ContractFile& file, const ContractData& data) {
  const contract::Contract parsed =
      state_->Call(state_->rehearsals, [&](command::Transaction& transaction) {
        return contract::ParseContract(transaction, file, state_->variables);
      });
  return state_->Call(state_->workspace, [&](command::Transaction& transaction) {
    return contract::Check(transaction, parsed, data);
  });
}

void Contracts::Cancel() noexcept { state_->workspace.context().cancellation->Request(); }

}  // namespace sandur
