#pragma once

#include <vector>

#include "table/table.h"
#include "write/write_context.h"

namespace sandur::write {

// Whether new values for these top-level columns can be stored only given the whole new row.
bool NeedsWholeRow(const Snapshot& table, const WriteRules& rules,
                   const std::vector<size_t>& changed_columns);

// Runs an UPDATE or DELETE as one task for each file that may match, and returns the change to
// commit. A DELETE that provably matches a whole file does not read it.
Change EditRows(const WriteContext& write, const analyzer::RowChangeQuery& edits);

// Copies every file of `change.read` into the layout of `write.table`, and adds that to `change`.
void RewriteAllFiles(const WriteContext& write, Change& change);

// Adds the removal of every file of `change.read` to `change`.
void RemoveAllFiles(const Context& context, Change& change);

}  // namespace sandur::write
