#include <nlohmann/json.hpp>
#include <ostream>
#include <utility>

#include "core/text.h"
#include "sandur/contract.h"

namespace sandur {
namespace {

using Json = nlohmann::ordered_json;

std::string NameOf(Impact impact) {
  switch (impact) {
    case Impact::kSafe:
      return "safe";
    case Impact::kDependsOnData:
      return "depends-on-data";
    case Impact::kBreaksWriters:
      return "breaking-for-writers";
    case Impact::kBreaksReaders:
      return "breaking-for-readers";
    case Impact::kDestructive:
      return "destructive";
  }
  std::unreachable();
}

std::string Headline(const ContractChange& change) {
  return Format("[{}] {}: {}", change.rule, NameOf(change.impact), change.message);
}

std::string Rows(int64_t count) { return Format("{} row{}", count, count == 1 ? "" : "s"); }

// Line breaks and tabs are part of a statement; other control characters could steer a terminal.
std::string Printable(const std::string& statement) {
  std::vector<std::string> lines = Split(statement, '\n');
  for (std::string& line : lines) {
    std::vector<std::string> pieces = Split(line, '\t');
    for (std::string& piece : pieces) piece = EscapeControl(piece);
    line = Join(pieces, "\t");
  }
  return Join(lines, "\n");
}

void PrintComment(std::ostream& out, const std::string& text) {
  out << "-- " << EscapeControl(text) << '\n';
}

void PrintJson(std::ostream& out, const Json& object) {
  out << object.dump(-1, ' ', false, Json::error_handler_t::replace) << '\n';
}

Json OrNull(const std::string& text) { return text.empty() ? Json() : Json(text); }

void AddMembers(Json& object, const ContractChange& change) {
  object["rule"] = change.rule;
  object["class"] = NameOf(change.impact);
  object["column"] = OrNull(change.column);
  object["message"] = change.message;
}

std::string EscapeCommand(const std::string& text, std::string_view reserved) {
  std::string escaped;
  for (const char c : Printable(text))
    escaped += reserved.contains(c) ? Format("%{:02X}", static_cast<int>(c)) : std::string(1, c);
  return escaped;
}

void Annotate(std::ostream& out, std::string_view level, const std::string& file, size_t line,
              const std::string& title, const std::vector<std::string>& lines) {
  constexpr std::string_view kInProperty = "%\n:,";
  out << Format("::{} file={},line={},title={}::{}\n", level,
                EscapeCommand(file.starts_with("./") ? file.substr(2) : file, kInProperty), line,
                EscapeCommand(title, kInProperty), EscapeCommand(Join(lines, "\n"), "%\n"));
}

void PrintScript(const TablePlan& plan, std::ostream& out) {
  const auto comment_out = [&](const std::vector<std::string>& statements) {
    for (const std::string& statement : statements) {
      for (const std::string& line : Split(statement + ";", '\n')) PrintComment(out, "  " + line);
    }
  };
  PrintComment(out, Format("{} ({})", plan.table, plan.file));
  for (const ContractChange& change : plan.changes) {
    PrintComment(out, Headline(change));
    if (change.obstacle) {
      PrintComment(out, "  Not possible in place: " + *change.obstacle);
      if (plan.migration.empty()) comment_out(change.statements);
      continue;
    }
    for (const std::string& statement : change.statements) out << Printable(statement) << ";\n";
  }
  if (plan.migration.empty()) return;
  PrintComment(out, "Instead, with writers stopped, copy the rows to a new table:");
  comment_out(plan.migration);
}

void PrintObjects(const TablePlan& plan, std::ostream& out) {
  for (const ContractChange& change : plan.changes) {
    Json object = {{"table", plan.table}, {"file", plan.file}, {"line", change.line}};
    AddMembers(object, change);
    object["statements"] = change.statements;
    if (change.obstacle) {
      object["obstacle"] = *change.obstacle;
      object["migration"] = plan.migration;
    }
    PrintJson(out, object);
  }
}

void PrintAnnotations(const TablePlan& plan, std::ostream& out) {
  for (const ContractChange& change : plan.changes) {
    std::vector<std::string> lines = {Format("{}: {}", plan.table, change.message)};
    if (change.obstacle) lines.push_back("Not possible in place: " + *change.obstacle);
    for (const std::string& statement : change.obstacle ? plan.migration : change.statements)
      lines.push_back(statement + ";");
    const char* level = !Allowances().Cover(change)      ? "error"
                        : change.impact == Impact::kSafe ? "notice"
                                                         : "warning";
    Annotate(out, level, plan.file, change.line,
             Format("{} ({})", change.rule, NameOf(change.impact)), lines);
  }
}

}  // namespace

void PrintReport(const std::vector<TablePlan>& plans, ReportFormat format, std::ostream& out) {
  bool first = true;
  for (const TablePlan& plan : plans) {
    if (plan.changes.empty()) continue;
    if (format == ReportFormat::kJsonl) {
      PrintObjects(plan, out);
    } else if (format == ReportFormat::kGithub) {
      PrintAnnotations(plan, out);
    } else {
      if (!std::exchange(first, false)) out << '\n';
      PrintScript(plan, out);
    }
  }
}

void PrintReport(const std::vector<SchemaRevision>& history, ReportFormat format,
                 std::ostream& out) {
  const bool as_json = format == ReportFormat::kJsonl;
  for (const SchemaRevision& revision : history) {
    if (!as_json)
      out << Format("Version {}, {}\n", revision.version, revision.time.value_or("time unknown"));
    for (const ContractChange& change : revision.changes) {
      if (!as_json) {
        out << "  " << EscapeControl(Headline(change)) << '\n';
        continue;
      }
      Json object = {{"version", revision.version},
                     {"timestamp", OrNull(revision.time.value_or(""))}};
      AddMembers(object, change);
      PrintJson(out, object);
    }
  }
}

void PrintReport(const DataReport& report, ReportFormat format, std::ostream& out) {
  for (const ContractViolation& violation : report.violations) {
    std::vector<std::string> details = violation.samples;
    if (!violation.hint.empty()) details.push_back(violation.hint);
    if (format == ReportFormat::kJsonl) {
      PrintJson(out, {{"file", report.file},
                      {"line", violation.line},
                      {"rule", violation.rule},
                      {"column", OrNull(violation.column)},
                      {"message", violation.message},
                      {"rows", violation.rows},
                      {"samples", violation.samples},
                      {"hint", OrNull(violation.hint)}});
    } else if (format == ReportFormat::kGithub) {
      details.insert(details.begin(),
                     Format("{} of {}: {}", Rows(violation.rows), report.data, violation.message));
      Annotate(out, "error", report.file, violation.line, violation.rule, details);
    } else {
      out << EscapeControl(
                 Format("[{}] {}: {}", violation.rule, Rows(violation.rows), violation.message))
          << '\n';
      for (const std::string& detail : details) out << "  " << EscapeControl(detail) << '\n';
    }
  }
}

}  // namespace sandur
