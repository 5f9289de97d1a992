#pragma once

#include <arrow/util/type_fwd.h>

#include <cstdint>
#include <string_view>

namespace sandur::datafile {

struct Codec {
  std::string_view name;
  // In a file's footer.
  int number = 0;
  arrow::Compression::type compression = arrow::Compression::UNCOMPRESSED;
};

// Throws kInvalidProperty for a name that ParquetOptions does not list.
const Codec& CodecNamed(std::string_view name);
// Throws for a codec that cannot be read.
const Codec& CodecNumbered(int64_t number);

}  // namespace sandur::datafile
