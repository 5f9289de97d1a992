#pragma once

#include <roaring/roaring64map.hh>

#include "io/storage.h"
#include "table/data_file.h"

namespace sandur {

// Row positions, counted from 0 across a whole file.
using Positions = roaring::Roaring64Map;

// Reads a kVector or kInlineVector, checking its frame, checksum and cardinality.
Positions ReadDeletionVector(const Storage& storage, const DeleteSource& vector);

// What a kVector's file holds from its offset on: the size, the magic and bitmap, and the CRC-32.
std::string FrameDeletionVector(Positions positions);

}  // namespace sandur
