#pragma once

#include "analyzer/row_change.h"
#include "table/table.h"
#include "write/write_context.h"

// Each adds what it writes, removes and reads to `change`.
namespace sandur::write {

// Updates and deletes rows of `write.table`, as one task for each file that may match.
// `change.operation` picks the table's write mode. Unless it is a MERGE, a deletion that provably
// matches a whole file does not read it.
void EditRows(const WriteContext& write, const analyzer::RowChangeQuery& edits, Change& change);

// Copies every file of `change.read` into the layout of `write.table`.
void RewriteAllFiles(const WriteContext& write, Change& change);

void RemoveAllFiles(const Context& context, Change& change);
// Removes the files of `change.read` in the partitions that `change.added` has files in.
void RemoveReplacedPartitions(const Context& context, Change& change);

}  // namespace sandur::write
