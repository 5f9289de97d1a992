#include "program.h"

#include <unistd.h>

#include <csignal>
#include <new>

#include "contract_command.h"
#include "file_tree.h"
#include "input.h"
#include "interrupt.h"
#include "options.h"
#include "runner.h"
#include "shell.h"
#include "text.h"

namespace sandur::cli {
namespace {

// Each statement runs as soon as its semicolon has arrived.
bool RunScript(Runner& runner, InputFile& input) {
  ScriptSplitter splitter;
  while (const std::optional<std::string_view> chunk = input.Read()) {
    if (!runner.Run(splitter.Feed(*chunk))) return false;
  }
  // Ctrl-C also ends the program that feeds a pipe, perhaps in the middle of a statement.
  ThrowIfInterrupted();
  return runner.Run(splitter.Finish());
}

bool IsInteractive(const Options& options) {
  return !options.sql && !options.script && isatty(STDIN_FILENO) == 1;
}

bool RunStatements(const Options& options, Session& session, Runner& runner,
                   Confirmation& confirmation) {
  if (options.sql) {
    ScriptSplitter splitter;
    return runner.Run(splitter.Feed(*options.sql)) && runner.Run(splitter.Finish());
  }
  if (IsInteractive(options)) {
    RunShell(session, runner, confirmation);
    return true;
  }
  InputFile input = options.script ? InputFile(*options.script) : InputFile();
  return RunScript(runner, input);
}

ExitStatus Run(Options options) {
  options.session.on_notice = [](std::string_view notice) { Tell("Notice: " + Printable(notice)); };
  if (options.contract) return RunContractCommand(options, *options.contract);
  Confirmation confirmation;
  if (IsInteractive(options)) {
    options.session.confirm = [&](std::string_view question) { return confirmation.Ask(question); };
  }
  Session session(options.session);
  const InterruptHandler interrupt_handler([&] { session.Cancel(); });
  Destination destination(options.output);
  if (options.files_of) {
    const TableFiles files = session.Files(*options.files_of);
    destination.Append([&](std::ostream& out) { PrintFileTree(files, out); });
  } else if (Runner runner(session, options.format, destination);
             !RunStatements(options, session, runner, confirmation)) {
    return kFailure;
  }
  if (options.format == OutputFormat::kParquet && destination.empty()) {
    Tell("Notice: no query ran, so no Parquet file was written");
  } else {
    destination.Publish();
  }
  return kSuccess;
}

}  // namespace

int Main(int argc, const char* const* argv) {
  std::signal(SIGPIPE, SIG_IGN);
  try {
    const std::variant<Options, ExitStatus> parsed = ParseOptions(argc, argv);
    const auto* options = std::get_if<Options>(&parsed);
    return options != nullptr ? Run(*options) : std::get<ExitStatus>(parsed);
  } catch (const PipeClosed&) {
    // Now that temporary files are gone, end as any other program in a pipeline would have.
    std::signal(SIGPIPE, SIG_DFL);
    std::raise(SIGPIPE);
  } catch (const Error& error) {
    TellError(error);
  } catch (const std::bad_alloc&) {
    TellError(Error(errc::kOutOfMemory, "out of memory"));
  } catch (const std::exception& error) {
    TellError(Error(errc::kInternalError, error.what()));
  }
  return kFailure;
}

}  // namespace sandur::cli
