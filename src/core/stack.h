#pragma once

#include <pthread.h>

#include <functional>
#include <optional>
#include <type_traits>
#include <utility>

// The limits on nesting assume some megabytes of stack, which a caller's thread may not have.
namespace sandur {

// A thread with enough stack, whatever the process's default. It is joined when it is destroyed.
class Thread {
 public:
  // `work` must not throw. Throws std::system_error if no thread can be started.
  explicit Thread(std::function<void()> work);
  Thread(const Thread&) = delete;
  Thread& operator=(const Thread&) = delete;
  ~Thread();

 private:
  std::function<void()> work_;
  pthread_t handle_{};
};

bool HasAmpleStack();
// Waits for `work`, and throws what it throws.
void RunOnNewStack(const std::function<void()>& work);

// Calls `work` on this thread if it has enough stack left, and else on another.
template <typename Work>
auto WithAmpleStack(Work work) -> decltype(work()) {
  if (HasAmpleStack()) return work();
  if constexpr (std::is_void_v<decltype(work())>) {
    RunOnNewStack(std::ref(work));
  } else {
    std::optional<decltype(work())> result;
    RunOnNewStack([&] { result.emplace(work()); });
    return *std::move(result);
  }
}

// For a destructor: freeing a tree recurses as deep as reading it.
template <typename Pointer>
void ResetWithAmpleStack(Pointer& pointer) noexcept {
  try {
    if (pointer) WithAmpleStack([&] { pointer.reset(); });
  } catch (...) {
    pointer.reset();
  }
}

}  // namespace sandur
