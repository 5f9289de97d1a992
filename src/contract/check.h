#pragma once

#include "contract/contract.h"

namespace sandur::contract {

DataReport Check(command::Transaction& transaction, Contract contract, const ContractData& data);

}  // namespace sandur::contract
