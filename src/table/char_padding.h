#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "core/type.h"
#include "datafile/batch.h"

// Not every writer pads a CHAR, so as in Spark a query pads it when it reads.
namespace sandur {

inline bool IsChar(const Field& field) { return field.type.declared == Declared::kChar; }

std::string Padded(std::string_view text, size_t length);
// `rows` has those fields. Only top-level ones are padded.
Batch WithCharsPadded(Batch rows, const std::vector<Field>& fields);

}  // namespace sandur
