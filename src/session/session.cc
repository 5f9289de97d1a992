#include "sandur/session.h"

#include <cstdlib>
#include <mutex>

#include "command/table_files.h"
#include "command/view.h"
#include "command/write_rows.h"
#include "core/version.h"
#include "io/location.h"
#include "io/open_storage.h"
#include "session/session_state.h"
#include "session/streams.h"
#include "session/without_literals.h"
#include "sql/parser.h"

namespace sandur {

std::string WarehouseOf(const SessionOptions& options) {
  std::string folder = options.warehouse;
  if (const char* variable = std::getenv("SANDUR_WAREHOUSE"); folder.empty() && variable != nullptr)
    folder = variable;
  folder = AbsoluteLocation(folder.empty() ? "sandur-warehouse" : folder);
  if (!IsRemote(folder)) return folder;
  throw Error(errc::kUnsupportedFeature,
              "the warehouse " + folder + " must be a local folder, since it holds catalog.db")
      .Hint("Give a namespace or a table a LOCATION on S3, or use a Hadoop catalog.");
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
  if (options.confirm) context.confirm = options.confirm;
  // Opened again, so that it too can give notices.
  return context.Over(OpenStorage(context));
}

std::string Session::State::Substitute(std::string_view statement, const Properties& first) const {
  return sql::SubstituteVariables(statement, [&](const std::string& name) {
    // As in Spark, SET also defines a variable.
    return GetText(first, name).or_else([&] { return GetText(variables, name); }).or_else([&] {
      return GetText(workspace.context().settings->values(), name);
    });
  });
}

Result Session::State::ResultOf(command::Outcome outcome, const std::string& statement) const {
  const bool has_rows = outcome.rows != nullptr;
  return Result(std::make_unique<Result::State>(
      std::move(outcome), has_rows, workspace.context().settings->time_zone(), statement));
}

SessionOptions Session::State::WithMaskedNotices(SessionOptions options) const {
  if (!options.on_notice) return options;
  options.on_notice = [notify = options.on_notice, values = erased](std::string_view text) {
    notify(values->Mask(std::string(text)));
  };
  return options;
}

Session::Session(const SessionOptions& options) : state_(std::make_unique<State>(options)) {}
Session::Session(Session&&) noexcept = default;
Session& Session::operator=(Session&&) noexcept = default;
Session::~Session() = default;

Result Session::Sql(std::string_view statement, const Parameters& parameters) {
  return state_->Call(std::string(statement), [&](std::string& text) {
    text = state_->Substitute(statement);
    state_->erased->Learn(text, parameters);
    try {
      return state_->ResultOf(
          command::Execute(state_->workspace, sql::ParseStatement(text, &parameters), parameters),
          text);
    } catch (const Error& error) {
      throw state_->erased->Mask(error);
    }
  });
}

WriteSummary Session::Write(ArrowStream rows, const WriteTarget& target, WriteMode mode,
                            const WriteOptions& options) {
  return state_->Call("", [&](std::string&) {
    command::Transaction transaction(state_->workspace, {});
    return command::WriteRows(transaction, command::ViewOfSource(ImportRows(std::move(rows))),
                              target, mode, options);
  });
}

TableFiles Session::Files(std::string_view table) {
  return state_->Call(std::string(table), [&](std::string&) {
    command::Transaction transaction(state_->workspace, {});
    return command::ListTableFiles(transaction, sql::ParseName(table));
  });
}

Properties Session::Conf() const { return state_->workspace.context().settings->values(); }

void Session::SetConf(const std::string& key, const std::optional<std::string>& value) {
  state_->Call("", [&](std::string&) {
    command::Execute(state_->workspace,
                     value ? sql::Statement(sql::SetSetting{key, *value}) : sql::ResetSettings{key},
                     {});
  });
}

void Session::Cancel() noexcept { state_->cancellation->Request(); }

std::string_view Version() { return EngineVersion(); }

}  // namespace sandur
