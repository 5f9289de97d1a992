#pragma once

#include "command/workspace.h"
#include "sandur/contract.h"

namespace sandur::contract {

WriteSummary Apply(command::Workspace& workspace, const TablePlan& plan, Allowances allowed);

}  // namespace sandur::contract
