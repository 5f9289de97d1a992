#pragma once

#include <string_view>

namespace sandur {

// Like "0.1.0". Recorded in the files and commits that we write.
std::string_view EngineVersion();

}  // namespace sandur
