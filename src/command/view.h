#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "command/transaction.h"

namespace sandur::command {

// By FoldCase of their names.
using ViewsByName = std::map<std::string, ViewPtr>;

// A temporary view or a data frame: a source of rows, or a query with what its names meant.
struct View {
  std::vector<Field> columns{};
  RowSourcePtr source{};

  sql::QueryPtr query{};
  Parameters parameters{};
  Place defined_in{};
  // Views that were handed to the query.
  ViewsByName inputs{};
  // The temporary views that it names. Null stands for whichever has the name at the time of use,
  // as in Spark's CREATE VIEW; a data frame keeps the one that it saw.
  ViewsByName named{};
};

// Freeing it takes little stack, however long the chain of views that it reads.
ViewPtr Share(View view);
ViewPtr ViewOfSource(RowSourcePtr source);
// Checks the query, and changes nothing.
View ViewOfQuery(Transaction& transaction, sql::QueryPtr query, ViewsByName inputs = {});

analyzer::Relation ReadView(Transaction& transaction, const ViewPtr& view);
// For a temporary view that `name` in a FROM stands for.
analyzer::Relation ReadNamedView(Transaction& transaction, const ViewPtr& view,
                                 const sql::Name& name, const std::optional<AsOf>& as_of);

// Makes it a temporary view.
void NameView(Workspace& workspace, const std::string& name, ViewPtr view, bool replace);

}  // namespace sandur::command
