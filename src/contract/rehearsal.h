#pragma once

#include <vector>

#include "contract/difference.h"

namespace sandur::contract {

// Stages the differences on the table without committing, so that the format's own rules decide
// what is possible, what needs a property first, and what raises a version.
std::vector<ContractChange> Rehearse(const command::Transaction& transaction,
                                     const command::LoadedTable& table, const Contract& contract,
                                     std::vector<Difference> differences);

}  // namespace sandur::contract
