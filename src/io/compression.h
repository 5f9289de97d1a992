#pragma once

#include <string>
#include <string_view>

namespace sandur {

// kDeflate and kSnappy are the raw formats, without any framing.
enum class Compression { kDeflate, kGzip, kSnappy, kZstd };

std::string Compress(Compression method, std::string_view bytes);
// For metadata, which is held in memory: throws kLimitExceeded beyond 1 GiB, and kCorruptFile.
std::string Decompress(Compression method, std::string_view bytes);

bool IsGzip(std::string_view bytes);

}  // namespace sandur
