#include <algorithm>

#include "core/stack.h"
#include "sandur/tasks.h"
#include "session/result_state.h"
#include "write/tasks/work.h"

namespace sandur {
namespace {

// Tasks run side by side, so each gets its threads' share of what a session would take.
Properties ShareOfMachine(int threads) {
  const Settings whole;
  const int64_t memory =
      whole.memory_bytes() / whole.threads() * std::min(threads, whole.threads());
  return {{"sandur.threads", std::to_string(threads)},
          {"sandur.memory", std::to_string(std::max<int64_t>(memory, 1))}};
}

}  // namespace

struct TaskWorker::State {
  Context context;
};

TaskWorker::TaskWorker(int threads)
    : state_(std::make_unique<State>(Context::Local(ShareOfMachine(threads)))) {}

TaskWorker::~TaskWorker() = default;

std::string TaskWorker::Run(std::string_view plan, std::string_view task) const {
  return WithAmpleStack([&] { return write::RunTask(state_->context, plan, task, CurrentError); });
}

void TaskWorker::Cancel() noexcept { state_->context.cancellation->Request(); }

}  // namespace sandur
