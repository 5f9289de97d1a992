#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "delta/log.h"

namespace sandur::delta {

// The reconciled actions of one version.
struct LogState {
  Scope scope = Scope::kDefinition;
  Summary summary{};
  // From Scope::kLiveFiles on: the files, oldest first, and the log files that were read.
  AddFiles files{};
  std::vector<std::string> sources{};
  // For Scope::kEverything: remove actions, and txn actions by application.
  std::vector<std::shared_ptr<const Json>> tombstones{};
  std::map<std::string, Json> transactions{};
};

// Starts from the newest checkpoint that can be read, or else from the first commit.
LogState Replay(const Log& log, int64_t version, Scope scope);

// The state at `version`, given that at an earlier one, and in the same scope.
LogState ReplayOnto(const Log& log, int64_t version, int64_t earlier, const LogState& state);

}  // namespace sandur::delta
