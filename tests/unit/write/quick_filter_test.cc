#include "write/quick_filter.h"

#include <arrow/api.h>
#include <arrow/json/from_string.h>

#include "datafile/arrow_bridge.h"
#include "query/engine.h"
#include "support/testing.h"

namespace sandur::write {
namespace {

using enum TypeKind;

class QuickFilterTest : public ::testing::Test {
 protected:
  analyzer::Query Violations(const std::string& condition) const {
    return analyzer::AnalyzeViolations({.settings = context_.settings}, MemorySource(fields_, {}),
                                       condition);
  }

  // Compares with the engine on each row, and counts the rows that pass.
  int CountPassing(const std::string& condition) {
    const analyzer::Query query = Violations(condition);
    int passing = 0;
    for (int64_t row = 0; row < rows_->num_rows(); ++row) {
      const Batch one = rows_->Slice(row, 1);
      const ScanPtr scan = MemorySource(fields_, {one})->Plan(query.scans.at(0).request);
      const bool passes = engine_.Run(query, {scan})->Next() == nullptr;
      EXPECT_EQ(KeepsNoRow(query, one), passes) << condition << " in row " << row;
      passing += passes ? 1 : 0;
    }
    EXPECT_EQ(KeepsNoRow(query, rows_), passing == rows_->num_rows()) << condition;
    return passing;
  }

  Context context_ = Context::Local();
  query::Engine engine_{context_};
  std::vector<Field> fields_ = {
      {"y", Type::Of(kByte)},      {"h", Type::Of(kShort)},
      {"i", Type::Of(kInt)},       {"l", Type::Of(kLong)},
      {"f", Type::Of(kFloat)},     {"d", Type::Of(kDouble)},
      {"m", Type::Decimal(20, 2)}, {"s", Type::Of(kString)},
      {"day", Type::Of(kDate)},    {"p", Type::Struct({{"n", Type::Of(kInt)}})}};
  Batch rows_ = Unwrap(arrow::RecordBatch::FromStructArray(
      Unwrap(arrow::json::ArrayFromJSONString(arrow::struct_(ToArrow(fields_)->fields()), R"([
          [-1, -300, -1, -5000000000, -0.0, -Inf, "-0.01", "", -1, null],
          [0, 0, 0, 0, 0.1, 0.1, "0.00", "a@b", 0, [null]],
          [127, 300, 7, 5000000000, NaN, NaN, "100000000000000000.00", "é", 1, [1]],
          [null, null, null, null, null, null, null, null, null, [-1]]])"))));
};

TEST_F(QuickFilterTest, AgreesWithTheEngine) {
  for (const auto& [condition, passing] : std::vector<std::pair<std::string, int>>{
           {"y >= 0", 2},
           {"y < 300 AND h <= y", 2},
           {"i <> 0", 2},
           {"l > i", 1},
           {"i IS NOT NULL", 3},
           {"i IS NULL OR i BETWEEN -1 AND 7", 4},
           {"NOT (i > 0 OR l < 0)", 1},
           {"NOT (i > 0 AND p.n > 0)", 3},
           {"i NOT IN (0, 1)", 2},
           {"f >= 0F", 3},
           {"f = 0F", 1},
           {"f = d", 1},
           {"f = 0.1F", 1},
           {"d < double('NaN')", 2},
           {"d > 1D", 1},
           {"m >= 0", 2},
           {"m < 0.01", 2},
           {"s IN ('', 'é')", 2},
           {"s > 'z'", 1},
           {"s LIKE '%@%'", 1},
           {"s NOT LIKE 'a%'", 2},
           {"day < DATE '1970-01-02'", 2},
           {"p.n IS NULL", 2},
           {"p IS NULL OR p.n > 0", 2},
       }) {
    EXPECT_EQ(CountPassing(condition), passing) << condition;
  }
}

TEST_F(QuickFilterTest, LeavesTheRestToTheEngine) {
  for (const char* condition : {"i + 1 > -9", "CAST(l AS INT) <> 1", "CAST(m AS DECIMAL(20,1)) < 0",
                                "i NOT IN (1, NULL)", "i IS NOT NULL OR 1 / i > 0"}) {
    EXPECT_FALSE(KeepsNoRow(Violations(condition), rows_->Slice(0, 1))) << condition;
  }
}

}  // namespace
}  // namespace sandur::write
