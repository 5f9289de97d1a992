#include "analyzer/functions.h"

#include <fstream>
#include <set>

#include "core/text.h"
#include "support/testing.h"

namespace sandur::analyzer {
namespace {

TEST(FunctionTable, IsListedInTheManual) {
  std::ifstream file("docs/functions.md");
  const std::string manual(std::istreambuf_iterator<char>(file), {});
  for (const FunctionGroup& group : FunctionTable()) {
    std::set<std::string> names;
    for (const Function& function : group.functions) {
      for (const std::string& name : Split(function.names, ' ')) {
        const bool is_operator = name[0] < 'a' || name[0] > 'z';
        if (!is_operator) names.insert(name);
      }
    }
    const std::string row =
        Format("| {} | `{}` |", group.title, Join({names.begin(), names.end()}, "` `"));
    EXPECT_TRUE(manual.contains(row)) << row;
  }
}

}  // namespace
}  // namespace sandur::analyzer
