#pragma once

namespace sandur::cli {

// The `sandur` command. Returns its exit status.
int Main(int argc, const char* const* argv);

}  // namespace sandur::cli
