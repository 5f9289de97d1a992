#pragma once

#include <arrow/result.h>
#include <arrow/type_fwd.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "core/schema.h"
#include "datafile/batch.h"

namespace sandur {

// Call before using arrow::compute, of which only Cast, Take and Filter work without it. Calls
// after the first cost nothing.
void InitializeArrow();

// Throws a failed status as an Error; one made by the function below keeps its code and hint.
void Check(const arrow::Status& status);
template <typename T>
T Unwrap(arrow::Result<T> result) {
  Check(result.status());
  return std::move(result).ValueUnsafe();
}
// Inside a catch block: the exception in flight, for returning through Arrow.
arrow::Status CurrentExceptionToStatus();

// The one layout in which rows pass between modules: logical names, no metadata, and everything
// nullable but map keys, since NOT NULL is checked on values.
//   string, uuid: utf8        binary, fixed: binary      decimal: decimal128     date: date32
//   timestamp: us, "UTC"      timestamp_ntz: us          *_nanos: ns             time: time64[us]
//   array: list<element>      map: map<key, value>       variant: struct<metadata, value>
//   day-time interval: duration[us]                      year-month interval: month_interval
std::shared_ptr<arrow::DataType> ToArrow(const Type& type);
std::shared_ptr<arrow::Schema> ToArrow(const std::vector<Field>& fields);

// Fields that hold a foreign schema's values without loss, with its nullability, comments and
// metadata. Large, view and dictionary layouts become plain; unsigned integers widen; times of any
// unit become microseconds. A comment is the field metadata "comment".
std::vector<Field> FromArrow(const arrow::Schema& schema);
// Converts foreign arrays to ToArrow(type), for a type from FromArrow. Throws if a value would
// change.
std::shared_ptr<arrow::Array> Conform(const std::shared_ptr<arrow::Array>& array, const Type& type);

// For types that are not nested, except that NULL fits any type.
Value ValueAt(const arrow::Array& array, int64_t row);
std::shared_ptr<arrow::Array> ArrayOf(std::span<const Value> values, const Type& type);
std::shared_ptr<arrow::Array> Repeat(const Value& value, const Type& type, int64_t count);

// The array's validity, starting at bit 0; null if it has no NULLs.
std::shared_ptr<arrow::Buffer> ValidityOf(const arrow::Array& array);

// The given rows, in the given order.
Batch TakeRows(const Batch& batch, std::span<const int64_t> rows);
// The field at `chain`, which passes only through structs, NULL wherever a parent is. `column`
// holds the chain's first field.
std::shared_ptr<arrow::Array> Descend(std::shared_ptr<arrow::Array> column,
                                      const FieldChain& chain);

}  // namespace sandur
