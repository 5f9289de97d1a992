#include "interrupt.h"

#include <atomic>
#include <csignal>

#include "sandur/error.h"

namespace sandur::cli {
namespace {

std::atomic<const std::function<void()>*> canceller = nullptr;
std::atomic<bool> interrupted = false;

void OnInterrupt(int /*signal*/) {
  if (interrupted.exchange(true)) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  if (const auto* cancel = canceller.load()) (*cancel)();
}

}  // namespace

InterruptHandler::InterruptHandler(std::function<void()> cancel) : cancel_(std::move(cancel)) {
  canceller = &cancel_;
  // Without SA_RESTART, so that a wait for input ends too.
  struct sigaction action = {};
  action.sa_handler = OnInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

InterruptHandler::~InterruptHandler() {
  std::signal(SIGINT, SIG_DFL);
  canceller = nullptr;
}

bool Interrupted() { return interrupted; }

void ThrowIfInterrupted() {
  if (interrupted) throw Error(errc::kCancelled, "interrupted; no further statement was started");
}

void ForgetInterrupt() { interrupted = false; }

}  // namespace sandur::cli
