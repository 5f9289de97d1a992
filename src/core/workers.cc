#include "core/workers.h"

#include <exception>
#include <list>
#include <mutex>
#include <system_error>

#include "core/stack.h"
#include "sandur/error.h"

namespace sandur {

bool Workers::TryTakeThread() {
  int spare = spare_;
  while (spare > 0) {
    if (spare_.compare_exchange_weak(spare, spare - 1)) return true;
  }
  return false;
}

void Workers::ForEach(size_t count, const std::function<void(size_t)>& task) {
  std::atomic<size_t> next = 0;
  std::mutex mutex;
  std::exception_ptr failure;
  const auto run_next = [&] {
    const size_t index = next++;
    if (index >= count) return false;
    try {
      task(index);
    } catch (...) {
      const std::scoped_lock lock(mutex);
      if (!failure) failure = std::current_exception();
      next = count;
    }
    return true;
  };

  std::list<Thread> helpers;
  do {
    // Asked before every task, since threads come free while others' work ends.
    for (size_t taken = next + 1; taken < count && TryTakeThread(); ++taken) {
      try {
        helpers.emplace_back([&] {
          while (run_next()) {
          }
          ++spare_;
        });
      } catch (const std::system_error&) {
        ++spare_;
        break;
      }
    }
  } while (run_next());

  if (!helpers.empty()) {
    // This thread only waits from here on, so it lends its place to the tasks still running.
    ++spare_;
    helpers.clear();
    --spare_;
  }
  if (failure) std::rethrow_exception(failure);
}

void Cancellation::Check() const {
  if (requested_)
    throw Error(errc::kCancelled, "the statement was cancelled, and committed nothing");
}

}  // namespace sandur
