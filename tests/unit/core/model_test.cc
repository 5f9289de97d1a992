#include <cmath>
#include <random>

#include "core/calendar.h"
#include "core/partitioning.h"
#include "core/schema_change.h"
#include "support/testing.h"

namespace sandur {
namespace {

using Op = Predicate::Op;

Field Of(const std::string& name, TypeKind kind) { return {.name = name, .type = Type::Of(kind)}; }

Schema Sample() {
  const Type point = Type::Struct({Of("x", TypeKind::kInt), Of("y", TypeKind::kInt)});
  return Schema::Numbered({Of("id", TypeKind::kInt),
                           {.name = "points", .type = Type::Array(point)},
                           {.name = "m", .type = Type::Map(point, point)}});
}

TEST(SchemaChange, KeepsIdsAndNeverReusesThem) {
  const Schema before = Sample();
  Schema after = Apply(before, RenameColumn{{"POINTS", "element", "x"}, "east"});
  after = Apply(after, DropColumn{{"m", "value", "y"}});
  after = Apply(after, AddColumn{{"m", "value"}, Of("y", TypeKind::kString), ColumnPosition{}});
  after = Apply(after, MoveColumn{{"id"}, {"points"}});
  EXPECT_EQ(ToString(Type::Struct(after.fields)),
            "struct<points:array<struct<east:int,y:int>>,id:int,m:map<struct<x:int,y:int>,struct<y:"
            "string,x:int>>>");
  EXPECT_EQ(after.Resolve({"points", "element", "east"}).id,
            before.Resolve({"points", "element", "x"}).id);
  EXPECT_EQ(after.Resolve({"m", "value", "y"}).id, before.last_field_id + 1);

  const std::vector<FieldDifference> differences = DiffSchemas(before, after);
  ASSERT_EQ(differences.size(), 3);
  EXPECT_TRUE(differences[0].Renamed());
  EXPECT_EQ(differences[1].before, nullptr);
  EXPECT_EQ(differences[2].after, nullptr);
}

TEST(SchemaChange, Refusals) {
  EXPECT_ERROR(Apply(Sample(), RenameColumn{{"id"}, "M"}), errc::kColumnAlreadyExists, "`m`");
  EXPECT_ERROR(Apply(Sample(), DropColumn{{"pionts"}}), errc::kUnresolvedColumn,
               "did you mean `points`");
  EXPECT_ERROR(Apply(Sample(), DropColumn{{"m", "key", "x"}}), errc::kInvalidSchemaChange,
               "keys cannot change");
  EXPECT_ERROR(Apply(Sample(), DropColumn{{"points", "element"}}), errc::kInvalidSchemaChange,
               "not a struct");
  EXPECT_ERROR(Apply(Sample(), SetColumnType{{"m"}, Type::Of(TypeKind::kInt)}),
               errc::kInvalidSchemaChange, "one field at a time");
}

// The expected hashes are those of the Iceberg specification's Appendix B.
TEST(Transform, BucketsAsTheSpecificationSays) {
  const Transform bucket = Transform::Parse("bucket[2147483647]");
  const auto expect_hash = [&](const Value& value, const Type& type, int32_t hash) {
    EXPECT_EQ(std::get<int64_t>(bucket.Apply(value, type)), hash & INT32_MAX);
  };
  expect_hash(int64_t{34}, Type::Of(TypeKind::kInt), 2017239379);
  expect_hash(Int128{1420}, Type::Decimal(4, 2), -500754589);
  expect_hash(int64_t{17486}, Type::Of(TypeKind::kDate), -653330422);
  expect_hash(std::string("iceberg"), Type::Of(TypeKind::kString), 1210000089);
  expect_hash(std::string("f79c3e09-677c-4bbd-a479-3f349cb785e7"), Type::Of(TypeKind::kUuid),
              1488055340);
}

TEST(Transform, RoundsTowardMinusInfinity) {
  const Type timestamp = Type::Of(TypeKind::kTimestamp);
  for (const auto& [name, expected] :
       std::map<std::string, int64_t>{{"year", -1}, {"month", -1}, {"day", -1}, {"hour", -6}}) {
    EXPECT_EQ(std::get<int64_t>(Transform::Parse(name).Apply(-6 * kMicrosPerHour, timestamp)),
              expected);
  }
  EXPECT_EQ(std::get<int64_t>(
                Transform::Parse("truncate[10]").Apply(int64_t{-1}, Type::Of(TypeKind::kInt))),
            -10);
}

bool Holds(const Predicate& test, const Value& value) {
  if (test.op == Op::kIsNull || IsNull(value)) return test.op == Op::kIsNull && IsNull(value);
  const std::weak_ordering order = Compare(value, test.values.front());
  switch (test.op) {
    case Op::kIn:
      return order == 0;
    case Op::kNotIn:
      return order != 0;
    case Op::kLess:
      return order < 0;
    case Op::kLessOrEqual:
      return order <= 0;
    case Op::kGreater:
      return order > 0;
    case Op::kGreaterOrEqual:
      return order >= 0;
    case Op::kStartsWith:
      return std::get<std::string>(value).starts_with(std::get<std::string>(test.values.front()));
    default:
      return true;
  }
}

// Statistics of `values`, with parts forgotten at random.
ColumnStats SomeStats(const std::vector<Value>& values, std::mt19937& random) {
  ColumnStats stats{.value_count = std::ssize(values),
                    .null_count = std::ranges::count_if(values, IsNull),
                    .nan_count = std::ranges::count_if(values, IsNaN)};
  for (const Value& value : values) {
    if (IsNull(value) || IsNaN(value)) continue;
    if (!stats.lower || Compare(value, *stats.lower) < 0) stats.lower = value;
    if (!stats.upper || Compare(value, *stats.upper) > 0) stats.upper = value;
  }
  for (auto* count : {&stats.value_count, &stats.null_count, &stats.nan_count}) {
    if (random() % 5 == 0) count->reset();
  }
  if (random() % 5 == 0) (random() % 2 == 0 ? stats.lower : stats.upper).reset();
  return stats;
}

TEST(Pruning, ProvesOnlyWhatIsTrue) {
  struct Domain {
    TypeKind kind;
    std::vector<Value> values;
    std::vector<std::string> transforms;
  };
  const auto integers = [](std::initializer_list<int64_t> numbers) {
    return std::vector<Value>(numbers.begin(), numbers.end());
  };
  const std::vector<Domain> domains = {
      {TypeKind::kDouble, {std::nan(""), -HUGE_VAL, -0.0, 0.0, 1.5, HUGE_VAL}, {"identity"}},
      {TypeKind::kInt,
       integers({INT32_MIN, -11, -10, -1, 0, 9, 10, INT32_MAX}),
       {"identity", "truncate[10]", "bucket[3]", "void"}},
      {TypeKind::kString,
       {"", "a", "ab", "abc", "abé", "ac", "b", "é"},
       {"identity", "truncate[2]", "bucket[3]"}},
      {TypeKind::kDate, integers({-366, -365, -32, -1, 0, 30, 31, 365}), {"year", "month", "day"}},
      {TypeKind::kTimestamp,
       integers({-kMicrosPerDay, -1, 0, kMicrosPerHour, kMicrosPerDay - 1, 31 * kMicrosPerDay}),
       {"year", "month", "day", "hour"}}};
  std::mt19937 random(1);
  const auto pick = [&](const auto& from) { return from[random() % from.size()]; };
  std::map<Match, int> seen;
  for (int round = 0; round < 40'000; ++round) {
    const Domain domain = pick(domains);
    const Field field{.name = "c", .type = Type::Of(domain.kind), .id = 1};
    const Transform transform = Transform::Parse(pick(domain.transforms));
    std::vector<Value> rows;
    std::vector<Value> partitions;
    for (size_t count = 1 + random() % 3; count > 0; --count) {
      rows.push_back(random() % 6 == 0 ? Value() : pick(domain.values));
      partitions.push_back(transform.Apply(rows.back(), field.type));
    }
    const auto op = static_cast<Op>(static_cast<size_t>(Op::kIsNull) +
                                    random() % (domain.kind == TypeKind::kString ? 9 : 8));
    const Predicate test = Predicate::Test(op, field, {pick(domain.values)});
    const auto matching =
        std::ranges::count_if(rows, [&](const Value& row) { return Holds(test, row); });
    for (const Match match :
         {MatchStats(test, SomeStats(rows, random)),
          MatchPartition(test, {.fields = {{.source_id = 1, .transform = transform}}},
                         {SomeStats(partitions, random)})}) {
      ++seen[match];
      ASSERT_FALSE(match == Match::kNone && matching > 0) << round;
      ASSERT_FALSE(match == Match::kAll && matching < std::ssize(rows)) << round;
    }
  }
  EXPECT_GT(seen[Match::kNone], 10'000);
  EXPECT_GT(seen[Match::kAll], 5'000);
}

}  // namespace
}  // namespace sandur
