#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "catalog/catalog.h"
#include "query/engine.h"

namespace sandur::command {

inline constexpr const char* kSessionCatalog = "spark_catalog";
inline constexpr const char* kDefaultNamespace = "default";

struct View;
using ViewPtr = std::shared_ptr<const View>;

struct NamedView {
  std::string name;
  ViewPtr view;
};

// What lasts from one statement of a session to the next.
class Workspace {
 public:
  Workspace(Context context, std::string warehouse);

  const Context& context() const { return context_; }
  query::Engine& engine() const { return *engine_; }
  // Throws if the settings ask for another default catalog.
  Catalog& catalog() const;
  // Whether `name` is the session's catalog. Throws for one that is configured but not supported.
  bool IsCatalog(const std::string& name) const;

  const std::string& current_namespace() const { return current_namespace_; }
  void Use(std::string name_space) { current_namespace_ = std::move(name_space); }

  // Temporary views, by FoldCase of their names.
  std::map<std::string, NamedView>& views() { return views_; }
  // Null unless `name` is one word that names a temporary view.
  ViewPtr FindView(const std::vector<std::string>& name) const;

  // Those that the session started with.
  const Properties& initial_settings() const { return initial_settings_; }
  // Replaces all settings, or throws and keeps the old ones.
  void Configure(Properties settings);

 private:
  void Open();

  Context context_;
  std::string warehouse_;
  Properties initial_settings_;
  std::shared_ptr<Catalog> catalog_;
  std::unique_ptr<query::Engine> engine_;
  std::string current_namespace_ = kDefaultNamespace;
  std::map<std::string, NamedView> views_;
};

}  // namespace sandur::command
