#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/predicate.h"
#include "core/schema.h"

namespace sandur {

// An Iceberg partition transform. Delta has only the identity.
struct Transform {
  enum class Kind { kIdentity, kBucket, kTruncate, kYear, kMonth, kDay, kHour, kVoid, kUnknown };

  Kind kind = Kind::kIdentity;
  // Buckets, or the truncation width.
  int32_t width = 0;
  // For kUnknown, which prunes nothing and cannot be written.
  std::string unknown_name{};

  // Iceberg's spelling: "identity", "bucket[16]", "day".
  static Transform Parse(std::string_view text);
  std::string ToString() const;
  // Spark's spelling, around SQL text for the column: "bucket(16, id)", "days(ts)".
  std::string ToSql(std::string_view column) const;

  bool Accepts(const Type& source) const;
  // kDay gives a date; kBucket, kYear, kMonth and kHour give an int.
  Type ResultType(const Type& source) const;
  Value Apply(const Value& value, const Type& source) const;

  bool operator==(const Transform&) const = default;
};

struct PartitionField {
  // In an old spec it may name a dropped column.
  FieldId source_id = kNoFieldId;
  Transform transform{};
  // The format fills in both when it stages a new field; a name may be given.
  FieldId field_id = kNoFieldId;
  std::string name{};
  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  int32_t id = 0;
  std::vector<PartitionField> fields{};
  bool operator==(const PartitionSpec&) const = default;
};

// One value for each field of a spec.
using Partition = std::vector<Value>;

// Matches a leaf against rows whose partition values lie within `partition`, which has the
// statistics of each of the spec's fields.
Match MatchPartition(const Predicate& test, const PartitionSpec& spec,
                     const std::vector<ColumnStats>& partition);

struct SortField {
  FieldId source_id = kNoFieldId;
  Transform transform{};
  bool descending = false;
  bool nulls_first = true;
  bool operator==(const SortField&) const = default;
};

}  // namespace sandur
