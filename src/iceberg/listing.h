#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/schema.h"
#include "table/listed_rows.h"
#include "table/row_source.h"

// Shorthand for building metadata tables.
namespace sandur::iceberg::listing {

inline Field Column(std::string name, TypeKind kind) { return {std::move(name), Type::Of(kind)}; }
inline Field Flag(std::string name) { return Column(std::move(name), TypeKind::kBoolean); }
inline Field Int(std::string name) { return Column(std::move(name), TypeKind::kInt); }
inline Field Long(std::string name) { return Column(std::move(name), TypeKind::kLong); }
inline Field Text(std::string name) { return Column(std::move(name), TypeKind::kString); }
inline Field Time(std::string name) { return Column(std::move(name), TypeKind::kTimestamp); }

// A Value holds every integer in 64 bits.
template <typename T>
Value ToValue(const T& value) {
  if constexpr (std::is_same_v<T, int32_t>) {
    return int64_t{value};
  } else {
    return value;
  }
}

template <typename T>
Value OrNull(const std::optional<T>& value) {
  return value ? ToValue(*value) : Value();
}

inline RowSourcePtr Source(std::vector<Field> columns, const std::vector<Row>& rows) {
  std::vector<Field> fields = Schema::Numbered(std::move(columns)).fields;
  Batch batch = BatchOfRows(fields, rows);
  return MemorySource(std::move(fields), {std::move(batch)});
}

}  // namespace sandur::iceberg::listing
