#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/predicate.h"
#include "core/schema.h"
#include "datafile/batch.h"
#include "table/file_source.h"
#include "table/files/csv_layout.h"

namespace sandur::files {

// Rows that do not match may be left out.
struct PieceFilter {
  Schema schema;
  Predicate predicate;
};

// A part of a file that can be read by itself.
struct Piece {
  size_t file = 0;
  size_t index = 0;
  std::optional<int64_t> row_count{};
  Match match = Match::kSome;
  std::shared_ptr<const PieceFilter> filter{};
};

// Files of one format, seen through one list of columns. Safe to share between threads.
class FileSet {
 public:
  virtual ~FileSet() = default;

  // The declared columns, or else those found in the files.
  virtual const std::vector<Field>& fields() const = 0;
  virtual std::vector<Piece> Pieces(size_t file, const Schema& /*schema*/,
                                    const Predicate& /*filter*/) const {
    return {{.file = file}};
  }
  // `fields` are some of fields(), by name. The reader must not outlive this object.
  virtual std::unique_ptr<BatchReader> Read(const Piece& piece,
                                            const std::vector<Field>& fields) const = 0;
  // What was detected in a CSV file.
  virtual std::optional<CsvFile> Detected(size_t /*file*/) const { return {}; }
};

struct FileSetSpec {
  std::vector<std::string> paths;
  std::optional<std::vector<Field>> fields;
  // With lower-case keys, all of them known to the format.
  Properties options;
  bool match_by_name = false;
  OnBadValue on_bad_value{};
  // If there is one for each path, nothing is detected again.
  std::vector<CsvFile> detected{};
};

// The field that a header cell or key means: by name, or else by `Last Name` for `last_name`.
std::optional<size_t> FindColumn(const std::vector<Field>& fields, std::string_view label);
// That field's name and type, or else a string column.
Field ColumnFor(const std::vector<Field>& fields, std::string_view label);

std::unique_ptr<FileSet> OpenParquetFiles(const Context& context, FileSetSpec spec);
std::unique_ptr<FileSet> OpenCsvFiles(const Context& context, FileSetSpec spec);
std::unique_ptr<FileSet> OpenJsonFiles(const Context& context, FileSetSpec spec);

}  // namespace sandur::files
