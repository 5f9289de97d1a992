#include <sstream>

#include "native.h"
#include "sandur/contract.h"

namespace sandur::python {
namespace {

using Files = std::vector<ContractFile>;

template <typename Report>
std::string AsText(const Report& report) {
  std::ostringstream out;
  PrintReport(report, ReportFormat::kText, out);
  return out.str();
}

// The command line's report is how each of these shows itself.
template <typename Entry>
std::string EntryText(const Entry& entry) {
  return AsText(std::vector{entry});
}

void BindReports(nb::module_& module) {
  nb::enum_<Impact>(module, "Impact")
      .value("SAFE", Impact::kSafe)
      .value("DEPENDS_ON_DATA", Impact::kDependsOnData)
      .value("BREAKS_WRITERS", Impact::kBreaksWriters)
      .value("BREAKS_READERS", Impact::kBreaksReaders)
      .value("DESTRUCTIVE", Impact::kDestructive);
  nb::class_<ContractChange>(module, "Change")
      .def_ro("rule", &ContractChange::rule)
      .def_ro("impact", &ContractChange::impact)
      .def_ro("column", &ContractChange::column)
      .def_ro("message", &ContractChange::message)
      .def_ro("statements", &ContractChange::statements)
      .def_ro("obstacle", &ContractChange::obstacle)
      .def_ro("line", &ContractChange::line)
      .def("is_allowed",
           [](const ContractChange& self, bool breaking, bool destructive) {
             return Allowances{breaking, destructive}.Cover(self);
           })
      .def("__repr__", [](const ContractChange& self) { return self.rule + ": " + self.message; });
  nb::class_<TablePlan>(module, "TablePlan")
      .def_ro("table", &TablePlan::table)
      .def_ro("file", &TablePlan::file)
      .def_ro("changes", &TablePlan::changes)
      .def_ro("migration", &TablePlan::migration)
      .def("__repr__", EntryText<TablePlan>);
  nb::class_<SchemaRevision>(module, "Revision")
      .def_ro("version", &SchemaRevision::version)
      .def_ro("time", &SchemaRevision::time)
      .def_ro("changes", &SchemaRevision::changes)
      .def("__repr__", EntryText<SchemaRevision>);
  nb::class_<ContractViolation>(module, "Violation")
      .def_ro("rule", &ContractViolation::rule)
      .def_ro("column", &ContractViolation::column)
      .def_ro("message", &ContractViolation::message)
      .def_ro("rows", &ContractViolation::rows)
      .def_ro("samples", &ContractViolation::samples)
      .def_ro("hint", &ContractViolation::hint)
      .def_ro("line", &ContractViolation::line)
      .def("__repr__",
           [](const ContractViolation& self) { return self.rule + ": " + self.message; });
  nb::class_<DataReport>(module, "DataReport")
      .def_ro("rows", &DataReport::rows)
      .def_ro("violations", &DataReport::violations)
      .def("__repr__", AsText<DataReport>);
}

}  // namespace

void BindContracts(nb::module_& module) {
  BindReports(module);
  const nb::class_<ContractFile> opaque(module, "ContractFile");
  module.def("read_contracts", ReadContractFiles, nb::call_guard<nb::gil_scoped_release>());
  nb::class_<Contracts>(module, "Contracts")
      .def("__init__",
           [](Contracts* self, const std::string& warehouse, const Texts& conf) {
             new (self) Contracts({.warehouse = warehouse, .conf = conf});
           })
      .def("export",
           [](Contracts& self, const std::string& table) {
             return Run(self, [&] { return self.Export(table); });
           })
      .def("plan", [](Contracts& self,
                      const Files& files) { return Run(self, [&] { return self.Plan(files); }); })
      .def("apply",
           [](Contracts& self, const TablePlan& plan, bool breaking, bool destructive) {
             return Run(self, [&] { return self.Apply(plan, {breaking, destructive}); });
           })
      .def("diff",
           [](Contracts& self, const Files& before, const Files& after) {
             return Run(self, [&] { return self.Diff(before, after); });
           })
      .def("history",
           [](Contracts& self, const std::string& table) {
             return Run(self, [&] { return self.History(table); });
           })
      .def("check", [](Contracts& self, const ContractFile& file, const std::string& data,
                       const std::string& format, const Texts& options) {
        return Run(self, [&] { return self.Check(file, {data, format, options}); });
      });
}

}  // namespace sandur::python
