#pragma once

#include <atomic>
#include <cstddef>
#include <functional>

namespace sandur {

// A budget of threads, shared by everything that a session does at once.
class Workers {
 public:
  explicit Workers(int threads) : spare_(threads - 1) {}

  // Calls task(0) ... task(count - 1), starting them in order, on this thread and on any that the
  // budget has to spare. Calls may nest. After a task throws no more are started, and the first
  // exception is rethrown once the running ones have ended.
  void ForEach(size_t count, const std::function<void(size_t)>& task);

 private:
  bool TryTakeThread();

  std::atomic<int> spare_;
};

// Lets another thread, or a signal handler, stop a statement.
class Cancellation {
 public:
  void Request() noexcept { requested_ = true; }
  void Reset() noexcept { requested_ = false; }
  bool requested() const noexcept { return requested_; }
  // Throws kCancelled once requested.
  void Check() const;

 private:
  std::atomic<bool> requested_ = false;
};

}  // namespace sandur
