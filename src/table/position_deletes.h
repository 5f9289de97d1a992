#pragma once

#include <string>
#include <vector>

#include "datafile/file_options.h"
#include "io/context.h"
#include "table/deletion_vector.h"

// Parquet files whose rows name deleted rows of data files, as Iceberg version 2 has them.
namespace sandur {

// `file_path` and `pos`.
const std::vector<Field>& PositionDeleteFields();

WrittenFile WritePositionDeletes(const Context& context, std::string location,
                                 const ParquetOptions& options, const std::string& data_file,
                                 const Positions& positions);

}  // namespace sandur
