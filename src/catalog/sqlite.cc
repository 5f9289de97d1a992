#include "catalog/sqlite.h"

#include <sqlite3.h>

#include "core/text.h"
#include "sandur/error.h"

namespace sandur::catalog {
namespace {

// Polls often, so that a lock which others take in quick turns is found free. Gives up after about
// a minute.
int WaitForLock(void* cancellation, int waits) noexcept {
  constexpr int kMostWaits = 30'000;
  constexpr int kWaitMs = 2;
  if (waits == kMostWaits ||
      (cancellation != nullptr && static_cast<Cancellation*>(cancellation)->requested())) {
    return 0;
  }
  sqlite3_sleep(kWaitMs);
  return 1;
}

std::string TextOf(const unsigned char* text) {
  return text != nullptr ? reinterpret_cast<const char*>(text) : "";
}

void Fold(sqlite3_context* call, int /*count*/, sqlite3_value** arguments) noexcept {
  try {
    const std::string folded = FoldCase(TextOf(sqlite3_value_text(arguments[0])));
    sqlite3_result_text64(call, folded.data(), folded.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  } catch (const std::exception& error) {
    sqlite3_result_error(call, error.what(), -1);
  }
}

}  // namespace

Sqlite::Sqlite(std::string path, bool read_only, Cancellation* cancellation)
    : path_(std::move(path)), cancellation_(cancellation), db_(nullptr, sqlite3_close) {
  sqlite3* db = nullptr;
  const int status = sqlite3_open_v2(
      path_.c_str(), &db, read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE, nullptr);
  db_.reset(db);
  Check(status);
  Check(sqlite3_busy_handler(db, WaitForLock, cancellation));
  Check(sqlite3_create_function(db, "fold", 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, nullptr, Fold,
                                nullptr, nullptr));
}

std::vector<Sqlite::Row> Sqlite::Query(const std::string& sql, const Parameters& parameters) {
  sqlite3_stmt* statement = nullptr;
  Check(sqlite3_prepare_v2(db_.get(), sql.c_str(), -1, &statement, nullptr));
  const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(statement, sqlite3_finalize);
  int index = 0;
  for (const std::optional<std::string>& value : parameters) {
    ++index;
    if (!value) continue;
    Check(sqlite3_bind_text64(statement, index, value->data(), value->size(), SQLITE_STATIC,
                              SQLITE_UTF8));
  }
  std::vector<Row> rows;
  for (int status = sqlite3_step(statement); status != SQLITE_DONE;
       status = sqlite3_step(statement)) {
    if (status != SQLITE_ROW) Check(status);
    Row& row = rows.emplace_back();
    for (int column = 0; column < sqlite3_column_count(statement); ++column) {
      row.push_back(TextOf(sqlite3_column_text(statement, column)));
    }
  }
  return rows;
}

int Sqlite::Execute(const std::string& sql, const Parameters& parameters) {
  Query(sql, parameters);
  return sqlite3_changes(db_.get());
}

void Sqlite::Commit() {
  const int status = sqlite3_exec(db_.get(), "COMMIT", nullptr, nullptr, nullptr);
  // Each of these failures comes before the commit point, whatever the journal mode.
  if (status == SQLITE_OK || status == SQLITE_BUSY || status == SQLITE_FULL ||
      sqlite3_extended_errcode(db_.get()) == SQLITE_IOERR_WRITE) {
    Check(status);
    return;
  }
  throw Error(errc::kCommitStateUnknown, Format("the catalog {} failed while committing: {}", path_,
                                                sqlite3_errmsg(db_.get())))
      .Hint("Check whether the change is there before running the statement again.");
}

void Sqlite::Check(int status) const {
  if (status == SQLITE_OK) return;
  if (status == SQLITE_BUSY && cancellation_ != nullptr) cancellation_->Check();
  const Error error(errc::kCatalogError,
                    Format("cannot use the catalog {}: {}", path_, sqlite3_errmsg(db_.get())));
  if (status == SQLITE_FULL) throw error.Hint("Free some disk space and try again.");
  if (status == SQLITE_CANTOPEN || status == SQLITE_READONLY || status == SQLITE_IOERR) {
    throw error.Hint("Check the permissions of the file and its folder, and for free disk space.");
  }
  throw error.Hint(status == SQLITE_BUSY ? "Another program holds a transaction open on it." : "");
}

}  // namespace sandur::catalog
