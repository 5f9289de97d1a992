#include "core/utf16.h"

#include <utf8proc.h>

#include <array>

namespace sandur {

void AppendCodePoint(std::string& text, int32_t code_point) {
  std::array<utf8proc_uint8_t, 4> bytes{};
  text.append(bytes.begin(), bytes.begin() + utf8proc_encode_char(code_point, bytes.data()));
}

std::optional<std::endian> DetectUtf16(std::string_view start) {
  if (start.size() < 2) return std::nullopt;
  if (start.starts_with("\xFF\xFE") || start[1] == '\0') return std::endian::little;
  if (start.starts_with("\xFE\xFF") || start[0] == '\0') return std::endian::big;
  return std::nullopt;
}

void DecodeUtf16(std::string& raw, std::endian order, std::string& text) {
  const size_t high = order == std::endian::little ? 1 : 0;
  const auto unit_at = [&](size_t at) {
    return static_cast<uint8_t>(raw[at + high]) << 8 | static_cast<uint8_t>(raw[at + 1 - high]);
  };
  size_t at = 0;
  for (; at + 2 <= raw.size(); at += 2) {
    int32_t code_point = unit_at(at);
    if ((code_point & 0xFC00) == 0xD800) {
      if (at + 4 > raw.size()) break;
      if ((unit_at(at + 2) & 0xFC00) == 0xDC00) {
        at += 2;
        code_point = 0x10000 + ((code_point & 0x3FF) << 10) + (unit_at(at) & 0x3FF);
      }
    }
    if (utf8proc_codepoint_valid(code_point)) {
      AppendCodePoint(text, code_point);
    } else {
      text += kUndecodable;
    }
  }
  raw.erase(0, at);
}

}  // namespace sandur
