#pragma once

#include <string>
#include <string_view>

#include "io/context.h"
#include "table/table.h"

namespace sandur {

// Commits by giving `bytes`, which no other commit has, the name `location` if that is free. If the
// storage cannot say whether it did, the file is read back, and never written again.
CommitAttempt::Outcome PublishCommit(const Context& context, const std::string& location,
                                     std::string_view bytes);

// The notice for a commit that was found in place after `cause` had left it in doubt.
std::string UnconfirmedCommit(std::string_view cause);

}  // namespace sandur
