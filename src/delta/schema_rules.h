#pragma once

#include <vector>

#include "table/definition.h"

namespace sandur::delta {

// What a change of schema is judged by.
struct SchemaRules {
  // Whether the table starts anew, with no rows to stay true to.
  bool fresh = false;
  bool was_mapped = false;
  bool mapped = false;
  bool widening_enabled = false;
  bool records_changes = false;
  std::vector<FieldId> clustering{};
};

// Throws unless a Delta table may go from `before`, which is empty for a fresh table, to the
// columns and partitioning of `after`.
void CheckSchemaChange(const TableDefinition& before, const TableDefinition& after,
                       const SchemaRules& rules);

}  // namespace sandur::delta
