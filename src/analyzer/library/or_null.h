#pragma once

#include "analyzer/datum.h"
#include "sandur/error.h"

namespace sandur::analyzer {

// The `try_` form of a kernel. What Sandur cannot compute stays an error: Spark may have a value.
template <Kernel kernel>
Datum OrNull(const Arguments& args) {
  try {
    return kernel(args);
  } catch (const Error& error) {
    if (error.code() == errc::kUnsupportedFeature || error.code() == errc::kLimitExceeded ||
        error.code() == errc::kCorruptFile) {
      throw;
    }
    return {};
  }
}

}  // namespace sandur::analyzer
