#pragma once

#include <memory>

#include "delta/replay.h"

namespace sandur::delta {

// What Replay gives, but for `sources`, and perhaps for a wider scope. It reads only the commits
// since the state that the storage's cache knows, if that is of the same history. `stamp` is the
// version's.
std::shared_ptr<const LogState> StateAt(const Log& log, int64_t version, const CommitStamp& stamp,
                                        Scope scope);

}  // namespace sandur::delta
