#pragma once

#include <string>
#include <vector>

#include "contract/contract.h"
#include "contract/matching.h"

namespace sandur::contract {

// Statements that copy the rows of the contract's table into a new one like `wanted`, which then
// takes over its name. The old table is kept. `wanted.location` is empty unless it must be there.
std::vector<std::string> Migration(const command::Target& target, const TableState& wanted,
                                   const Matches& matches);

}  // namespace sandur::contract
