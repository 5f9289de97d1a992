#include "runner.h"

#include <chrono>
#include <format>

#include "interrupt.h"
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

}  // namespace

bool Runner::Run(const std::vector<ScriptStatement>& statements) {
  for (const ScriptStatement& statement : statements) {
    try {
      ThrowIfInterrupted();
      RunOne(statement.text);
    } catch (const Error& error) {
      Tell(error.Render(statement.line));
      return false;
    }
  }
  return true;
}

void Runner::RunOne(const std::string& statement) {
  const auto start = std::chrono::steady_clock::now();
  Result result = session_.Sql(statement);
  const std::optional<WriteSummary>& summary = result.summary();
  if (Interrupted() && !result.has_rows() && (!summary || summary->committed)) {
    Tell("Notice: Ctrl-C came too late to stop the statement, which has committed.");
  }
  std::string report;
  if (summary) report = Describe(*summary);
  if (result.has_rows()) {
    if (format_ == OutputFormat::kParquet) destination_.Clear();
    destination_.Append([&](std::ostream& out) {
      report += std::format("Fetched {}. ", Counted(result.Print(out, format_), "row"));
    });
  }
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  Tell(std::format("{}Time taken: {:.3f} seconds", report, taken.count()));
}

}  // namespace sandur::cli
