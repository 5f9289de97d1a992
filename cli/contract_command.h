#pragma once

#include "options.h"

namespace sandur::cli {

ExitStatus RunContractCommand(const Options& options, const ContractOptions& command);

}  // namespace sandur::cli
