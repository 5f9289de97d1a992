#pragma once

#include <functional>

namespace sandur::cli {

// While it lives, Ctrl-C calls `cancel` in a signal handler, and a second one ends the process.
class InterruptHandler {
 public:
  explicit InterruptHandler(std::function<void()> cancel);
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();

 private:
  std::function<void()> cancel_;
};

// Whether Ctrl-C was pressed since the last ForgetInterrupt.
bool Interrupted();
// Throws kCancelled if so.
void ThrowIfInterrupted();
void ForgetInterrupt();

}  // namespace sandur::cli
