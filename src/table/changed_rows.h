#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "table/deletes.h"
#include "table/deletion_vector.h"
#include "table/table.h"

namespace sandur {

// Rows of one file that a commit changed.
struct ChangedRows {
  // kRecorded is a change file, each of whose rows says what it is.
  enum class Kind { kDeleted, kInserted, kRecorded };

  Kind kind = Kind::kInserted;
  DataFile file{};
  // If set, only those of the file's live rows.
  std::optional<Positions> only{};
};

// Reads data only where the commit both removes and adds rows that it may have copied.
std::vector<ChangedRows> ChangedRowsOf(const CommitChanges& commit,
                                       const std::shared_ptr<DeleteFiles>& delete_files);

// The given top-level fields, which are in the terms of `snapshot`, and then the row's position.
std::unique_ptr<BatchReader> ReadChangedRows(const SnapshotPtr& snapshot, const ChangedRows& rows,
                                             std::vector<Field> fields,
                                             const std::shared_ptr<DeleteFiles>& delete_files);

}  // namespace sandur
