#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "core/schema.h"
#include "datafile/batch.h"
#include "datafile/file_options.h"
#include "datafile/row_range.h"
#include "io/context.h"

namespace sandur::datafile {

struct RowGroup {
  int64_t first_row = 0;
  int64_t row_count = 0;
  int64_t compressed_bytes = 0;
};

// One Parquet file, seen through a table's fields. Safe to share between threads. A damaged or
// truncated file is kCorruptFile, naming it.
class ParquetReader {
 public:
  struct State;

  ParquetReader(const Context& context, const std::string& location,
                const FileConventions& conventions = {}, FileConstants constants = {});

  const std::vector<RowGroup>& row_groups() const;
  int64_t row_count() const;
  // The file's own columns, with the ids it stores, for files that belong to no table.
  std::vector<Field> FileFields() const;

  // What the row group's statistics prove about `filter`, whose fields are in `schema`.
  Match MatchRowGroup(size_t row_group, const Schema& schema, const Predicate& filter) const;
  // Of row groups [first, end), every row that matches `filter`, and perhaps more. It goes by
  // statistics, bloom filters and page indexes, and searches a column that must equal a key.
  std::vector<RowSelection> FindRows(size_t first, size_t end, const Schema& schema,
                                     const Predicate& filter) const;

  // Every row of the row group, in order and in batches of bounded size. `fields` are top-level;
  // structs may list only some of their children. Narrower stored types are widened. The reader
  // may outlive this object.
  std::unique_ptr<BatchReader> Read(size_t row_group, const std::vector<Field>& fields) const;
  // The same for only some of the rows, from the pages that hold them. Those that fail `filter` on
  // one of `fields` may be left out.
  std::unique_ptr<BatchReader> Read(size_t row_group, const std::vector<Field>& fields,
                                    RowRanges rows, const Predicate& filter = {}) const;

  const State& state() const { return *state_; }

 private:
  std::shared_ptr<const State> state_;
};

}  // namespace sandur::datafile
