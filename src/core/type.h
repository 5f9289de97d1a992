#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "core/value.h"

namespace sandur {

using FieldId = int32_t;
inline constexpr FieldId kNoFieldId = INT32_MIN;
inline constexpr int kMaxDecimalPrecision = 38;
// Types and expressions nested deeper than this are refused, which bounds every recursion.
inline constexpr int kMaxNestingDepth = 200;

using Properties = std::map<std::string, std::string>;

enum class TypeKind {
  kNull,
  kBoolean,
  kByte,
  kShort,
  kInt,
  kLong,
  kFloat,
  kDouble,
  kDecimal,
  kString,
  kBinary,
  kDate,
  kTimestamp,     // Microseconds since the epoch, UTC.
  kTimestampNtz,  // Microseconds, wall clock.
  kStruct,
  kArray,
  kMap,
  // In queries only.
  kYearMonthInterval,  // Months.
  kDayTimeInterval,    // Microseconds.
  // In tables that other engines made. Queries see uuid as string and fixed as binary.
  kUuid,
  kFixed,
  kTime,  // Microseconds since midnight.
  kTimestampNanos,
  kTimestampNtzNanos,
  kVariant,
};

// A narrower type that a column was declared with: reads ignore it and writes enforce it. CHAR and
// VARCHAR narrow kString; TINYINT and SMALLINT narrow kInt where a format has no smaller integer.
enum class Declared { kNone, kChar, kVarchar, kTinyint, kSmallint };

struct Field;

struct Type {
  TypeKind kind = TypeKind::kNull;
  int precision = 0;
  int scale = 0;
  // Characters of CHAR and VARCHAR, or bytes of kFixed.
  int length = 0;
  Declared declared = Declared::kNone;
  // A struct's fields; an array's `element`; a map's `key` and `value`.
  std::vector<Field> children;

  static Type Of(TypeKind kind);
  static Type Decimal(int precision, int scale);
  static Type Text(Declared declared, int length);
  static Type Struct(std::vector<Field> fields);
  static Type Array(Type element, bool contains_null = true);
  static Type Map(Type key, Type value, bool value_contains_null = true);

  bool IsNested() const;
  bool IsIntegral() const;
  bool IsFloating() const;
  bool IsNumeric() const;

  // Compares everything, field ids and comments too. SameType compares only what values can be.
  bool operator==(const Type& other) const;
};

// Delta's GENERATED ... AS IDENTITY.
struct Identity {
  int64_t start = 1;
  int64_t step = 1;
  std::optional<int64_t> high_water_mark{};
  bool allow_explicit = false;
  bool operator==(const Identity&) const = default;
};

struct Field {
  std::string name;
  Type type;
  bool nullable = true;
  // Unique within a schema. Where a format stores none it is synthetic, and means nothing in
  // another version of the table.
  FieldId id = kNoFieldId;
  // The name in data files, when column mapping gives one.
  std::string physical_name{};
  std::optional<std::string> comment{};
  // Fills the column in files that lack it.
  Value initial_default{};
  // Fills the column when a write omits it. Iceberg stores the value, Delta the SQL text.
  Value write_default{};
  std::optional<std::string> default_sql{};
  std::optional<std::string> generated_sql{};
  std::optional<Identity> identity{};
  // Users' own annotations.
  Properties metadata{};
  // What the format recorded and the model has no place for, as JSON text by key. Kept as it is.
  Properties format_extras{};

  const std::string& StoredName() const { return physical_name.empty() ? name : physical_name; }
  bool operator==(const Field&) const = default;
};

// Whether kinds, decimal sizes and struct field names (ignoring case) agree at every depth.
bool SameType(const Type& a, const Type& b);

// As DESCRIBE shows it: "int", "varchar(5)", "struct<x:double,y:double>".
std::string ToString(const Type& type);
// As DDL that parses back to it, with NOT NULL and comments inside structs.
std::string ToSql(const Type& type);

}  // namespace sandur
