#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/workers.h"

struct sqlite3;

namespace sandur::catalog {

// One SQLite connection, for one thread. Failures are kCatalogError. Closing it rolls back an open
// transaction.
class Sqlite {
 public:
  // NULL reads as the empty string.
  using Row = std::vector<std::string>;
  using Parameters = std::vector<std::optional<std::string>>;

  // The file must exist, unless it is ":memory:". Statements may call `fold(text)`, which is
  // FoldCase. `cancellation`, which must outlive the connection, ends a wait for a lock.
  Sqlite(std::string path, bool read_only, Cancellation* cancellation = nullptr);

  std::vector<Row> Query(const std::string& sql, const Parameters& parameters = {});
  // Returns the number of rows that it changed.
  int Execute(const std::string& sql, const Parameters& parameters = {});
  // Throws kCommitStateUnknown if the transaction may or may not be durable.
  void Commit();

 private:
  void Check(int status) const;

  std::string path_;
  Cancellation* cancellation_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_;
};

}  // namespace sandur::catalog
