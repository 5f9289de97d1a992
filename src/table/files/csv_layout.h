#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "table/files/csv_records.h"

namespace sandur::files {

struct FileSetSpec;

// How one CSV file is laid out.
struct CsvLayout {
  CsvDialect dialect{};
  // Cells in each record; none in a file without records.
  size_t width = 0;
  // The header's cells, trimmed, if there is one. Without the empty columns that spreadsheets
  // leave at the end.
  std::optional<std::vector<std::string>> header{};
  // Where the header, or else the first row, starts.
  int64_t first_line = 1;
  // Then quotes do not tell an empty string from NULL.
  bool quotes_everything = false;
};

struct CsvFile {
  std::string path;
  CsvLayout layout;
  // The cell that holds each column, by folded name.
  std::map<std::string, size_t> cells{};
};

// Settles from the file's first records whatever the options leave open. Throws where two readings
// are equally likely, and gives a notice of what it passes over or assumes.
CsvLayout DetectCsvLayout(const Context& context, const std::string& path, const FileSetSpec& spec);

}  // namespace sandur::files
