#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <memory>
#include <span>
#include <type_traits>

#include "sandur/error.h"

namespace sandur::datafile {

// The given rows of an array that has no offset, without the checks of Arrow's Take. There is at
// least one row, and none is NULL unless `may_be_null`.
std::shared_ptr<arrow::ArrayData> Gather(const std::shared_ptr<arrow::ArrayData>& values,
                                         std::span<const int32_t> rows, bool may_be_null);

// For strings that 32-bit offsets cannot address.
Error TooManyBytes();

// Calls `use` with `width`, as a constant if it is a common one, so that a copy is a single move.
template <typename Use>
void WithWidth(int64_t width, const Use& use) {
  if (width == 4) return use(std::integral_constant<int64_t, 4>());
  if (width == 8) return use(std::integral_constant<int64_t, 8>());
  if (width == 16) return use(std::integral_constant<int64_t, 16>());
  use(width);
}

}  // namespace sandur::datafile
