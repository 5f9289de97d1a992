#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "datafile/file_assembler.h"
#include "datafile/source_file.h"

namespace sandur::datafile {

// The edits of a row group that concern one top-level field.
struct ColumnEdits {
  std::span<const int64_t> deleted{};
  std::span<const int64_t> updated{};
  // A value for each updated row; null if there is none.
  const arrow::ArrayData* values = nullptr;
};

// A chunk of a source file that stores its values as the new file does.
struct SourceChunk {
  const SourceFile& file;
  size_t row_group = 0;
  size_t column = 0;
};

// The chunk with the edits applied, in which only the pages that hold an edited row are encoded
// anew. Empty if the whole chunk must be: when it is damaged or laid out in a way that we do not
// know, or when a page or its dictionary would grow too large.
std::optional<Chunk> SplicePages(const Context& context, const SourceChunk& source,
                                 const LeafColumn& leaf, const ParquetOptions& options,
                                 const ColumnEdits& edits);

}  // namespace sandur::datafile
