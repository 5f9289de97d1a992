#pragma once

#include <bit>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace sandur {

// Stands for input that is no character. It is never part of UTF-8, so later checks report it.
inline constexpr char kUndecodable = '\xFF';

void AppendCodePoint(std::string& text, int32_t code_point);

// The byte order, if text that starts like this is UTF-16: it has a byte order mark, or half of its
// first character is zero.
std::optional<std::endian> DetectUtf16(std::string_view start);
// Appends `raw` to `text` as UTF-8, and leaves an incomplete last character in `raw`.
void DecodeUtf16(std::string& raw, std::endian order, std::string& text);

}  // namespace sandur
