#pragma once

#include <cstddef>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

// Runs the tasks of a write in other processes. The session plans and commits, and a TaskRunner
// carries bytes between it and TaskWorkers.
namespace sandur {

// One step of one statement. Safe to share between threads.
class TaskJob {
 public:
  virtual ~TaskJob() = default;

  // For display: "Changing rows of lake.crm.customer".
  virtual const std::string& name() const = 0;
  // What every task needs. It holds any credentials that the settings or the catalog give.
  virtual const std::string& plan() const = 0;
  virtual const std::vector<std::string>& tasks() const = 0;

  // Takes what TaskWorker::Run gave. A task may run any number of times, even at once: the first
  // result counts, and the files of later ones are removed.
  virtual void Finish(size_t task, std::string_view result) = 0;
  // Whether a task has failed or the statement was cancelled, so that the rest need not run.
  virtual bool stopped() const = 0;
};

// Sessions may call it from several threads at once. Each call is given the session's settings.
class TaskRunner {
 public:
  using Conf = std::map<std::string, std::string>;

  virtual ~TaskRunner() = default;

  // How many tasks can run at once.
  virtual int Slots(const Conf& conf) = 0;
  // Returns once every task has finished or the job has stopped. If it throws, nothing is
  // committed.
  virtual void Run(TaskJob& job, const Conf& conf) = 0;
};

// From now on, sessions of this process use `runner` if their setting sandur.executor is `name`.
void RegisterExecutor(const std::string& name, std::shared_ptr<TaskRunner> runner);

// Runs tasks. It refuses those that another build of Sandur planned, and otherwise trusts them as
// it would a program.
class TaskWorker {
 public:
  explicit TaskWorker(int threads = 1);
  ~TaskWorker();

  // A task's failure is part of its result, and leaves no file.
  std::string Run(std::string_view plan, std::string_view task) const;
  // Stops its running tasks and all later ones. Safe from any thread.
  void Cancel() noexcept;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace sandur
