#pragma once

#include <memory>
#include <string>

#include "catalog/transaction.h"

// Tables whose commits involve catalog.db.
namespace sandur::catalog {

// Where a table goes when its first commit creates it.
struct NewLocation {
  std::string folder;
  bool external = false;
};

// Commits by swapping the pointer in `iceberg_tables`. It can be created only with `location`.
std::shared_ptr<Table> IcebergTable(const Database& database, const TableName& name,
                                    std::optional<NewLocation> location);

// The Delta table of `row`. It takes no commit once it has been dropped or renamed.
std::shared_ptr<Table> DeltaTable(const Database& database, const TableRow& row);

// A Delta table whose creating commit also enters it under `name`.
std::shared_ptr<Table> NewDeltaTable(const Database& database, const TableName& name,
                                     const NewLocation& location);

}  // namespace sandur::catalog
