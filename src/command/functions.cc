#include "analyzer/functions.h"

#include <algorithm>
#include <set>
#include <utility>

#include "command/listing.h"
#include "core/text.h"

// SHOW FUNCTIONS and DESCRIBE FUNCTION.
namespace sandur::command {
namespace {

// "string, int=1 -> string" becomes "name(string, int=1) -> string".
std::string Usage(const std::string& name, std::string_view signature) {
  const size_t arrow = std::min(signature.find("->"), signature.size());
  return Format("Usage: {}({}){}{}", name, Trim(signature.substr(0, arrow)),
                arrow < signature.size() ? " " : "", signature.substr(arrow));
}

}  // namespace

Outcome Run(Transaction& /*transaction*/, const sql::ShowFunctions& statement) {
  if (statement.only_users) return NameListing("function", {});
  std::set<std::string> names;
  for (const analyzer::FunctionGroup& group : analyzer::FunctionTable()) {
    for (const analyzer::Function& function : group.functions) {
      for (std::string& name : Split(function.names, ' ')) names.insert(std::move(name));
    }
  }
  return NameListing("function", {names.begin(), names.end()}, statement.pattern);
}

Outcome Run(Transaction& /*transaction*/, const sql::DescribeFunction& statement) {
  const std::string name = ToLower(Join(statement.function.parts, "."));
  analyzer::TraitOf(name);  // Throws, with suggestions, if there is no such function.
  std::vector<Row> rows = {{Value("Function: " + name)}};
  for (const analyzer::FunctionGroup& group : analyzer::FunctionTable()) {
    bool titled = false;
    for (const analyzer::Function& function : group.functions) {
      if (!std::ranges::contains(Split(function.names, ' '), name)) continue;
      if (!std::exchange(titled, true)) rows.push_back({Value(Format("Kind: {}", group.title))});
      rows.push_back({Value(Usage(name, function.signature))});
    }
  }
  return Listing({TextColumn("function_desc")}, rows);
}

}  // namespace sandur::command
