#include "command/target.h"

#include <algorithm>

#include "core/text.h"
#include "io/location.h"

namespace sandur::command {
namespace {

bool NamesPath(const Workspace& workspace, const std::vector<std::string>& parts) {
  if (parts.size() != 2) return false;
  const std::string format = ToLower(parts[0]);
  if (!IsTableFormat(format) && !IsFileFormat(format)) return false;
  return parts[1].contains('/') || !workspace.catalog().FindNamespace(parts[0]);
}

Target AtPath(const Workspace& workspace, const sql::Name& name) {
  const std::string format = ToLower(name.parts[0]);
  const std::string location = AbsoluteLocation(name.parts[1]);
  Target target{.parts = {format, location}, .span = name.span, .external = true};
  if (IsTableFormat(format)) {
    target.table = OpenTableByPath(workspace.context(), format, location);
  } else {
    target.files = FileSourceSpec{.format = format, .location = location};
  }
  return target;
}

Error NamespaceNotFound(const Workspace& workspace, const std::string& name) {
  const std::string first = Split(name, '.').front();
  if (first != name && !workspace.catalog().FindNamespace(first)) {
    return Error(errc::kCatalogNotFound, Format("no catalog or namespace named `{}`", first))
        .Suggest(ClosestNames(first, {kSessionCatalog}))
        .Hint(Format("The catalog is called {}.", kSessionCatalog));
  }
  return Error(errc::kSchemaNotFound, Format("no namespace named `{}`", name))
      .Suggest(ClosestNames(name, workspace.catalog().ListNamespaces()))
      .Hint("SHOW NAMESPACES lists them, and CREATE NAMESPACE makes one.");
}

}  // namespace

std::string Target::Display() const { return QuotePath(parts); }

std::string NamespaceOf(const Workspace& workspace, std::vector<std::string> parts) {
  if (!parts.empty() && workspace.IsCatalog(parts.front())) parts.erase(parts.begin());
  return Join(parts, ".");
}

std::string RequireNamespace(const Workspace& workspace, const std::string& name, Span span) {
  if (!workspace.catalog().FindNamespace(name)) throw NamespaceNotFound(workspace, name).At(span);
  const std::vector<std::string> names = workspace.catalog().ListNamespaces();
  if (std::ranges::contains(names, name)) return name;
  const auto found = std::ranges::find_if(
      names, [&](const std::string& known) { return EqualsIgnoreCase(known, name); });
  return found == names.end() ? name : *found;
}

Target FindTarget(const Workspace& workspace, const sql::Name& name) {
  if (workspace.FindView(name.parts)) {
    throw Error(errc::kUnsupportedFeature,
                Format("`{}` is a temporary view, and this needs a table", name.parts[0]))
        .At(name.span)
        .Hint("To reach a table of the same name, add its namespace.");
  }
  return FindTargetPastViews(workspace, name);
}

Target FindTargetPastViews(const Workspace& workspace, const sql::Name& name) {
  if (NamesPath(workspace, name.parts)) return AtPath(workspace, name);
  TableName table_name{
      .name_space = NamespaceOf(workspace, {name.parts.begin(), name.parts.end() - 1}),
      .table = name.parts.back()};
  if (table_name.name_space.empty()) table_name.name_space = workspace.current_namespace();

  Target target{.span = name.span};
  if (std::optional<CatalogEntry> entry = workspace.catalog().FindTable(table_name)) {
    table_name = entry->name;
    target.external = entry->external;
    target.table = std::move(entry->table);
    target.files = std::move(entry->files);
  }
  target.parts = Split(table_name.name_space, '.');
  target.parts.insert(target.parts.begin(), kSessionCatalog);
  target.parts.push_back(table_name.table);
  target.name = std::move(table_name);
  return target;
}

Error TableNotFound(const Workspace& workspace, const Target& target) {
  if (!target.name) {
    return Error(errc::kTableOrViewNotFound,
                 Format("there is no {} table at {}", target.parts[0], target.parts[1]))
        .At(target.span)
        .Hint("Check the path and the format.");
  }
  if (target.table) {
    return Error(errc::kPathNotFound,
                 Format("{} is in the catalog, but its metadata files are gone", target.Display()))
        .At(target.span)
        .Hint("Restore the table's folder, or remove the entry with DROP TABLE.");
  }
  const auto& [name_space, table] = *target.name;
  Error error = Error(errc::kTableOrViewNotFound,
                      Format("no table named `{}` in {}", table,
                             QuotePath({target.parts.begin(), target.parts.end() - 1})))
                    .At(target.span);
  if (!workspace.catalog().FindNamespace(name_space)) {
    const Error cause = NamespaceNotFound(workspace, name_space);
    return error.Hint(Format("There is {}\n{}", cause.message(), cause.hint()));
  }
  return error.Suggest(ClosestNames(table, workspace.catalog().ListTables(name_space)))
      .Hint("SHOW TABLES lists the tables of a namespace, and USE changes the current one.");
}

Error TableExists(const Target& target) {
  return Error(errc::kTableOrViewAlreadyExists, Format("{} already exists", target.Display()))
      .At(target.span)
      .Hint("Choose another name, or use IF NOT EXISTS or OR REPLACE.");
}

}  // namespace sandur::command
