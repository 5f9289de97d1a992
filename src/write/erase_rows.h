#pragma once

#include <memory>
#include <string>
#include <unordered_set>
#include <vector>

#include "analyzer/row_change.h"
#include "write/write_context.h"

namespace sandur::write {

struct TaintedFile {
  DataFile file;
  // The positions of its live rows that match. Null if there are none.
  std::shared_ptr<roaring::Roaring64Map> matching{};
  int64_t hidden_rows = 0;
};

// What ERASE has to do to the data files of one version.
struct Finding {
  std::vector<TaintedFile> tainted{};
  // The paths of the other files.
  std::vector<std::string> clean{};
  int64_t matching_rows = 0;
  int64_t hidden_rows = 0;
};

// Rids a table's live files of the rows that match a condition, and of all that a query cannot see:
// a hidden row may be an earlier state of a matching one, and no condition can test a dropped
// column. Lasts for one statement, and reads no clean file twice.
class RowEraser {
 public:
  // `rows` is a DELETE from `write.table`, analysed as one query.
  Finding Find(const WriteContext& write, const analyzer::RowChangeQuery& rows);
  // Adds to `change` the replacement of the tainted files.
  void Rewrite(const WriteContext& write, const Finding& finding, Change& change);
  // Makes the next Find read the rows of the files that were found clean again.
  void Distrust() { trusted_.clear(); }

 private:
  // By path: the files whose rows are known not to match, under `schema_`.
  std::unordered_set<std::string> trusted_;
  Schema schema_;
  // The files that were found clean once, or written by Rewrite.
  std::unordered_set<std::string> inspected_;
};

}  // namespace sandur::write
