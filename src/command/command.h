#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "command/transaction.h"
#include "sql/statement.h"

namespace sandur::command {

struct Outcome {
  std::vector<Field> fields{};
  // Null for a statement that gives no rows.
  std::unique_ptr<BatchReader> rows{};
  std::optional<WriteSummary> summary{};
};

// Runs a statement as one transaction, again from the start if it loses to another writer.
Outcome Execute(Workspace& workspace, const sql::Statement& statement,
                const Parameters& parameters);
// The same for any action.
Outcome Execute(Workspace& workspace, const Parameters& parameters,
                const std::function<Outcome(Transaction&)>& action);

// Throws kReadOnly in a read-only session.
void RequireWritable(const Context& context);

Outcome Run(Transaction& transaction, const sql::QueryStatement& statement);
Outcome Run(Transaction& transaction, const sql::CreateNamespace& statement);
Outcome Run(Transaction& transaction, const sql::DropNamespace& statement);
Outcome Run(Transaction& transaction, const sql::Use& statement);
Outcome Run(Transaction& transaction, const sql::DescribeNamespace& statement);
Outcome Run(Transaction& transaction, const sql::ShowCatalogs& statement);
Outcome Run(Transaction& transaction, const sql::ShowCurrentNamespace& statement);
Outcome Run(Transaction& transaction, const sql::ShowNamespaces& statement);
Outcome Run(Transaction& transaction, const sql::ShowTables& statement);
Outcome Run(Transaction& transaction, const sql::ShowViews& statement);
Outcome Run(Transaction& transaction, const sql::CreateView& statement);
Outcome Run(Transaction& transaction, const sql::DropView& statement);
Outcome Run(Transaction& transaction, const sql::CreateTable& statement);
Outcome Run(Transaction& transaction, const sql::DropTable& statement);
Outcome Run(Transaction& transaction, const sql::RenameTable& statement);
Outcome Run(Transaction& transaction, const sql::TruncateTable& statement);
Outcome Run(Transaction& transaction, const sql::AlterTable& statement);
Outcome Run(Transaction& transaction, const sql::Insert& statement);
Outcome Run(Transaction& transaction, const sql::CopyInto& statement);
Outcome Run(Transaction& transaction, const sql::Update& statement);
Outcome Run(Transaction& transaction, const sql::Delete& statement);
Outcome Run(Transaction& transaction, const sql::Merge& statement);
Outcome Run(Transaction& transaction, const sql::SetSetting& statement);
Outcome Run(Transaction& transaction, const sql::ShowSettings& statement);
Outcome Run(Transaction& transaction, const sql::ResetSettings& statement);
Outcome Run(Transaction& transaction, const sql::DescribeTable& statement);
Outcome Run(Transaction& transaction, const sql::DescribeDetail& statement);
Outcome Run(Transaction& transaction, const sql::DescribeHistory& statement);
Outcome Run(Transaction& transaction, const sql::DescribeMapping& statement);
Outcome Run(Transaction& transaction, const sql::DescribeQuery& statement);
Outcome Run(Transaction& transaction, const sql::Explain& statement);
Outcome Run(Transaction& transaction, const sql::ShowCreateTable& statement);
Outcome Run(Transaction& transaction, const sql::ShowColumns& statement);
Outcome Run(Transaction& transaction, const sql::ShowTableProperties& statement);
Outcome Run(Transaction& transaction, const sql::ShowFunctions& statement);
Outcome Run(Transaction& transaction, const sql::DescribeFunction& statement);
Outcome Run(Transaction& transaction, const sql::CallProcedure& statement);
Outcome Run(Transaction& transaction, const sql::Optimize& statement);
Outcome Run(Transaction& transaction, const sql::Vacuum& statement);
Outcome Run(Transaction& transaction, const sql::Restore& statement);
Outcome Run(Transaction& transaction, const sql::SetRef& statement);
Outcome Run(Transaction& transaction, const sql::DropRef& statement);
Outcome Run(Transaction& transaction, const sql::Erase& statement);

}  // namespace sandur::command
