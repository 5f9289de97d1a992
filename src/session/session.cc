#include "sandur/session.h"

#include <cstdlib>
#include <mutex>

#include "command/table_files.h"
#include "command/write_rows.h"
#include "core/version.h"
#include "io/location.h"
#include "session/result_state.h"
#include "session/session_options.h"
#include "session/streams.h"
#include "sql/parser.h"

namespace sandur {

std::string WarehouseOf(const SessionOptions& options) {
  if (!options.warehouse.empty()) return AbsoluteLocation(options.warehouse);
  const char* from_environment = std::getenv("SANDUR_WAREHOUSE");
  return AbsoluteLocation(from_environment != nullptr && *from_environment != '\0'
                              ? from_environment
                              : "sandur-warehouse");
}

Context ContextOf(const SessionOptions& options) {
  Context context = Context::Local(options.conf, options.read_only);
  if (options.on_notice) {
    context.notice = [notify = options.on_notice,
                      mutex = std::make_shared<std::mutex>()](const std::string& text) {
      const std::scoped_lock lock(*mutex);
      notify(text);
    };
  }
  return context;
}

struct Session::State {
  explicit State(const SessionOptions& options)
      : workspace(ContextOf(options), WarehouseOf(options)),
        cancellation(workspace.context().cancellation),
        variables(options.variables) {}

  // Runs one call of the API. Errors point into `text`, which `action` may replace.
  template <typename Action>
  auto Call(std::string text, Action action) {
    cancellation->Reset();
    try {
      return action(text);
    } catch (...) {
      throw CurrentError().In(text);
    }
  }

  command::Workspace workspace;
  std::shared_ptr<Cancellation> cancellation;
  Properties variables;
};

Session::Session(const SessionOptions& options) : state_(std::make_unique<State>(options)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Result Session::Sql(std::string_view statement, const Parameters& parameters) {
  return state_->Call(std::string(statement), [&](std::string& text) {
    const std::shared_ptr<const Settings> settings = state_->workspace.context().settings;
    // As in Spark, SET also defines a variable.
    text = sql::SubstituteVariables(statement, [&](const std::string& name) {
      return GetText(state_->variables, name).or_else([&] {
        return GetText(settings->values(), name);
      });
    });
    command::Outcome outcome =
        command::Execute(state_->workspace, sql::ParseStatement(text), parameters);
    const bool has_rows = outcome.rows != nullptr;
    return Result(
        std::make_unique<Result::State>(std::move(outcome), has_rows, settings->time_zone(), text));
  });
}

WriteSummary Session::Write(ArrowStream rows, const WriteTarget& target, WriteMode mode,
                            const WriteOptions& options) {
  return state_->Call("", [&](std::string&) {
    return command::WriteRows(state_->workspace, ImportRows(std::move(rows)), target, mode,
                              options);
  });
}

TableFiles Session::Files(std::string_view table) {
  return state_->Call(std::string(table), [&](std::string&) {
    command::Transaction transaction(state_->workspace, {});
    return command::ListTableFiles(transaction, sql::ParseName(table));
  });
}

void Session::Cancel() noexcept { state_->cancellation->Request(); }

std::string_view Version() { return EngineVersion(); }

}  // namespace sandur
