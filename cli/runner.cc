#include "runner.h"

#include <chrono>
#include <format>
#include <ostream>

#include "interrupt.h"
#include "sandur/fit_tables.h"
#include "terminal.h"
#include "text.h"

namespace sandur::cli {
namespace {

// "Updated 1 row, added 1 file, removed 1 file. Version 3. "
std::string Describe(const WriteSummary& summary) {
  if (!summary.committed) return "No change. ";
  std::string text;
  const auto add = [&](std::string_view verb, int64_t count, std::string_view noun) {
    if (count == 0) return;
    text += std::format("{}{} {}", text.empty() ? "" : ", ", verb, Counted(count, noun));
  };
  add("inserted", summary.rows_inserted, "row");
  add("updated", summary.rows_updated, "row");
  add("deleted", summary.rows_deleted, "row");
  add("added", summary.files_added, "file");
  add("removed", summary.files_removed, "file");
  if (!text.empty()) {
    text[0] = static_cast<char>(text[0] - 'a' + 'A');
    text += ". ";
  }
  return summary.version ? std::format("{}Version {}. ", text, *summary.version) : text;
}

// Takes the progress bar away before the first row, and can escape all controls but line ends.
class ScreenBuffer final : public std::streambuf {
 public:
  ScreenBuffer(std::streambuf& next, ProgressBar& bar, bool escapes)
      : next_(next), bar_(bar), escapes_(escapes) {}

 protected:
  std::streamsize xsputn(const char* bytes, std::streamsize count) override {
    bar_.Stop();
    if (!escapes_) return next_.sputn(bytes, count);
    const std::string shown = Printable({bytes, static_cast<size_t>(count)}, "\n");
    return next_.sputn(shown.data(), std::ssize(shown)) == std::ssize(shown) ? count : 0;
  }

  int_type overflow(int_type c) override {
    const char byte = traits_type::to_char_type(c);
    return c == traits_type::eof() || xsputn(&byte, 1) == 1 ? 0 : traits_type::eof();
  }

  int sync() override { return next_.pubsync(); }

 private:
  std::streambuf& next_;
  ProgressBar& bar_;
  bool escapes_;
};

}  // namespace

void TellError(const Error& error, size_t first_line) {
  const std::string text = error.Render(first_line);
  const size_t code_end = text.find(']') + 1;
  Tell(Styled(text.substr(0, code_end), Style::kRed) + text.substr(code_end));
}

bool Runner::Run(const std::vector<ScriptStatement>& statements) {
  for (const ScriptStatement& statement : statements) {
    try {
      RunOne(statement.text);
    } catch (const Error& error) {
      TellError(error, statement.line);
      return false;
    }
  }
  return true;
}

void Runner::RunOne(const std::string& statement) {
  const auto start = std::chrono::steady_clock::now();
  ProgressBar bar;
  // At the last moment, since a statement ignores what was cancelled before its start.
  ThrowIfInterrupted();
  Result result = session_.Sql(statement);
  const std::optional<WriteSummary>& summary = result.summary();
  if (Interrupted() && !result.has_rows() && (!summary || summary->committed)) {
    Tell("Notice: Ctrl-C came too late to stop the statement, which has committed.");
  }
  std::string report;
  if (summary) report = Describe(*summary);
  if (result.has_rows()) report += std::format("Fetched {}. ", Counted(Print(result, bar), "row"));
  bar.Stop();
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  Tell(report + Styled(std::format("Time taken: {:.3f} seconds", taken.count()), Style::kDim));
}

int64_t Runner::Print(Result& result, ProgressBar& bar) {
  if (format_ == OutputFormat::kParquet) destination_.Clear();
  const std::optional<size_t> width = destination_.TerminalWidth();
  int64_t rows = 0;
  destination_.Append([&](std::ostream& out) {
    // Rows in a pipe may reach the screen too, as through a pager.
    const bool may_be_seen = width || (bar.enabled() && !destination_.IsFile());
    const bool escapes = width && format_ != OutputFormat::kParquet;
    ScreenBuffer buffer(*out.rdbuf(), bar, escapes);
    std::ostream screen(&buffer);
    if (width) FitTables(screen, *width);
    rows = result.Print(may_be_seen ? screen : out, format_);
  });
  return rows;
}

}  // namespace sandur::cli
