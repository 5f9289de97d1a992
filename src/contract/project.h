#pragma once

#include <map>
#include <string>
#include <vector>

#include "contract/contract.h"

namespace sandur::contract {

// The contract that counts for each table, by a key that every spelling of its name shares.
using Project = std::map<std::string, Contract>;

// Throws if two files define one table, unless they are versions of one file.
Project ParseProject(const command::Transaction& transaction,
                     const std::vector<ContractFile>& files, const sql::VariableLookup& variables);

}  // namespace sandur::contract
