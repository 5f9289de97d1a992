#pragma once

#include <parquet/schema.h>

#include <memory>

#include "datafile/leaf_decoder.h"
#include "datafile/page_source.h"

namespace sandur::datafile {

// For a leaf outside arrays and maps. It walks the pages and leaves their encodings to Arrow, whose
// own column readers can neither keep indices into a dictionary nor pass over a page unread.
std::unique_ptr<LeafDecoder> MakeFlatDecoder(const LeafType& type,
                                             std::unique_ptr<parquet::ColumnDescriptor> descriptor,
                                             std::unique_ptr<PageSource> pages);

}  // namespace sandur::datafile
