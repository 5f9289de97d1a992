#include "command/view.h"

#include <algorithm>

#include "command/command.h"
#include "core/stack.h"
#include "core/text.h"

namespace sandur::command {
namespace {

// Makes a namespace the current one while it lives.
class InNamespace {
 public:
  InNamespace(Workspace& workspace, const Place& place)
      : workspace_(workspace), before_(workspace.used()) {
    workspace.Use(place);
  }
  InNamespace(const InNamespace&) = delete;
  InNamespace& operator=(const InNamespace&) = delete;
  ~InNamespace() { workspace_.Use(std::move(before_)); }

 private:
  Workspace& workspace_;
  std::optional<Place> before_;
};

const ViewPtr* Lookup(const ViewsByName& views, const sql::Name& name) {
  const auto found = name.parts.size() == 1 ? views.find(FoldCase(name.parts[0])) : views.end();
  return found == views.end() ? nullptr : &found->second;
}

Error NoSuchView(const sql::Name& name) {
  return Error(errc::kTableOrViewNotFound,
               Format("no temporary view named `{}`", Join(name.parts, ".")))
      .At(name.span)
      .Hint("SHOW VIEWS lists them.");
}

analyzer::Relation FindInside(Transaction& transaction, const View& view, const sql::Name& name,
                              const std::optional<AsOf>& as_of) {
  if (const ViewPtr* input = Lookup(view.inputs, name)) return ReadView(transaction, *input);
  if (const ViewPtr* seen = Lookup(view.named, name)) {
    const ViewPtr named = *seen ? *seen : transaction.workspace().FindView(name.parts);
    if (!named) throw NoSuchView(name);
    return ReadNamedView(transaction, named, name, as_of);
  }
  const InNamespace as_defined(transaction.workspace(), view.defined_in);
  return transaction.FindRelation(name, as_of);
}

analyzer::Environment EnvironmentInside(Transaction& transaction, const ViewPtr& view) {
  analyzer::Environment environment = transaction.environment();
  environment.parameters = view->parameters;
  environment.find_relation = [&transaction, view](const sql::Name& name,
                                                   const std::optional<AsOf>& as_of) {
    return FindInside(transaction, *view, name, as_of);
  };
  environment.find_changes = [&transaction, view](const sql::Name& name, const AsOf& first,
                                                  const std::optional<AsOf>& last) {
    const InNamespace as_defined(transaction.workspace(), view->defined_in);
    return transaction.environment().find_changes(name, first, last);
  };
  return environment;
}

// Whether using `view` looks up the temporary view whose folded name is `key`.
bool LooksUp(const Workspace& workspace, const View& view, const std::string& key) {
  const auto leads_there = [&](const ViewsByName::value_type& entry) {
    if (!entry.second && entry.first == key) return true;
    const ViewPtr next = entry.second ? entry.second : workspace.FindView({entry.first});
    return next && LooksUp(workspace, *next, key);
  };
  return std::ranges::any_of(view.inputs, leads_there) ||
         std::ranges::any_of(view.named, leads_there);
}

void Free(View* view) {
  thread_local std::vector<std::unique_ptr<View>>* waiting = nullptr;
  if (waiting != nullptr) {
    waiting->emplace_back(view);
    return;
  }
  std::vector<std::unique_ptr<View>> views;
  views.emplace_back(view);
  waiting = &views;
  while (!views.empty()) {
    const std::unique_ptr<View> next = std::move(views.back());
    views.pop_back();
    // Not the rest, whose buffers may be Python's and need this thread's lock.
    ResetWithAmpleStack(next->query);
  }
  waiting = nullptr;
}

}  // namespace

ViewPtr Share(View view) { return {new View(std::move(view)), Free}; }

ViewPtr ViewOfSource(RowSourcePtr source) {
  std::vector<Field> columns = source->schema().fields;
  columns.resize(columns.size() - source->hidden_columns());
  return std::make_shared<const View>(std::move(columns), std::move(source));
}

View ViewOfQuery(Transaction& transaction, sql::QueryPtr query, ViewsByName inputs) {
  analyzer::Environment environment = transaction.environment();
  View view{.query = std::move(query),
            .parameters = environment.parameters,
            .defined_in = {environment.current_catalog, environment.current_namespace},
            .inputs = std::move(inputs)};
  environment.find_relation = [&](const sql::Name& name, const std::optional<AsOf>& as_of) {
    if (ViewPtr named = transaction.workspace().FindView(name.parts))
      view.named[FoldCase(name.parts[0])] = std::move(named);
    return FindInside(transaction, view, name, as_of);
  };
  view.columns = analyzer::AnalyzeQuery(environment, *view.query).output;
  return view;
}

analyzer::Relation ReadView(Transaction& transaction, const ViewPtr& view) {
  if (view->source) return {.source = view->source};
  return {.view = std::make_shared<const analyzer::ViewQuery>(
              view->query, EnvironmentInside(transaction, view), view->columns)};
}

analyzer::Relation ReadNamedView(Transaction& transaction, const ViewPtr& view,
                                 const sql::Name& name, const std::optional<AsOf>& as_of) {
  if (as_of) throw Error(errc::kInvalidQuery, "a temporary view has no versions to travel to");
  analyzer::Relation relation = ReadView(transaction, view);
  relation.qualifier = name.parts;
  return relation;
}

void NameView(Workspace& workspace, const std::string& name, ViewPtr view, bool replace) {
  const std::string key = FoldCase(name);
  if (!replace && workspace.views().contains(key)) {
    throw Error(errc::kTableOrViewAlreadyExists,
                Format("the temporary view `{}` already exists", name))
        .Hint("Choose another name, or replace it.");
  }
  if (LooksUp(workspace, *view, key)) {
    throw Error(errc::kInvalidQuery, Format("the view `{}` would read itself", name))
        .Hint("Choose another name.");
  }
  workspace.views()[key] = {name, std::move(view)};
}

Outcome Run(Transaction& transaction, const sql::CreateView& statement) {
  View view = ViewOfQuery(transaction, statement.query);
  CheckUniqueNames(view.columns);
  for (auto& [name, seen] : view.named) seen = nullptr;
  NameView(transaction.workspace(), statement.name.text, Share(std::move(view)), statement.replace);
  return {};
}

Outcome Run(Transaction& transaction, const sql::DropView& statement) {
  Workspace& workspace = transaction.workspace();
  if (workspace.FindView(statement.name.parts)) {
    workspace.views().erase(FoldCase(statement.name.parts[0]));
  } else if (!statement.if_exists) {
    throw NoSuchView(statement.name);
  }
  return {};
}

}  // namespace sandur::command
