#include <cmath>

#include "core/calendar.h"
#include "core/settings.h"
#include "core/text.h"
#include "core/uuid.h"
#include "core/value_text.h"
#include "core/workers.h"
#include "support/testing.h"

namespace sandur {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

std::string Recast(std::string_view text, const Type& type, const TimeZone& zone = {}) {
  const std::optional<Value> value = ParseValue(text, type, zone);
  return value ? FormatValue(*value, type) : "refused";
}

std::string Recast(std::string_view text, TypeKind kind) { return Recast(text, Type::Of(kind)); }

TEST(ValueText, Integers) {
  EXPECT_EQ(Recast(" +12\t", TypeKind::kInt), "12");
  EXPECT_EQ(Recast("-128", TypeKind::kByte), "-128");
  for (const char* bad : {"128", "1.0", "", "+", "+-1", "1 2", "0x1"})
    EXPECT_EQ(Recast(bad, TypeKind::kByte), "refused") << bad;
}

TEST(ValueText, FloatsPrintAsInJava) {
  EXPECT_EQ(Recast("1", TypeKind::kDouble), "1.0");
  EXPECT_EQ(Recast("9999999.5", TypeKind::kDouble), "9999999.5");
  EXPECT_EQ(Recast("1e7", TypeKind::kDouble), "1.0E7");
  EXPECT_EQ(Recast("0.001", TypeKind::kDouble), "0.001");
  EXPECT_EQ(Recast("-0.00012d", TypeKind::kDouble), "-1.2E-4");
  EXPECT_EQ(Recast("-0", TypeKind::kDouble), "-0.0");
  EXPECT_EQ(Recast("4.9e-324", TypeKind::kDouble), "4.9E-324");
  EXPECT_EQ(Recast("0.1", TypeKind::kFloat), "0.1");
  EXPECT_EQ(Recast("-1e39", TypeKind::kFloat), "-Infinity");
  EXPECT_EQ(Recast("nan", TypeKind::kDouble), "NaN");
  EXPECT_EQ(Recast("1,5", TypeKind::kDouble), "refused");
}

TEST(ValueText, DecimalsRoundHalfAwayFromZero) {
  const Type type = Type::Decimal(5, 2);
  EXPECT_EQ(Recast("-1.005", type), "-1.01");
  EXPECT_EQ(Recast(".005", type), "0.01");
  EXPECT_EQ(Recast("0.0005", type), "0.00");
  EXPECT_EQ(Recast("1.5e2", type), "150.00");
  EXPECT_EQ(Recast("999.995", type), "refused");
  EXPECT_EQ(Recast("1e999999999", type), "refused");
  EXPECT_EQ(Recast(std::string(38, '9'), Type::Decimal(38, 0)), std::string(38, '9'));
}

TEST(ValueText, DatesAndTimestamps) {
  EXPECT_EQ(Recast("2024", TypeKind::kDate), "2024-01-01");
  EXPECT_EQ(Recast("2024-2-29T10", TypeKind::kDate), "2024-02-29");
  EXPECT_EQ(Recast("-0044-03-15", TypeKind::kDate), "-0044-03-15");
  EXPECT_EQ(Recast("2023-02-29", TypeKind::kDate), "refused");
  EXPECT_EQ(Recast("1969-12-31 23:59:59.9999999", TypeKind::kTimestamp),
            "1969-12-31 23:59:59.999999");
  EXPECT_EQ(Recast("2024-01-01T00:30:00+05:30", TypeKind::kTimestamp), "2023-12-31 19:00:00");
  EXPECT_EQ(Recast("2024-01-01T00:30:00+05:30", TypeKind::kTimestampNtz), "2024-01-01 00:30:00");
  EXPECT_EQ(Recast("2024-01-01 24:00:00", TypeKind::kTimestamp), "refused");

  const TimeZone oslo = TimeZone::Find("Europe/Oslo").value_or(TimeZone());
  const Type timestamp = Type::Of(TypeKind::kTimestamp);
  EXPECT_EQ(Recast("2024-03-31 02:30:00", timestamp, oslo), "2024-03-31 01:30:00");  // In the gap.
  EXPECT_EQ(Recast("2024-10-27 02:30:00", timestamp, oslo),
            "2024-10-27 00:30:00");  // Occurs twice.
}

TEST(Calendar, CountsEveryDay) {
  CivilDate date{.year = -800};
  for (int64_t days = DaysFromDate(date); date.year < 2500; ++days) {
    const CivilDate found = DateFromDays(days);
    ASSERT_TRUE(found.year == date.year && found.month == date.month && found.day == date.day)
        << days;
    if (++date.day <= DaysInMonth(date.year, date.month)) continue;
    date =
        date.month == 12 ? CivilDate{date.year + 1, 1, 1} : CivilDate{date.year, date.month + 1, 1};
  }
  EXPECT_EQ(DaysFromDate({2017, 11, 16}), 17486);
}

TEST(Values, OrderAndBytes) {
  EXPECT_TRUE(Compare(std::nan(""), HUGE_VAL) > 0);
  EXPECT_TRUE(Compare(-0.0, 0.0) == 0);
  EXPECT_TRUE(Compare(Value(), -HUGE_VAL) < 0);
  EXPECT_TRUE(Compare(std::string("\xC3\xA9"), std::string("z")) > 0);
  EXPECT_EQ(DecimalToBytes(128), std::string("\0\x80", 2));
  EXPECT_EQ(DecimalToBytes(-128), "\x80");
  EXPECT_TRUE(DecimalFromBytes(DecimalToBytes(1 - PowerOfTen(38))) == 1 - PowerOfTen(38));
  const std::string uuid = RandomUuid();
  EXPECT_EQ(UuidFromBytes(UuidToBytes(uuid)), uuid);
}

TEST(Text, BoundsNamesAndEscapes) {
  EXPECT_EQ(TruncateUpperBound("abc", 3), "abc");
  EXPECT_EQ(TruncateUpperBound("aé-", 2), "aê");
  EXPECT_EQ(TruncateUpperBound("a\U0010FFFFz", 2), "b");
  EXPECT_EQ(TruncateUpperBound("\uD7FFz", 1), "\uE000");
  EXPECT_EQ(TruncateUpperBound("\U0010FFFFz", 1), std::nullopt);
  EXPECT_TRUE(EqualsIgnoreCase("ÅR", "år"));
  EXPECT_EQ(DisplayWidth("a日本"), 5);
  EXPECT_EQ(EscapeControl("a\x1b[2J\n\xff"), "a\\x1b[2J\\n\\xff");
  EXPECT_EQ(QuotePath({"a", "b`c", "1"}), "a.`b``c`.`1`");
  EXPECT_EQ(QuoteString("it's ${x}\\"), "'it\\'s \\u0024{x}\\\\'");
  EXPECT_THAT(ClosestNames("amuont", {"id", "amount", "count"}), ElementsAre("amount"));
  EXPECT_THAT(ClosestNames("zzz", {"id", "amount"}), IsEmpty());
}

TEST(Error, PointsAtTheSpan) {
  const Error error = Error(errc::kUnresolvedColumn, "no x")
                          .At({13, 16})
                          .Hint("Fix it.")
                          .In("SELECT\n'日' bad FROM t");
  EXPECT_EQ(error.Render(9),
            "[UNRESOLVED_COLUMN] no x\n10 | '日' bad FROM t\n   |      ^^^\nFix it.");
}

TEST(Settings, RefusesBadValues) {
  EXPECT_EQ(Settings(Properties{{"sandur.memory", "1GiB"}}).memory_bytes(), 1 << 30);
  EXPECT_ERROR(Settings(Properties{{"sandur.threads", "0"}}), errc::kInvalidSetting,
               "sandur.threads");
  EXPECT_ERROR(Settings(Properties{{"spark.sql.session.timeZone", "Mars"}}), errc::kInvalidSetting,
               "Europe/Oslo");
  EXPECT_ERROR(GetBytes({{"k", "99999999999tb"}}, "k"), errc::kInvalidProperty, "128mb");
}

TEST(Workers, RunsNestedTasksOnceAndRethrows) {
  Workers workers(3);
  std::vector<std::atomic<int>> runs(100);
  workers.ForEach(10,
                  [&](size_t i) { workers.ForEach(10, [&](size_t j) { ++runs[i * 10 + j]; }); });
  EXPECT_TRUE(std::ranges::all_of(runs, [](const std::atomic<int>& count) { return count == 1; }));
  const auto fail_seventh = [](size_t i) {
    if (i == 7) throw Error(errc::kIoError, "seventh");
  };
  EXPECT_ERROR(workers.ForEach(50, fail_seventh), errc::kIoError, "seventh");
}

}  // namespace
}  // namespace sandur
