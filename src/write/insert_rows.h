#pragma once

#include <optional>
#include <string>
#include <vector>

#include "write/write_context.h"

namespace sandur::write {

struct Inserted {
  std::vector<DataFile> files{};
  int64_t row_count = 0;
  std::vector<DataFile> change_files{};
  // Set if writing changed the definition, by using up identity values.
  std::optional<TableDefinition> definition{};
};

struct InsertOptions {
  // The condition of a REPLACE WHERE, which every row must satisfy.
  std::string condition_sql{};
  // Also writes the rows to the change feed.
  bool records_changes = false;
};

// Checks the rows of a query from AnalyzeInsert and writes them to staged files. A query that only
// filters and projects runs as one task for each thread, over neighbouring splits, which keeps the
// source's clustering.
Inserted InsertRows(const WriteContext& write, const analyzer::Query& query,
                    const InsertOptions& options = {});

}  // namespace sandur::write
