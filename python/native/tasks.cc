#include "sandur/tasks.h"

#include <array>

#include "cli/program.h"
#include "native.h"
#include "sandur/error.h"

namespace sandur::python {
namespace {

nb::bytes AsBytes(const std::string& bytes) { return nb::bytes(bytes.data(), bytes.size()); }
std::string_view ViewOf(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

Error AsError(const nb::python_error& raised) {
  const auto text_of = [&](const char* name) {
    return nb::cast<std::string>(nb::getattr(raised.value(), name, nb::str("")));
  };
  if (raised.matches(nb::module_::import_("sandur.errors").attr("SandurError"))) {
    constexpr std::array kCodes = {errc::kConnectionFailed, errc::kInvalidSetting,
                                   errc::kUnsupportedFeature, errc::kQueryFailed};
    const auto* code = std::ranges::find(kCodes, text_of("code"), &ErrorCode::name);
    if (code != kCodes.end()) return Error(*code, text_of("message")).Hint(text_of("hint"));
  }
  return {errc::kInternalError, raised.what()};
}

// Calls the functions `slots` and `run` of a module, which is imported when it is first needed.
class ModuleRunner final : public TaskRunner {
 public:
  explicit ModuleRunner(std::string name) : name_(std::move(name)) {}

  int Slots(const Conf& conf) override { return Call<int>("slots", conf); }
  void Run(TaskJob& job, const Conf& conf) override { Call<void>("run", &job, conf); }

 private:
  template <typename Result>
  Result Call(const char* function, const auto&... arguments) const {
    const nb::gil_scoped_acquire held;
    try {
      const nb::object result = nb::module_::import_(name_.c_str()).attr(function)(arguments...);
      if constexpr (!std::is_void_v<Result>) return nb::cast<Result>(result);
    } catch (const nb::python_error& raised) {
      throw AsError(raised);
    }
  }

  std::string name_;
};

nb::bytes RunTask(const nb::bytes& plan, const nb::bytes& task, int threads) {
  TaskWorker worker(threads);
  return AsBytes(Run(
      worker, [&, plan = ViewOf(plan), task = ViewOf(task)] { return worker.Run(plan, task); }));
}

int RunCommand(const std::vector<nb::bytes>& arguments) {
  std::vector<const char*> argv = {"sandur"};
  for (const nb::bytes& argument : arguments) argv.push_back(argument.c_str());
  const nb::gil_scoped_release released;
  return cli::Main(static_cast<int>(argv.size()), argv.data());
}

}  // namespace

void BindTasks(nb::module_& module) {
  nb::class_<TaskJob>(module, "Job")
      .def_prop_ro("name", &TaskJob::name)
      .def_prop_ro("stopped", &TaskJob::stopped)
      .def_prop_ro("plan", [](const TaskJob& self) { return AsBytes(self.plan()); })
      .def("__len__", [](const TaskJob& self) { return self.tasks().size(); })
      .def("task", [](const TaskJob& self, size_t i) { return AsBytes(self.tasks().at(i)); })
      .def("finish", [](TaskJob& self, size_t task, const nb::bytes& result) {
        const std::string_view bytes = ViewOf(result);
        const nb::gil_scoped_release released;
        self.Finish(task, bytes);
      });
  module.def("register_executor", [](const std::string& name, const std::string& module_name) {
    RegisterExecutor(name, std::make_shared<ModuleRunner>(module_name));
  });
  module.def("run_task", RunTask);
  module.def("run_command", RunCommand);
}

}  // namespace sandur::python
