#include "sandur/contract.h"
#include "support/testing.h"

namespace sandur {
namespace {

// What happens between a plan and its application, which the command line cannot show.
class ContractsTest : public ::testing::TestWithParam<std::string> {
 protected:
  TablePlan PlanFor(const std::string& columns) {
    return contracts_.Plan({{"t.sql", "CREATE TABLE t (" + columns + ")"}}).at(0);
  }

  test::TempFolder folder_;
  SessionOptions options_{.warehouse = folder_ / "w",
                          .conf = {{"spark.sql.sources.default", GetParam()}}};
  Session session_{options_};
  Contracts contracts_{options_};
};

TEST_P(ContractsTest, APlanHoldsOnlyForTheDefinitionThatItSaw) {
  const TablePlan creation = PlanFor("id INT");
  session_.Sql("CREATE TABLE t (id INT)");
  EXPECT_ERROR(contracts_.Apply(creation), errc::kConcurrentModification, "since the plan");

  const TablePlan addition = PlanFor("id INT, a INT");
  session_.Sql("ALTER TABLE t ADD COLUMN b INT");
  const std::string before = contracts_.Export("t");
  EXPECT_ERROR(contracts_.Apply(addition), errc::kConcurrentModification, "since the plan");
  EXPECT_EQ(contracts_.Export("t"), before);
}

TEST_P(ContractsTest, RowsThatArriveAfterThePlanAreVerified) {
  session_.Sql("CREATE TABLE t (id INT)");
  const TablePlan plan = PlanFor("id INT NOT NULL");
  session_.Sql("INSERT INTO t VALUES (1), (NULL)");
  EXPECT_ERROR(contracts_.Apply(plan), errc::kNotNullConstraintViolation, "`id`");
  session_.Sql("DELETE FROM t WHERE id IS NULL");
  EXPECT_TRUE(contracts_.Apply(plan).committed);

  const TablePlan relaxation = PlanFor("id INT");
  EXPECT_ERROR(contracts_.Apply(relaxation), errc::kInvalidContract, "not been allowed");
  EXPECT_TRUE(contracts_.Apply(relaxation, {.breaking = true}).committed);
}

INSTANTIATE_TEST_SUITE_P(Formats, ContractsTest, ::testing::Values("iceberg", "delta"));

}  // namespace
}  // namespace sandur
