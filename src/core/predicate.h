#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <vector>

#include "core/type.h"

namespace sandur {

// A condition in the form that pruning understands. A row matches when SQL would say TRUE. There
// is no NOT: it is pushed to the leaves, where NULL matches neither `x < 1` nor `x >= 1`.
struct Predicate {
  enum class Op {
    kTrue,
    kFalse,
    // A part of the condition that has no form here: any row may or may not match.
    kOpaque,
    kAnd,
    kOr,
    kIsNull,
    kNotNull,
    kIn,  // Also `=`.
    kNotIn,
    kLess,
    kLessOrEqual,
    kGreater,
    kGreaterOrEqual,
    kStartsWith,
  };

  Op op = Op::kTrue;
  // A field that is neither nested nor inside an array or map, and its type.
  FieldId field = kNoFieldId;
  Type type{};
  // Of the field's type and never NULL. Sorted for kIn and kNotIn; otherwise at most one.
  std::vector<Value> values{};
  std::vector<Predicate> children;

  static Predicate Constant(bool matches);
  static Predicate Opaque();
  static Predicate Test(Op op, const Field& field, std::vector<Value> values = {});
  // Both flatten and fold constants.
  static Predicate And(std::vector<Predicate> children);
  static Predicate Or(std::vector<Predicate> children);

  // The fields that it tests, each once.
  std::vector<FieldId> Fields() const;
};

// What is known of one column in some rows. Anything absent is unknown.
struct ColumnStats {
  // Bounds on the values that are neither NULL nor NaN. They need not occur in the data.
  std::optional<Value> lower{};
  std::optional<Value> upper{};
  // Includes nulls and NaNs.
  std::optional<int64_t> value_count{};
  // Includes rows in which a parent struct is NULL.
  std::optional<int64_t> null_count{};
  std::optional<int64_t> nan_count{};
  std::optional<int64_t> size_bytes{};

  // Rows that all hold `value`.
  static ColumnStats Constant(const Value& value, int64_t count = 1);
};

using StatsByField = std::map<FieldId, ColumnStats>;

// kNone and kAll are proofs; kSome claims nothing.
enum class Match { kNone, kSome, kAll };

// `test` must be a leaf on a field.
Match MatchStats(const Predicate& test, const ColumnStats& stats);
Match MatchStats(const Predicate& predicate, const StatsByField& stats);
// Combines what `match_test` says of each leaf on a field.
Match MatchTests(const Predicate& predicate,
                 const std::function<Match(const Predicate&)>& match_test);

}  // namespace sandur
