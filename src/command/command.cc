#include "command/command.h"

#include <type_traits>

#include "core/text.h"

namespace sandur::command {
namespace {

constexpr int kMostRuns = 10;

template <typename Statement, typename... Kinds>
constexpr bool kIsOneOf = (std::is_same_v<Statement, Kinds> || ...);

template <typename Statement>
constexpr bool kWrites =
    kIsOneOf<Statement, sql::CreateNamespace, sql::DropNamespace, sql::CreateTable, sql::DropTable,
             sql::RenameTable, sql::TruncateTable, sql::AlterTable, sql::Insert, sql::CopyInto,
             sql::Update, sql::Delete, sql::Merge>;

}  // namespace

void RequireWritable(const Context& context) {
  if (context.read_only) {
    throw Error(errc::kReadOnly, "the statement would write, and the session is read-only")
        .Hint("Run without --read-only.");
  }
}

Outcome Execute(Workspace& workspace, const sql::Statement& statement,
                const Parameters& parameters) {
  TableIds ids;
  for (int run = 1;; ++run) {
    try {
      Transaction transaction(workspace, parameters, &ids);
      return std::visit(
          [&]<typename Statement>(const Statement& parsed) {
            if constexpr (kWrites<Statement>) RequireWritable(workspace.context());
            return Run(transaction, parsed);
          },
          statement);
    } catch (const Error& error) {
      if (error.code() != errc::kConcurrentModification) throw;
      if (run == kMostRuns) {
        throw error.Hint(
            Format("Nothing was written, in {} runs of the statement. Run it again when the table "
                   "is less busy.",
                   kMostRuns));
      }
    }
    BackOff(run);
  }
}

Outcome Run(Transaction& transaction, const sql::QueryStatement& statement) {
  const analyzer::Query query = analyzer::AnalyzeQuery(transaction.environment(), *statement.query);
  return {.fields = query.output, .rows = transaction.workspace().engine().Run(query)};
}

}  // namespace sandur::command
