#include "core/predicate.h"

#include <algorithm>
#include <cmath>
#include <set>

namespace sandur {
namespace {

using Op = Predicate::Op;

bool Less(const Value& a, const Value& b) { return Compare(a, b) < 0; }

Predicate Combine(Op op, std::vector<Predicate> children) {
  const bool neutral = op == Op::kAnd;
  Predicate combined{.op = op};
  for (Predicate& child : children) {
    if (child.op == op) {
      std::ranges::move(child.children, std::back_inserter(combined.children));
    } else if (child.op != Op::kTrue && child.op != Op::kFalse) {
      combined.children.push_back(std::move(child));
    } else if ((child.op == Op::kTrue) != neutral) {
      return std::move(child);
    }
  }
  if (combined.children.empty()) return Predicate::Constant(neutral);
  if (combined.children.size() == 1) return std::move(combined.children.front());
  return combined;
}

void CollectFields(const Predicate& predicate, std::set<FieldId>& fields) {
  if (predicate.field != kNoFieldId) fields.insert(predicate.field);
  for (const Predicate& child : predicate.children) CollectFields(child, fields);
}

Match Negate(Match match) {
  if (match == Match::kSome) return match;
  return match == Match::kAll ? Match::kNone : Match::kAll;
}

// An absent bound is no bound.
struct Range {
  const Value* lower = nullptr;
  const Value* upper = nullptr;
};

Match MatchBelow(Range range, const Value& limit, bool or_equal) {
  const auto below = [&](const Value& value) {
    return or_equal ? !Less(limit, value) : Less(value, limit);
  };
  if (range.lower != nullptr && !below(*range.lower)) return Match::kNone;
  return range.upper != nullptr && below(*range.upper) ? Match::kAll : Match::kSome;
}

Match MatchIn(Range range, const std::vector<Value>& values) {
  const auto first = range.lower == nullptr ? values.begin()
                                            : std::ranges::lower_bound(values, *range.lower, Less);
  if (first == values.end() || (range.upper != nullptr && Less(*range.upper, *first)))
    return Match::kNone;
  const bool single =
      range.lower != nullptr && range.upper != nullptr && Compare(*range.lower, *range.upper) == 0;
  return single ? Match::kAll : Match::kSome;
}

Match MatchPrefix(Range range, const std::string& prefix) {
  const auto head = [&](const Value* bound) {
    return std::string_view(std::get<std::string>(*bound)).substr(0, prefix.size());
  };
  if (range.lower != nullptr && head(range.lower) > prefix) return Match::kNone;
  if (range.upper != nullptr && head(range.upper) < prefix) return Match::kNone;
  const bool within = range.lower != nullptr && range.upper != nullptr &&
                      head(range.lower) == prefix && head(range.upper) == prefix;
  return within ? Match::kAll : Match::kSome;
}

// For values that are not NULL.
Match MatchRange(const Predicate& test, Range range) {
  switch (test.op) {
    case Op::kIsNull:
      return Match::kNone;
    case Op::kNotNull:
      return Match::kAll;
    case Op::kIn:
      return MatchIn(range, test.values);
    case Op::kNotIn:
      return Negate(MatchIn(range, test.values));
    case Op::kLess:
      return MatchBelow(range, test.values.at(0), false);
    case Op::kLessOrEqual:
      return MatchBelow(range, test.values.at(0), true);
    case Op::kGreater:
      return Negate(MatchBelow(range, test.values.at(0), true));
    case Op::kGreaterOrEqual:
      return Negate(MatchBelow(range, test.values.at(0), false));
    case Op::kStartsWith:
      return MatchPrefix(range, std::get<std::string>(test.values.at(0)));
    default:
      return Match::kSome;
  }
}

Range RangeOf(const ColumnStats& stats) {
  // Some writers let a NaN into the bounds, which spoils both.
  if ((stats.lower && IsNaN(*stats.lower)) || (stats.upper && IsNaN(*stats.upper))) return {};
  if (stats.lower && stats.upper && Less(*stats.upper, *stats.lower)) return {};
  const auto usable = [](const std::optional<Value>& bound) {
    return bound && !IsNull(*bound) ? &*bound : nullptr;
  };
  return {.lower = usable(stats.lower), .upper = usable(stats.upper)};
}

}  // namespace

Predicate Predicate::Constant(bool matches) { return {.op = matches ? Op::kTrue : Op::kFalse}; }
Predicate Predicate::Opaque() { return {.op = Op::kOpaque}; }

Predicate Predicate::Test(Op op, const Field& field, std::vector<Value> values) {
  std::ranges::sort(values, Less);
  return {.op = op, .field = field.id, .type = field.type, .values = std::move(values)};
}

Predicate Predicate::And(std::vector<Predicate> children) {
  return Combine(Op::kAnd, std::move(children));
}
Predicate Predicate::Or(std::vector<Predicate> children) {
  return Combine(Op::kOr, std::move(children));
}

std::vector<FieldId> Predicate::Fields() const {
  std::set<FieldId> fields;
  CollectFields(*this, fields);
  return {fields.begin(), fields.end()};
}

ColumnStats ColumnStats::Constant(const Value& value, int64_t count) {
  ColumnStats stats{.value_count = count,
                    .null_count = IsNull(value) ? count : 0,
                    .nan_count = IsNaN(value) ? count : 0};
  if (!IsNull(value) && !IsNaN(value)) stats.lower = stats.upper = value;
  return stats;
}

Match MatchStats(const Predicate& test, const ColumnStats& stats) {
  // The rows fall into NULLs, NaNs and the rest. A proof must hold for each class that may occur.
  bool may_match = false;
  bool may_miss = false;
  const auto consider = [&](Match match) {
    may_match |= match != Match::kNone;
    may_miss |= match != Match::kAll;
  };
  const int64_t known = stats.null_count.value_or(0) + stats.nan_count.value_or(0);
  const bool has_others = stats.value_count != known;
  if (stats.null_count.value_or(has_others ? 1 : 0) != 0) {
    consider(test.op == Op::kIsNull ? Match::kAll : Match::kNone);
  }
  if (test.type.IsFloating() && stats.nan_count.value_or(has_others ? 1 : 0) != 0) {
    const Value nan = std::nan("");
    consider(MatchRange(test, {.lower = &nan, .upper = &nan}));
  }
  if (has_others) consider(MatchRange(test, RangeOf(stats)));
  if (!may_match) return Match::kNone;
  return may_miss ? Match::kSome : Match::kAll;
}

Match MatchStats(const Predicate& predicate, const StatsByField& stats) {
  return MatchTests(predicate, [&](const Predicate& test) {
    const auto found = stats.find(test.field);
    return found == stats.end() ? Match::kSome : MatchStats(test, found->second);
  });
}

Match MatchTests(const Predicate& predicate,
                 const std::function<Match(const Predicate&)>& match_test) {
  switch (predicate.op) {
    case Op::kTrue:
      return Match::kAll;
    case Op::kFalse:
      return Match::kNone;
    case Op::kOpaque:
      return Match::kSome;
    case Op::kAnd:
    case Op::kOr:
      break;
    default:
      return match_test(predicate);
  }
  const Match decisive = predicate.op == Op::kAnd ? Match::kNone : Match::kAll;
  Match result = Negate(decisive);
  for (const Predicate& child : predicate.children) {
    const Match match = MatchTests(child, match_test);
    if (match == decisive) return match;
    if (match == Match::kSome) result = match;
  }
  return result;
}

}  // namespace sandur
