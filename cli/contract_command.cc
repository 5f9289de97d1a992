#include "contract_command.h"

#include <algorithm>
#include <ostream>
#include <utility>

#include "destination.h"
#include "git_files.h"
#include "interrupt.h"
#include "text.h"

namespace sandur::cli {
namespace {

using Plans = std::vector<TablePlan>;

template <typename Predicate>
int64_t CountChanges(const Plans& plans, Predicate matches) {
  int64_t count = 0;
  for (const TablePlan& plan : plans) count += std::ranges::count_if(plan.changes, matches);
  return count;
}

int64_t CountChanges(const Plans& plans) {
  return CountChanges(plans, [](const ContractChange&) { return true; });
}

int64_t CountUncovered(const Plans& plans, Allowances allowed) {
  return CountChanges(plans, [&](const ContractChange& change) { return !allowed.Cover(change); });
}

std::vector<ContractFile> ReadProject(const std::string& path) {
  std::vector<ContractFile> files = ReadContractFiles(path);
  if (files.empty()) throw Error(errc::kInvalidContract, path + " holds no .sql file");
  return files;
}

class ContractCommand {
 public:
  ContractCommand(const Options& options, const ContractOptions& command)
      : command_(command),
        contracts_(options.session),
        interrupt_handler_([this] { contracts_.Cancel(); }),
        destination_(options.output) {}

  ExitStatus Run() {
    const bool found = RunVerb();
    destination_.Publish();
    return found ? kFinding : kSuccess;
  }

 private:
  // Each verb says whether it has a finding.
  bool RunVerb() {
    using enum ContractOptions::Verb;
    switch (command_.verb) {
      case kExport:
        destination_.Append(
            [text = contracts_.Export(subject())](std::ostream& out) { out << text; });
        return false;
      case kHistory:
        Print(contracts_.History(subject()));
        return false;
      case kPlan:
        return Plan();
      case kApply:
        return Apply();
      case kDiff:
        return Diff();
      case kCheck:
        return Check();
    }
    std::unreachable();
  }

  const std::string& subject() const { return command_.operands.front(); }

  template <typename Report>
  void Print(const Report& report) {
    destination_.Append([&](std::ostream& out) { PrintReport(report, command_.format, out); });
  }

  void PrintAndSum(const Plans& plans) {
    Print(plans);
    const int64_t changes = CountChanges(plans);
    Tell(changes == 0
             ? "No changes."
             : Counted(changes, "change") + ", " + std::to_string(CountUncovered(plans, {})) +
                   " breaking or destructive.");
  }

  bool Plan() {
    const Plans plans = contracts_.Plan(ReadProject(subject()));
    PrintAndSum(plans);
    return CountChanges(plans) > 0;
  }

  bool Diff() {
    const std::vector<ContractFile> after = ReadContractFiles(command_.operands.back());
    const std::vector<ContractFile> before = command_.against
                                                 ? ReadContractFilesAt(*command_.against, subject())
                                                 : ReadContractFiles(subject());
    if (before.empty() && after.empty())
      throw Error(errc::kInvalidContract, subject() + " holds no .sql file");
    const Plans plans = contracts_.Diff(before, after);
    PrintAndSum(plans);
    return CountUncovered(plans, {}) > 0;
  }

  bool Apply() {
    const Plans plans = contracts_.Plan(ReadProject(subject()));
    PrintAndSum(plans);
    if (CountUncovered(plans, command_.allowed) > 0) {
      Tell("Nothing was applied: " + Refusal(plans));
      return true;
    }
    for (const TablePlan& plan : plans) {
      ThrowIfInterrupted();
      if (contracts_.Apply(plan, command_.allowed).committed)
        Tell("Applied " + Counted(std::ssize(plan.changes), "change") + " to " +
             Printable(plan.table) + ".");
    }
    return false;
  }

  std::string Refusal(const Plans& plans) const {
    if (CountUncovered(plans, {.breaking = true, .destructive = true}) > 0)
      return "a change is not possible in place.";
    const Allowances allowed = command_.allowed;
    const bool breaking =
        CountUncovered(plans, {.breaking = allowed.breaking, .destructive = true}) > 0;
    const bool destructive =
        CountUncovered(plans, {.breaking = true, .destructive = allowed.destructive}) > 0;
    return std::string("these changes need ") + (breaking ? "--allow-breaking" : "") +
           (breaking && destructive ? " and " : "") + (destructive ? "--allow-destructive" : "") +
           ".";
  }

  bool Check() {
    const std::vector<ContractFile> files = ReadProject(subject());
    if (files.size() > 1)
      throw Error(errc::kInvalidArgument,
                  "check takes one contract, and " + subject() + " holds several");
    const DataReport report = contracts_.Check(files.front(), command_.data);
    Print(report);
    Tell("Checked " + Counted(report.rows, "row") + ": " +
         Counted(std::ssize(report.violations), "rule") + " violated.");
    return !report.violations.empty();
  }

  const ContractOptions& command_;
  Contracts contracts_;
  InterruptHandler interrupt_handler_;
  Destination destination_;
};

}  // namespace

ExitStatus RunContractCommand(const Options& options, const ContractOptions& command) {
  return ContractCommand(options, command).Run();
}

}  // namespace sandur::cli
