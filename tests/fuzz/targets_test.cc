// Keeps the targets and their seeds working between real runs of the fuzzer.

#include "fuzz/targets.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace sandur::fuzz {
namespace {

constexpr unsigned kMutationsPerSeed = 40;

class FuzzTest : public testing::TestWithParam<size_t> {
 protected:
  std::vector<std::string> RefusalsOf(const std::string& input) const {
    Steps steps;
    target_.read(input, steps);
    return steps.refusals();
  }

  Target target_ = AllTargets()[GetParam()];
};

TEST_P(FuzzTest, AcceptsItsSeeds) {
  for (const std::string& seed : target_.make_seeds())
    EXPECT_THAT(RefusalsOf(seed), testing::IsEmpty());
}

TEST_P(FuzzTest, RefusesDamageWithAnError) {
  std::mt19937 random(GTEST_FLAG_GET(shuffle) ? testing::UnitTest::GetInstance()->random_seed()
                                              : 0);
  size_t refusals = 0;
  for (const std::string& seed : target_.make_seeds()) {
    for (unsigned i = 0; i < kMutationsPerSeed; ++i) {
      std::string input = seed;
      if (target_.is_mostly_json && i % 2 == 0) {
        input = WithTokenChanged(input, random());
      } else {
        input[random() % input.size()] = static_cast<char>(random());
      }
      refusals += RefusalsOf(input).size();
    }
  }
  EXPECT_GT(refusals, 0);
}

INSTANTIATE_TEST_SUITE_P(All, FuzzTest, testing::Range(size_t{0}, AllTargets().size()),
                         [](const auto& test) { return AllTargets()[test.param].name; });

}  // namespace
}  // namespace sandur::fuzz
