#pragma once

#include <span>
#include <string_view>

// conda-forge builds Snappy without inlining its inner loop, and a scan of a Delta table spent two
// fifths of its time there. So pages are decoded here.
namespace sandur::datafile {

// Both throw kCorruptFile. The size is checked against what `packed` could hold.
size_t SnappySize(std::string_view packed);
// `out` has that size.
void DecodeSnappy(std::string_view packed, std::span<char> out);

}  // namespace sandur::datafile
