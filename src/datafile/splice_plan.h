#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "datafile/file_assembler.h"
#include "datafile/source_file.h"

// What a spliced file can take from its source as bytes.
namespace sandur::datafile {

// The layout with every field made nullable that the source stores as optional, and those within
// the `unchanged` columns made required that it stores so. Levels then stay as they are, so pages
// can be copied; NOT NULL is the table's rule and not the file's.
FileLayout KeepingNullability(FileLayout layout, const SourceFile& source,
                              const std::vector<Field>& source_fields,
                              const std::vector<FieldId>& unchanged);

// The source's column whose pages mean the same as `leaf` of the new file, if it has one.
std::optional<size_t> FindCopyable(const LeafColumn& leaf, const SourceFile& source,
                                   const std::vector<Field>& source_fields);

// A chunk to copy, with its indexes and bloom filter. Its statistics may be incomplete.
Chunk ChunkToCopy(const SourceFile& source, size_t row_group, size_t column);

}  // namespace sandur::datafile
