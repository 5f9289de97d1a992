// sandur._native: the public C++ API, call for call. The Python package gives it PySpark's shape.
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>

#include <chrono>
#include <future>
#include <memory>
#include <mutex>
#include <utility>

#include "native.h"
#include "sandur/script.h"
#include "sandur/view.h"

namespace sandur::python {
namespace {

constexpr std::chrono::milliseconds kSignalPoll{50};

// Messages and cells may quote data that is not UTF-8.
nb::object Lenient(std::string_view text) {
  const auto size = static_cast<Py_ssize_t>(text.size());
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size is given.
  return nb::steal(PyUnicode_DecodeUTF8(text.data(), size, "replace"));
}

void Translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const Error& error) {
    const nb::object raised =
        nb::module_::import_("sandur.errors")
            .attr("_from_engine")(Lenient(error.code().name), Lenient(error.message()),
                                  Lenient(error.hint()), Lenient(error.Hint("").Render()));
    PyErr_SetObject(raised.type().ptr(), raised.ptr());
  }
}

// Kept until Python asks, so that the engine's threads never wait for the GIL.
struct Notices {
  std::mutex mutex;
  std::vector<std::string> texts;
};

// One call at a time: the Python session holds a lock.
class Engine {
 public:
  Engine(const std::string& warehouse, const Texts& conf)
      : session_(std::make_shared<Session>(
            SessionOptions{.warehouse = warehouse,
                           .conf = conf,
                           .on_notice = [notices = notices_](std::string_view text) {
                             const std::scoped_lock lock(notices->mutex);
                             notices->texts.emplace_back(text);
                           }})) {}

  Session& session() { return *session_; }

  template <typename Work>
  auto WithViews(Work work) {
    return Run(*session_, [&] { return work(Views(*session_)); });
  }

  nb::capsule Export(const View& view, bool at_once) {
    ArrowStream rows = WithViews(
        [&](Views views) { return (at_once ? views.Collect(view) : views.Read(view)).TakeRows(); });
    return ToCapsule(std::move(rows), [session = session_] { session->Cancel(); });
  }

  nb::list TakeNotices() {
    nb::list taken;
    const std::scoped_lock lock(notices_->mutex);
    for (const std::string& text : std::exchange(notices_->texts, {})) taken.append(Lenient(text));
    return taken;
  }

 private:
  std::shared_ptr<Notices> notices_ = std::make_shared<Notices>();
  std::shared_ptr<Session> session_;
};

void BindValues(nb::module_& module) {
  nb::class_<View>(module, "View").def("schema_json", &View::SchemaJson);
  nb::class_<SqlLiteral>(module, "SqlLiteral").def(nb::init<std::string>());
  nb::enum_<WriteMode>(module, "WriteMode")
      .value("ERROR_IF_EXISTS", WriteMode::kErrorIfExists)
      .value("APPEND", WriteMode::kAppend)
      .value("OVERWRITE", WriteMode::kOverwrite)
      .value("IGNORE", WriteMode::kIgnore)
      .value("REPLACE", WriteMode::kReplace);
  nb::class_<WriteSummary>(module, "WriteSummary")
      .def_ro("rows_inserted", &WriteSummary::rows_inserted)
      .def_ro("rows_updated", &WriteSummary::rows_updated)
      .def_ro("rows_deleted", &WriteSummary::rows_deleted)
      .def_ro("files_added", &WriteSummary::files_added)
      .def_ro("files_removed", &WriteSummary::files_removed)
      .def_ro("committed", &WriteSummary::committed)
      .def_ro("version", &WriteSummary::version)
      .def("__repr__", [](const WriteSummary& self) {
        return nb::str(
                   "WriteSummary(rows_inserted={}, rows_updated={}, rows_deleted={}, "
                   "committed={}, version={})")
            .format(self.rows_inserted, self.rows_updated, self.rows_deleted, self.committed,
                    self.version);
      });
}

nb::tuple Files(Engine& self, const std::string& table) {
  const TableFiles found = Run(self.session(), [&] { return self.session().Files(table); });
  nb::list files;
  for (const TableFile& file : found.files) {
    files.append(nb::make_tuple(Lenient(file.path), file.size_bytes, file.modified_ms,
                                file.role != FileRole::kNotLive,
                                file.role == FileRole::kCurrentMetadata));
  }
  return nb::make_tuple(found.name, found.format, found.location, files);
}

