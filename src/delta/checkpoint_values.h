#pragma once

#include <arrow/type_fwd.h>

#include <optional>
#include <string>

#include "core/type.h"
#include "delta/json.h"

// Values of a checkpoint, as a commit would spell them.
namespace sandur::delta {

Json JsonAt(const arrow::Array& array, int64_t row, const Type& type);
// The text of `stats`, from `stats_parsed`.
std::optional<std::string> StatsText(const arrow::Array& array, int64_t row, const Type& type);

}  // namespace sandur::delta
