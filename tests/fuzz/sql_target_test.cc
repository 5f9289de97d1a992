// Keeps the SQL target and its seeds working between real runs of the fuzzer. $SANDUR_SEEDS asks
// for that many rounds of mutations.

#include "fuzz/sql_target.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "core/text.h"
#include "fuzz/sql_mutator.h"
#include "fuzz/sql_seeds.h"

namespace sandur::fuzz {
namespace {

constexpr unsigned kMutationsInARow = 4;

bool IsAccepted(const std::string& script) {
  Steps steps;
  EXPECT_NO_THROW(AnalyzeScript(script, steps)) << script;
  return steps.refusals().empty();
}

TEST(SqlFuzz, AcceptsMostSeeds) {
  const std::vector<std::string> seeds = SqlSeeds();
  EXPECT_GT(seeds.size(), 1000);
  EXPECT_GT(std::ranges::count_if(seeds, IsAccepted), seeds.size() / 2);
}

TEST(SqlFuzz, MutationsAreAnalysedOrRefused) {
  const char* rounds = std::getenv("SANDUR_SEEDS");
  const std::vector<std::string> seeds = SqlSeeds();
  SqlMutator mutator(seeds, SqlPhrases());
  unsigned tried = 0;
  unsigned accepted = 0;
  for (int64_t round = ParseInteger(rounds == nullptr ? "" : rounds).value_or(1); round > 0;
       --round) {
    for (std::string script : seeds) {
      for (unsigned i = 0; i < kMutationsInARow; ++i) {
        const std::string changed = mutator.Mutate(script, ++tried);
        if (!IsAccepted(changed)) continue;
        ++accepted;
        script = changed;
      }
    }
  }
  EXPECT_GT(accepted, tried / 10);
  EXPECT_LT(accepted, tried);
}

}  // namespace
}  // namespace sandur::fuzz
