#include "write/tasks/executor.h"

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>

#include "core/planned_work.h"
#include "core/text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

constexpr const char* kLocal = "local";

struct Registry {
  std::mutex mutex;
  std::map<std::string, std::shared_ptr<TaskRunner>> runners;
};

Registry& Executors() {
  static Registry registry;
  return registry;
}

class Job final : public TaskJob {
 public:
  Job(const Context& context, const write::EncodedJob& encoded)
      : context_(context), encoded_(encoded), finished_(encoded.tasks.size()) {
    for (const int64_t bytes : encoded.bytes) work_.Expect(static_cast<double>(bytes));
  }

  const std::string& name() const override { return encoded_.name; }
  const std::string& plan() const override { return encoded_.plan; }
  const std::vector<std::string>& tasks() const override { return encoded_.tasks; }
  bool stopped() const override { return failed_ || context_.cancellation->requested(); }

  void Finish(size_t task, std::string_view result) override {
    const std::scoped_lock lock(mutex_);
    const bool is_first = !finished_.at(task);
    try {
      encoded_.accept(task, result, is_first);
      finished_[task] = true;
      if (is_first) work_.Advance(static_cast<double>(encoded_.bytes[task]));
    } catch (...) {
      if (is_first && !failed_.exchange(true)) failure_ = std::current_exception();
    }
  }

  void RequireSuccess(const std::string& executor) const {
    context_.cancellation->Check();
    if (failure_) std::rethrow_exception(failure_);
    if (const auto missing = std::ranges::count(finished_, false); missing > 0) {
      throw Error(errc::kQueryFailed, Format("the executor `{}` left {} of {} tasks unfinished",
                                             executor, missing, finished_.size()))
          .Hint("Nothing was written.");
    }
  }

 private:
  const Context& context_;
  const write::EncodedJob& encoded_;
  PlannedWork work_;
  std::mutex mutex_;
  std::vector<bool> finished_;
  std::atomic<bool> failed_ = false;
  std::exception_ptr failure_;
};

}  // namespace

void RegisterExecutor(const std::string& name, std::shared_ptr<TaskRunner> runner) {
  if (name == kLocal || !runner)
    throw Error(errc::kInvalidArgument, "an executor needs a runner, and a name other than local");
  const std::scoped_lock lock(Executors().mutex);
  Executors().runners[name] = std::move(runner);
}

namespace write {

std::optional<Executor> Executor::Of(const Context& context) {
  const std::string name = GetText(context.settings->values(), kExecutorSetting).value_or(kLocal);
  if (name == kLocal) return std::nullopt;
  const std::scoped_lock lock(Executors().mutex);
  const auto found = Executors().runners.find(name);
  if (found != Executors().runners.end()) return Executor(context, name, found->second);
  throw Error(errc::kInvalidSetting, Format("there is no executor `{}` in this process", name))
      .Hint(name == "ray" ? "Ray needs the Python package. Use its module, or start its `sandur` "
                            "command with --conf sandur.executor=ray."
                          : "Set sandur.executor to local or ray.");
}

int64_t Executor::TaskBytes(int64_t total_bytes) const {
  // A smaller task is not worth sending, and a larger one loses too much when it is retried.
  constexpr int64_t kFewestBytes = int64_t{16} << 20;
  constexpr int64_t kMostBytes = int64_t{1} << 30;
  // So that the slots finish at about the same time.
  constexpr int64_t kTasksPerSlot = 4;
  const Properties& settings = context_.settings->values();
  if (const auto chosen = GetBytes(settings, "sandur.task.bytes")) return *chosen;
  const int64_t tasks = kTasksPerSlot * std::max(runner_->Slots(settings), 1);
  return std::clamp(total_bytes / tasks + 1, kFewestBytes, kMostBytes);
}

std::vector<size_t> Executor::Batch(std::span<const int64_t> item_bytes) const {
  // Opening a file costs about as much as reading this much of it.
  constexpr int64_t kLeastBytes = int64_t{64} << 10;
  int64_t total = 0;
  for (const int64_t bytes : item_bytes) total += std::max(bytes, kLeastBytes);
  const int64_t task_bytes = TaskBytes(total);
  std::vector<size_t> ends;
  int64_t before = 0;
  int64_t last_task = -1;
  for (size_t i = 0; i < item_bytes.size(); ++i) {
    const int64_t bytes = std::max(item_bytes[i], kLeastBytes);
    const int64_t task = (before + bytes / 2) / task_bytes;
    if (std::exchange(last_task, task) != task) ends.emplace_back();
    ends.back() = i + 1;
    before += bytes;
  }
  return ends;
}

void Executor::Run(const EncodedJob& job) const {
  Job running(context_, job);
  runner_->Run(running, context_.settings->values());
  running.RequireSuccess(name_);
}

}  // namespace write
}  // namespace sandur
