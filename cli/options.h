#pragma once

#include <optional>
#include <string>
#include <variant>

#include "sandur/session.h"

namespace sandur::cli {

enum ExitStatus : int { kSuccess = 0, kFailure = 1, kBadUsage = 2 };

struct Options {
  SessionOptions session{};
  OutputFormat format = OutputFormat::kTable;
  std::optional<std::string> output{};
  // At most one of these three is set.
  std::optional<std::string> sql{};
  std::optional<std::string> script{};
  std::optional<std::string> files_of{};
};

// Gives a status once it has printed the help, the version or a usage error. Throws Error if the
// properties file cannot be read.
std::variant<Options, ExitStatus> ParseOptions(int argc, const char* const* argv);

}  // namespace sandur::cli
