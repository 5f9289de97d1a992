#include "command/listing.h"
#include "core/text.h"
#include "io/location.h"

namespace sandur::command {
namespace {

std::string NameOf(const Workspace& workspace, const sql::Name& name) {
  // One word is a namespace even if a catalog has that name.
  return name.parts.size() == 1 ? name.parts.front() : NamespaceOf(workspace, name.parts);
}

std::vector<Row> ViewRows(const Transaction& transaction,
                          const std::optional<std::string>& pattern) {
  std::vector<Row> rows;
  for (const auto& [key, view] : transaction.workspace().views()) {
    if (MatchesPattern(view.name, pattern))
      rows.push_back({Value(std::string()), Value(view.name), Value(true)});
  }
  return rows;
}

std::vector<std::string> ChildrenOf(const Catalog& catalog, const std::string& parent) {
  const std::string prefix = parent.empty() ? "" : parent + ".";
  std::set<std::string> children;
  for (const std::string& name : catalog.ListNamespaces()) {
    if (name.starts_with(prefix)) children.insert(name.substr(0, name.find('.', prefix.size())));
  }
  return {children.begin(), children.end()};
}

}  // namespace

Outcome Run(Transaction& transaction, const sql::CreateNamespace& statement) {
  const Workspace& workspace = transaction.workspace();
  const std::string name = NameOf(workspace, statement.name);
  if (statement.name.parts.back().contains('.') || statement.name.parts.back().empty()) {
    throw Error(errc::kInvalidName, "a namespace's name cannot be empty or hold a dot")
        .At(statement.name.span);
  }
  if (const size_t dot = name.rfind('.');
      dot != std::string::npos && !workspace.catalog().FindNamespace(name.substr(0, dot))) {
    RequireNamespace(workspace, name, statement.name.span);
  }
  Properties properties = statement.properties;
  if (statement.comment) properties["comment"] = *statement.comment;
  if (statement.location) properties["location"] = AbsoluteLocation(*statement.location);
  try {
    workspace.catalog().CreateNamespace(name, properties);
  } catch (const Error& error) {
    if (error.code() != errc::kSchemaAlreadyExists) throw;
    if (!statement.if_not_exists) throw error.At(statement.name.span);
  }
  return {};
}

Outcome Run(Transaction& transaction, const sql::DropNamespace& statement) {
  const Workspace& workspace = transaction.workspace();
  Catalog& catalog = workspace.catalog();
  if (statement.if_exists && !catalog.FindNamespace(NameOf(workspace, statement.name))) return {};
  const std::string name =
      RequireNamespace(workspace, NameOf(workspace, statement.name), statement.name.span);
  if (name == kDefaultNamespace) {
    throw Error(errc::kUnsupportedFeature, "the namespace `default` cannot be dropped")
        .At(statement.name.span)
        .Hint("Drop its tables instead.");
  }
  if (statement.cascade) {
    catalog.DropNamespaceAndContents(name);
  } else {
    catalog.DropNamespace(name);
  }
  return {};
}

Outcome Run(Transaction& transaction, const sql::Use& statement) {
  Workspace& workspace = transaction.workspace();
  const std::string name = NamespaceOf(workspace, statement.name.parts);
  if (statement.kind == sql::Use::Kind::kCatalog && !name.empty()) {
    throw Error(errc::kCatalogNotFound,
                Format("no catalog named `{}`", Join(statement.name.parts, ".")))
        .At(statement.name.span)
        .Hint(Format("The catalog is called {}.", kSessionCatalog));
  }
  if (!name.empty()) workspace.Use(RequireNamespace(workspace, name, statement.name.span));
  return {};
}

Outcome Run(Transaction& transaction, const sql::DescribeNamespace& statement) {
  const Workspace& workspace = transaction.workspace();
  const std::string name =
      RequireNamespace(workspace, NameOf(workspace, statement.name), statement.name.span);
  Properties properties = workspace.catalog().FindNamespace(name).value_or(Properties());
  std::vector<Row> rows = {{Value("Catalog Name"), Value(kSessionCatalog)},
                           {Value("Namespace Name"), Value(name)}};
  for (const char* label : {"Comment", "Location", "Owner"}) {
    if (const auto entry = properties.extract(ToLower(label)))
      rows.push_back({Value(label), Value(entry.mapped())});
  }
  if (statement.extended) {
    std::vector<std::string> pairs;
    for (const auto& [key, value] : properties) pairs.push_back(Format("({},{})", key, value));
    rows.push_back(
        {Value("Properties"), Value(pairs.empty() ? "" : Format("({})", Join(pairs, ", ")))});
  }
  return Listing({TextColumn("info_name"), TextColumn("info_value")}, rows);
}

Outcome Run(Transaction& /*transaction*/, const sql::ShowCatalogs& statement) {
  return NameListing("catalog", {kSessionCatalog}, statement.pattern);
}

Outcome Run(Transaction& transaction, const sql::ShowCurrentNamespace& /*statement*/) {
  return Listing({TextColumn("catalog"), TextColumn("namespace")},
                 {{Value(kSessionCatalog), Value(transaction.workspace().current_namespace())}});
}

Outcome Run(Transaction& transaction, const sql::ShowNamespaces& statement) {
  const Workspace& workspace = transaction.workspace();
  std::string parent = statement.parent ? NamespaceOf(workspace, statement.parent->parts) : "";
  if (statement.parent && !parent.empty())
    parent = RequireNamespace(workspace, parent, statement.parent->span);
  return NameListing("namespace", ChildrenOf(workspace.catalog(), parent), statement.pattern);
}

Outcome Run(Transaction& transaction, const sql::ShowTables& statement) {
  const Workspace& workspace = transaction.workspace();
  const sql::Name parent = statement.parent.value_or(sql::Name{});
  const std::string given = NamespaceOf(workspace, parent.parts);
  const std::string name = RequireNamespace(
      workspace, given.empty() ? workspace.current_namespace() : given, parent.span);
  std::vector<Row> rows;
  for (const std::string& table : workspace.catalog().ListTables(name)) {
    if (MatchesPattern(table, statement.pattern))
      rows.push_back({Value(name), Value(table), Value(false)});
  }
  std::ranges::move(ViewRows(transaction, statement.pattern), std::back_inserter(rows));
  return Listing({TextColumn("namespace"), TextColumn("tableName"),
                  ColumnOfKind("isTemporary", TypeKind::kBoolean)},
                 rows);
}

Outcome Run(Transaction& transaction, const sql::ShowViews& statement) {
  return Listing({TextColumn("namespace"), TextColumn("viewName"),
                  ColumnOfKind("isTemporary", TypeKind::kBoolean)},
                 ViewRows(transaction, statement.pattern));
}

}  // namespace sandur::command
