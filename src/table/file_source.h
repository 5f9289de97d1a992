#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/context.h"
#include "table/row_source.h"

namespace sandur {

// Loose files read as a table.
struct FileSourceSpec {
  // "parquet", "csv" or "json".
  std::string format;
  // An absolute file, folder or glob.
  std::string location;
  // Declared columns; detected if absent.
  std::optional<std::vector<Field>> fields{};
  // Spark's reader options, with lower-case keys.
  Properties options{};
};

bool IsFileFormat(const std::string& format);
RowSourcePtr OpenFileSource(const Context& context, const FileSourceSpec& spec);

}  // namespace sandur
