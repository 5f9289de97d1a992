#pragma once

#include <string>
#include <vector>

#include "contract/project.h"

namespace sandur::contract {

// Staging announces what a commit would do, so give these a transaction that ignores notices.
std::vector<TablePlan> Plan(command::Transaction& transaction, const Project& project);
std::vector<TablePlan> Diff(const command::Transaction& transaction, const Project& before,
                            const Project& after);

// TablePlan::basis. It ignores what writing rows changes. `table` is null if there is none.
std::string BasisOf(const command::Target& target, const SnapshotPtr& table);

}  // namespace sandur::contract
