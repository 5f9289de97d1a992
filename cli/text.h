#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sandur::cli {

std::string_view Trimmed(std::string_view text);
// With control characters as escapes, so that the text cannot steer a terminal.
std::string Printable(std::string_view text);
// "1 row", "2 rows".
std::string Counted(int64_t count, std::string_view noun);
// Writes one line to standard error.
void Tell(std::string_view line);

}  // namespace sandur::cli
