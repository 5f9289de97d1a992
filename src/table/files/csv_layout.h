#pragma once

#include <optional>
#include <string>
#include <vector>

#include "table/files/csv_records.h"
#include "table/files/file_set.h"

namespace sandur::files {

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

// Settles from the file's first records whatever the options leave open. Throws where two readings
// are equally likely, and gives a notice of what it passes over or assumes.
CsvLayout DetectCsvLayout(const Context& context, const std::string& path, const FileSetSpec& spec);

}  // namespace sandur::files
