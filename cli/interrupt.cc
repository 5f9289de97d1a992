#include "interrupt.h"

#include <atomic>
#include <csignal>

namespace sandur::cli {
namespace {

std::atomic<Session*> running_session = nullptr;
std::atomic<bool> interrupted = false;

void OnInterrupt(int /*signal*/) {
  if (interrupted.exchange(true)) {
    std::signal(SIGINT, SIG_DFL);
    std::raise(SIGINT);
  }
  if (Session* session = running_session.load()) session->Cancel();
}

}  // namespace

InterruptHandler::InterruptHandler(Session& session) {
  running_session = &session;
  // Without SA_RESTART, so that a wait for input ends too.
  struct sigaction action = {};
  action.sa_handler = OnInterrupt;
  sigaction(SIGINT, &action, nullptr);
}

InterruptHandler::~InterruptHandler() {
  std::signal(SIGINT, SIG_DFL);
  running_session = nullptr;
}

void ThrowIfInterrupted() {
  if (interrupted) throw Error(errc::kCancelled, "interrupted");
}

void ForgetInterrupt() { interrupted = false; }

}  // namespace sandur::cli
