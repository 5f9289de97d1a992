#pragma once

#include <arrow/type_fwd.h>

#include <memory>
#include <optional>
#include <string>

#include "core/type.h"
#include "sandur/error.h"

namespace sandur::write {

// Pads CHAR values and drops the trailing spaces that overrun a CHAR or VARCHAR, at any depth.
std::shared_ptr<arrow::Array> FitText(const std::shared_ptr<arrow::Array>& array, const Type& type);

// Strings and binaries with the empty ones made NULL.
std::shared_ptr<arrow::Array> EmptyAsNull(const std::shared_ptr<arrow::Array>& array,
                                          const Type& type);

struct Violation {
  ErrorCode code;
  // The dotted path of the field.
  std::string column;
  // Completes "column `x` ...".
  std::string problem;
};

// The first of NOT NULL, a declared length and a declared range that the values break, at any
// depth.
std::optional<Violation> FindViolation(const std::shared_ptr<arrow::Array>& array,
                                       const Field& field, bool null_struct_violates_children);

}  // namespace sandur::write
