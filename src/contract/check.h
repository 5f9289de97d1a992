#pragma once

#include "contract/contract.h"

namespace sandur::contract {

DataReport Check(command::Transaction& transaction, const Contract& contract,
                 const ContractData& data);

}  // namespace sandur::contract
