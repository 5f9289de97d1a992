#include "core/stack.h"

#include <sys/auxv.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <system_error>

namespace sandur {
namespace {

// Under the usual 8 MiB, so that ordinary threads do their own work.
constexpr uintptr_t kAmpleBytes = 7 << 20;
constexpr size_t kThreadBytes = 8 << 20;

struct Stack {
  uintptr_t low = 0;
  uintptr_t high = 0;
};

Stack FindStack() {
  // For the first thread, pthread_getattr_np would read all of /proc/self/maps.
  if (rlimit limit{}; syscall(SYS_gettid) == getpid() && getrlimit(RLIMIT_STACK, &limit) == 0) {
    const uintptr_t top = getauxval(AT_EXECFN);
    return {top - std::min<uintptr_t>(limit.rlim_cur, top), top};
  }
  pthread_attr_t attributes;
  if (pthread_getattr_np(pthread_self(), &attributes) != 0) return {};
  void* low = nullptr;
  size_t size = 0;
  pthread_attr_getstack(&attributes, &low, &size);
  pthread_attr_destroy(&attributes);
  return {reinterpret_cast<uintptr_t>(low), reinterpret_cast<uintptr_t>(low) + size};
}

}  // namespace

Thread::Thread(std::function<void()> work) : work_(std::move(work)) {
  const auto start = [](void* self) -> void* {
    static_cast<Thread*>(self)->work_();
    return nullptr;
  };
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, kThreadBytes);
  const int failure = pthread_create(&handle_, &attributes, start, this);
  pthread_attr_destroy(&attributes);
  if (failure != 0) throw std::system_error(failure, std::generic_category(), "starting a thread");
}

Thread::~Thread() { pthread_join(handle_, nullptr); }

// A coroutine's stack lies outside its thread's, and its size is unknown.
bool HasAmpleStack() {
  thread_local const Stack stack = FindStack();
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  return here > stack.low + kAmpleBytes && here < stack.high;
}

void RunOnNewStack(const std::function<void()>& work) {
  std::exception_ptr failure;
  {
    const Thread thread([&] {
      try {
        work();
      } catch (...) {
        failure = std::current_exception();
      }
    });
  }
  if (failure) std::rethrow_exception(failure);
}

}  // namespace sandur
