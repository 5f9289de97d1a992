#pragma once

#include <string>
#include <vector>

#include "sandur/contract.h"

namespace sandur::cli {

// The contracts that a file or folder of a Git checkout had at `revision`; none if it is newer.
std::vector<ContractFile> ReadContractFilesAt(const std::string& revision, const std::string& path);

}  // namespace sandur::cli
