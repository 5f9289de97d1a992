#pragma once

#include <arrow/type_fwd.h>

#include <string>
#include <vector>

namespace sandur {

// Appends each row's value to its key. Keys made from the same types are equal exactly when the
// values are, with NULL equal to NULL, NaN equal to NaN, and -0.0 apart from 0.0.
void AppendToKeys(const arrow::Array& values, std::vector<std::string>& keys);

}  // namespace sandur
