#pragma once

#include <arrow/buffer_builder.h>

#include <cstdint>
#include <span>
#include <string_view>

namespace sandur::datafile {

// Repetition or definition levels as a V1 page holds them: their size, then runs.
void AppendLevels(std::span<const uint16_t> levels, int highest, arrow::BufferBuilder& out);
// Indices into a dictionary of `entries` values: their width in bits, then runs.
void AppendIndices(std::span<const uint32_t> indices, int64_t entries, arrow::BufferBuilder& out);
// Reads the runs that either holds, until `out` is full. Throws kCorruptFile if they end first.
void ReadRuns(std::string_view runs, int width, std::span<uint16_t> out);
void ReadRuns(std::string_view runs, int width, std::span<uint32_t> out);
// One bit for each byte of `booleans`.
void AppendBits(std::span<const uint8_t> booleans, arrow::BufferBuilder& out);

}  // namespace sandur::datafile
