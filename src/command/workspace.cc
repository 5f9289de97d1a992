#include "command/workspace.h"

#include "core/text.h"

namespace sandur::command {
namespace {

Error UnsupportedCatalog(const std::string& name) {
  return Error(errc::kUnsupportedFeature,
               Format("the catalog `{}` is configured, but only the embedded catalog is supported",
                      name))
      .Hint("Name the table by its path, as delta.`/folder` or iceberg.`/folder`.");
}

}  // namespace

Workspace::Workspace(Context context, std::string warehouse)
    : context_(std::move(context)),
      warehouse_(std::move(warehouse)),
      initial_settings_(context_.settings->values()) {
  Open();
}

void Workspace::Open() {
  catalog_ = OpenEmbeddedCatalog(context_, warehouse_);
  engine_ = std::make_unique<query::Engine>(context_);
}

void Workspace::Configure(Properties settings) {
  context_.settings = std::make_shared<const Settings>(std::move(settings));
  context_.workers = std::make_shared<Workers>(context_.settings->threads());
  Open();
}

Catalog& Workspace::catalog() const {
  // Answering from the embedded catalog instead would read or write the wrong tables.
  const Properties& settings = context_.settings->values();
  const std::string name = GetText(settings, "spark.sql.defaultCatalog").value_or(kSessionCatalog);
  if (!EqualsIgnoreCase(name, kSessionCatalog)) throw UnsupportedCatalog(name);
  for (const char* key : {"type", "catalog-impl", "uri"}) {
    if (settings.contains(Format("spark.sql.catalog.{}.{}", kSessionCatalog, key)))
      throw UnsupportedCatalog(name);
  }
  return *catalog_;
}

ViewPtr Workspace::FindView(const std::vector<std::string>& name) const {
  const auto found = name.size() == 1 ? views_.find(FoldCase(name[0])) : views_.end();
  return found == views_.end() ? nullptr : found->second.view;
}

bool Workspace::IsCatalog(const std::string& name) const {
  if (EqualsIgnoreCase(name, kSessionCatalog)) return true;
  const std::string key = "spark.sql.catalog." + name;
  const Properties& settings = context_.settings->values();
  if (settings.contains(key) || settings.contains(key + ".type")) throw UnsupportedCatalog(name);
  return false;
}

}  // namespace sandur::command
