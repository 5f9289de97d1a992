#include "fuzz/targets.h"
#include "sandur/error.h"

namespace sandur::fuzz {

void Steps::Try(const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    if (error.code() == errc::kInternalError) throw;
    refusals_.push_back(error.message());
  }
}

}  // namespace sandur::fuzz
