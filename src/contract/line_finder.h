#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "contract/contract.h"

namespace sandur::contract {

// Finds where a contract declares things.
class LineFinder {
 public:
  explicit LineFinder(const Contract& contract);

  // The line of a column, constraint or property; failing that, of what would hold it.
  size_t LineOf(const std::vector<std::string>& path) const;

 private:
  // By name, in folded case.
  using Lines = std::map<std::string, std::set<size_t>>;

  void Index(const ScriptStatement& statement);

  size_t first_line_;
  // What belongs to the table, and what to a struct.
  Lines top_;
  Lines nested_;
};

}  // namespace sandur::contract
