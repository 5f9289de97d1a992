#pragma once

#include "sandur/session.h"

namespace sandur::cli {

// While it lives, Ctrl-C cancels the session's statement, and a second one ends the process.
class InterruptHandler {
 public:
  explicit InterruptHandler(Session& session);
  InterruptHandler(const InterruptHandler&) = delete;
  InterruptHandler& operator=(const InterruptHandler&) = delete;
  ~InterruptHandler();
};

// Throws kCancelled if Ctrl-C was pressed since the last ForgetInterrupt.
void ThrowIfInterrupted();
void ForgetInterrupt();

}  // namespace sandur::cli
