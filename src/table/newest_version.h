#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>

#include "io/context.h"

// A local folder with a file for each version takes ever longer to list. For a moment after one
// listing, its newest version is found by asking for the next few names instead.
namespace sandur {

// Call it with what a listing of the whole folder found.
void NoteNewestVersion(const Context& context, const std::string& folder, int64_t version);

// Empty if the folder must be listed. `exists` tells whether a version's file is there. `hinted`
// gives the version that the table's hint names, which writers move on before they remove the
// versions below it.
std::optional<int64_t> ProbeNewestVersion(const Context& context, const std::string& folder,
                                          const std::function<bool(int64_t)>& exists,
                                          const std::function<std::optional<int64_t>()>& hinted);

}  // namespace sandur
