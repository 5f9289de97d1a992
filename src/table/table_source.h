#pragma once

#include <vector>

#include "io/context.h"
#include "table/row_source.h"
#include "table/snapshot.h"

namespace sandur {

// A snapshot's rows, with the hidden columns `_file` and `_pos`.
RowSourcePtr TableSource(const Context& context, SnapshotPtr snapshot);

// Reads some of a snapshot's files. The request's columns are as for TableSource, and may
// end with the index after `_pos`: the position of the row's file in `files`, as an int.
ScanPtr ScanFiles(const Context& context, SnapshotPtr snapshot, std::vector<DataFile> files,
                  ScanRequest request);

}  // namespace sandur
