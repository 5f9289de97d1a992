#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/context.h"
#include "sandur/tasks.h"

namespace sandur::write {

inline constexpr const char* kExecutorSetting = "sandur.executor";

struct EncodedJob {
  std::string name;
  std::string plan;
  std::vector<std::string> tasks{};
  // Of each task's files.
  std::vector<int64_t> bytes{};
  // Takes one result at a time, and throws if the task failed. `is_first` is false for another
  // attempt at a task that has finished.
  std::function<void(size_t task, std::string_view result, bool is_first)> accept{};
};

// The TaskRunner that the settings choose.
class Executor {
 public:
  // Empty if tasks run on the session's own threads.
  static std::optional<Executor> Of(const Context& context);

  const std::string& name() const { return name_; }
  // How much of a job of that size goes into one task.
  int64_t TaskBytes(int64_t total_bytes) const;
  // Where each task's items end, for items of those sizes. Neighbours stay together.
  std::vector<size_t> Batch(std::span<const int64_t> item_bytes) const;
  // Throws unless a result of every task was accepted.
  void Run(const EncodedJob& job) const;

 private:
  Executor(Context context, std::string name, std::shared_ptr<TaskRunner> runner)
      : context_(std::move(context)), name_(std::move(name)), runner_(std::move(runner)) {}

  Context context_;
  std::string name_;
  std::shared_ptr<TaskRunner> runner_;
};

}  // namespace sandur::write