void BindEngine(nb::module_& module) {
  using namespace nb::literals;  // NOLINT(google-build-using-namespace)
  nb::class_<Engine>(module, "Engine")
      .def(nb::init<const std::string&, const Texts&>())
      .def("take_notices", &Engine::TakeNotices)
      .def("conf", [](Engine& self) { return self.session().Conf(); })
      .def(
          "set_conf",
          [](Engine& self, const std::string& key, const std::optional<std::string>& value) {
            self.session().SetConf(key, value);
          },
          "key"_a, "value"_a.none(), nb::call_guard<nb::gil_scoped_release>())
      .def("files", Files)
      .def("sql",
           [](Engine& self, const std::string& text, const std::vector<Parameter>& positional,
              const std::map<std::string, Parameter>& named, const Texts& variables) {
             const DeferredResult result = self.WithViews(
                 [&](Views views) { return views.Sql(text, {positional, named}, variables); });
             return std::pair(result.rows, result.summary);
           })
      .def("query",
           [](Engine& self, const std::string& text, const std::map<std::string, View>& inputs) {
             return self.WithViews([&](Views views) { return views.Query(text, inputs); });
           })
      .def("receive",
           [](Engine& self, const nb::capsule& capsule, bool once) {
             ArrowStream rows = FromCapsule(capsule);
             return self.WithViews([&](Views views) {
               return once ? views.Stream(std::move(rows)) : views.Hold(std::move(rows));
             });
           })
      .def(
          "open",
          [](Engine& self, const std::string& format, const std::string& path, const Texts& options,
             const std::optional<View>& like) {
            return self.WithViews(
                [&](Views views) { return views.Open({format, path, options, like}); });
          },
          "format"_a, "path"_a, "options"_a, "like"_a.none())
      .def("convert",
           [](Engine& self, const View& view, const View& like) {
             return self.WithViews([&](Views views) { return views.Convert(view, like); });
           })
      .def(
          "name",
          [](Engine& self, const View& view, const std::string& name, bool replace) {
            Views(self.session()).Name(view, name, replace);
          },
          nb::call_guard<nb::gil_scoped_release>())
      .def("export", &Engine::Export)
      .def(
          "texts",
          [](Engine& self, const View& view) {
            nb::list rows;
            for (const auto& row : self.WithViews([&](Views views) { return views.Texts(view); })) {
              nb::list cells;
              for (const std::string& cell : row) cells.append(Lenient(cell));
              rows.append(cells);
            }
            return rows;
          })
      .def(
          "write",
          [](Engine& self, const View& view, const std::string& table, const std::string& path,
             WriteMode mode, const std::string& format,
             const std::vector<std::string>& partition_by, const Texts& properties,
             const Texts& options, bool must_exist, bool by_position) {
            return self.WithViews([&](Views views) {
              return views.Write(
                  view, {table, path}, mode,
                  {format, partition_by, properties, options, must_exist, by_position});
            });
          },
          "view"_a, "table"_a, "path"_a, "mode"_a, "format"_a, "partition_by"_a, "properties"_a,
          "options"_a, "must_exist"_a, "by_position"_a);
}

std::vector<std::string> SplitScript(std::string_view script) {
  ScriptSplitter splitter;
  std::vector<std::string> statements;
  for (ScriptStatement& next : splitter.Feed(script)) statements.push_back(std::move(next.text));
  for (ScriptStatement& last : splitter.Finish()) statements.push_back(std::move(last.text));
  return statements;
}

}  // namespace

void RunInterruptibly(const std::function<void()>& work, const std::function<void()>& cancel) {
  std::future<void> done = std::async(std::launch::async, std::cref(work));
  const auto ends_soon = [&] {
    const nb::gil_scoped_release released;
    return done.wait_for(kSignalPoll) == std::future_status::ready;
  };
  while (!ends_soon()) {
    if (PyErr_CheckSignals() == 0) continue;
    const nb::python_error raised;
    // Again and again, since a call that is only starting clears the request.
    do {
      cancel();
    } while (!ends_soon());
    throw nb::python_error(raised);
  }
  done.get();
}

}  // namespace sandur::python

NB_MODULE(_native, module) {  // NOLINT
  namespace python = sandur::python;
  nanobind::set_leak_warnings(false);
  nanobind::register_exception_translator(python::Translate);
  module.def("version", sandur::Version);
  module.def("type_json", sandur::TypeJson);
  module.def("check_expression", sandur::CheckExpression);
  module.def("check_select_item", sandur::CheckSelectItem);
  module.def("split_script", python::SplitScript);
  python::BindValues(module);
  python::BindEngine(module);
  python::BindArrays(module);
  python::BindContracts(module);
  python::BindTasks(module);
}
