#pragma once

#include <cstdint>
#include <string>

#include "core/type.h"
#include "datafile/parquet_format.h"
#include "datafile/thrift.h"

namespace sandur::datafile {

enum class Annotation : uint8_t {
  kNone,
  kString,
  kDecimal,
  kDate,
  kTime,
  kTimestamp,
  kInteger,
  kUuid,
  kFloat16,
  kNull,
  kOther
};

// Spark before 3.0, and later on request, counts days before 1582 in the Julian calendar.
enum class Calendar : uint8_t { kProleptic, kJulian };

// How a leaf column's values are stored. Equal types give equal bytes the same meaning.
struct LeafType {
  Physical physical = Physical::kInt32;
  // Bytes of a kFixed value.
  int length = 0;
  Annotation annotation = Annotation::kNone;
  int precision = 0;
  int scale = 0;
  TimeUnit unit = TimeUnit::kMicros;
  bool utc = false;
  // For kInteger, which a signed integer of the full width goes without.
  int bits = 0;
  bool is_unsigned = false;
  Calendar calendar = Calendar::kProleptic;
  // The time zone in which Julian timestamps were written.
  std::string zone{};

  // As a schema element describes it.
  static LeafType FromElement(const thrift::Struct& element);
  // As we write a type that is not nested.
  static LeafType ForWriting(const Type& type);

  thrift::Struct ToElement() const;
  // The type that holds these values, for a file that belongs to no table.
  Type NaturalType() const;
  // Bytes of a PLAIN value, counting one for a boolean; 0 for kByteArray.
  int Width() const;
  bool IsFloating() const { return physical == Physical::kFloat || physical == Physical::kDouble; }

  bool operator==(const LeafType&) const = default;
};

}  // namespace sandur::datafile
