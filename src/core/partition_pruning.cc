#include <algorithm>

#include "core/calendar.h"
#include "core/partitioning.h"
#include "core/text.h"

namespace sandur {
namespace {

using Kind = Transform::Kind;

// The first source value of a year, month, day or hour, moved by `offset`, if it can be expressed.
std::optional<Value> PeriodStart(Kind kind, int64_t period, const Type& source, int offset) {
  int64_t days = period;
  if (kind == Kind::kYear) days = DaysFromDate({.year = 1970 + period});
  if (kind == Kind::kMonth) {
    days = DaysFromDate(
        {.year = 1970 + FloorDiv(period, 12), .month = static_cast<int>(FloorMod(period, 12)) + 1});
  }
  if (source.kind == TypeKind::kDate) return days + offset;
  Int128 start =
      kind == Kind::kHour ? Int128{period} * kMicrosPerHour : Int128{days} * kMicrosPerDay;
  if (source.kind == TypeKind::kTimestampNanos || source.kind == TypeKind::kTimestampNtzNanos)
    start *= 1000;
  if (start <= INT64_MIN || start >= INT64_MAX) return std::nullopt;
  return static_cast<int64_t>(start) + offset;
}

void UndoTimeTransform(Kind kind, const Type& source, ColumnStats& stats) {
  if (stats.lower) {
    // Old Java writers filed some values from before 1970 one period too high.
    const int64_t period = std::get<int64_t>(*stats.lower);
    stats.lower = PeriodStart(kind, period <= 0 ? period - 1 : period, source, 0);
  }
  if (stats.upper) stats.upper = PeriodStart(kind, std::get<int64_t>(*stats.upper) + 1, source, -1);
}

void UndoTruncate(int32_t width, const Type& source, ColumnStats& stats) {
  if (!stats.upper) {
    stats.lower.reset();
  } else if (auto* unscaled = std::get_if<Int128>(&*stats.upper)) {
    *unscaled += width - 1;
  } else if (auto* number = std::get_if<int64_t>(&*stats.upper)) {
    // Values next to the lowest wrap around to the top, also in what was once an int column.
    if (*number > INT64_MAX - width || (*number <= INT32_MAX && *number > INT32_MAX - width)) {
      stats.lower.reset();
      stats.upper.reset();
    } else {
      *number += width - 1;
    }
  } else if (source.kind == TypeKind::kString) {
    // Above any continuation of the prefix: no UTF-8 text holds this byte.
    auto& prefix = std::get<std::string>(*stats.upper);
    if (CountCodePoints(prefix) >= static_cast<size_t>(width)) prefix += '\xFF';
  } else {
    stats.upper.reset();
  }
}

bool MayBeInBuckets(const Predicate& test, const Transform& transform, const ColumnStats& buckets) {
  return std::ranges::any_of(test.values, [&](const Value& value) {
    const Value bucket = transform.Apply(value, test.type);
    return (!buckets.lower || Compare(*buckets.lower, bucket) <= 0) &&
           (!buckets.upper || Compare(bucket, *buckets.upper) <= 0);
  });
}

// Turns what is known of the partition values into what that says of the source column.
Match MatchField(const Predicate& test, const Transform& transform, ColumnStats stats) {
  if (transform.kind == Kind::kVoid || !transform.Accepts(test.type)) return Match::kSome;
  if (transform.kind == Kind::kBucket) {
    if (test.op == Predicate::Op::kIn && !MayBeInBuckets(test, transform, stats))
      return Match::kNone;
    stats.lower.reset();
    stats.upper.reset();
  } else if (transform.kind == Kind::kTruncate) {
    UndoTruncate(transform.width, test.type, stats);
  } else if (transform.kind != Kind::kIdentity) {
    UndoTimeTransform(transform.kind, test.type, stats);
  }
  return MatchStats(test, stats);
}

}  // namespace

Match MatchPartition(const Predicate& test, const PartitionSpec& spec,
                     const std::vector<ColumnStats>& partition) {
  for (size_t i = 0; i < spec.fields.size() && i < partition.size(); ++i) {
    if (spec.fields[i].source_id != test.field) continue;
    const Match match = MatchField(test, spec.fields[i].transform, partition[i]);
    if (match != Match::kSome) return match;
  }
  return Match::kSome;
}

}  // namespace sandur
