#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "datafile/bloom_filter.h"
#include "datafile/file_assembler.h"

// Which column chunks get a bloom filter.
namespace sandur::datafile {

// For a chunk that the options ask one for, or that replaces a chunk with a filter of
// `replaced_bytes`. Otherwise empty.
std::optional<BloomPlan> PlanBloomFilter(const LeafColumn& leaf, const ParquetOptions& options,
                                         int64_t replaced_bytes = 0);

// Gives filters to the first few chunks of a new row group that look like keys, at a few percent of
// its size. `scattered` tells for each leaf whether ChunkEncoder found it so.
void AddKeyFilters(const std::vector<LeafColumn>& leaves, const ParquetOptions& options,
                   std::span<const Batch> rows, std::span<const uint8_t> scattered,
                   std::span<Chunk> chunks);

}  // namespace sandur::datafile
