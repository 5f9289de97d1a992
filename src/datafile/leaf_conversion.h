#pragma once

#include <arrow/type_fwd.h>

#include <functional>
#include <memory>
#include <optional>
#include <string_view>

#include "datafile/leaf_type.h"

namespace sandur::datafile {

// Turns LeafRows::values into the layout of a table's type. Throws kNumericValueOutOfRange for a
// value that does not fit, and kUnsupportedFeature for a legacy date that cannot be rebased.
using Conversion = std::function<std::shared_ptr<arrow::ArrayData>(const arrow::ArrayData&)>;

// Empty if such values cannot be read as that type. Only rebasing can change the values' order.
Conversion FindConversion(const LeafType& stored, const Type& type);

// A lower or upper bound from a file's statistics, if it is usable as a value of `type`.
std::optional<Value> DecodeBound(std::string_view bytes, const LeafType& stored, const Type& type);

}  // namespace sandur::datafile
