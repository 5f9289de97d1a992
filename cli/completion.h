#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sandur/session.h"

namespace sandur::cli {

struct Completions {
  // The text just before the cursor that a choice replaces.
  std::string typed{};
  // Sorted, and spelled as SQL.
  std::vector<std::string> choices{};
};

// Keywords, tables, and the columns of the tables that the statement at the cursor names on either
// side of it. Reads only metadata.
Completions Complete(Session& session, std::string_view before, std::string_view after);

// What all of `choices` start with, ignoring case. There must be one at least.
std::string SharedStart(const std::vector<std::string>& choices);

}  // namespace sandur::cli
