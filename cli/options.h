#pragma once

#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "sandur/contract.h"
#include "sandur/session.h"

namespace sandur::cli {

enum ExitStatus : int { kSuccess = 0, kFailure = 1, kBadUsage = 2, kFinding = 3 };

struct ContractOptions {
  enum class Verb { kExport, kPlan, kApply, kDiff, kHistory, kCheck };

  Verb verb = Verb::kPlan;
  // One table or path, or two paths for a diff that is not against Git.
  std::vector<std::string> operands{};
  ReportFormat format = ReportFormat::kText;
  Allowances allowed{};
  std::optional<std::string> against{};
  ContractData data{};
};

struct Options {
  SessionOptions session{};
  OutputFormat format = OutputFormat::kTable;
  std::optional<std::string> output{};
  // At most one of these four is set.
  std::optional<std::string> sql{};
  std::optional<std::string> script{};
  std::optional<std::string> files_of{};
  std::optional<ContractOptions> contract{};
};

// Gives a status once it has printed the help, the version or a usage error. Throws Error if the
// properties file cannot be read.
std::variant<Options, ExitStatus> ParseOptions(int argc, const char* const* argv);

}  // namespace sandur::cli
