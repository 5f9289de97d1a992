#pragma once

#include <map>
#include <mutex>
#include <optional>

#include "datafile/batch.h"
#include "table/definition.h"

namespace sandur::write {

// Hands out the values of a table's identity columns for one statement. Safe to share between
// threads.
class IdentityColumns {
 public:
  explicit IdentityColumns(const Schema& schema);

  // Numbers the rows in which such a column is NULL. The batch has all of the table's columns.
  Batch Fill(Batch batch);
  // The definition with the new high-water marks, if any value was handed out.
  std::optional<TableDefinition> Advance(TableDefinition definition) const;

 private:
  struct Counter {
    std::string name;
    Identity identity;
  };

  std::mutex mutex_;
  std::map<int, Counter> counters_;
};

}  // namespace sandur::write
