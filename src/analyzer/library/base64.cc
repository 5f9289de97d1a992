#include "analyzer/library/base64.h"

#include <openssl/evp.h>

#include <algorithm>
#include <cctype>

#include "analyzer/value_limits.h"

namespace sandur::analyzer {
namespace {

std::string Converted(std::string_view input, size_t room,
                      int (*convert)(uint8_t*, const uint8_t*, int)) {
  CheckTextSize(room);
  std::string output(room + 1, '\0');
  output.resize(std::max(
      0, convert(reinterpret_cast<uint8_t*>(output.data()),
                 reinterpret_cast<const uint8_t*>(input.data()), static_cast<int>(input.size()))));
  return output;
}

}  // namespace

std::string EncodeBase64(std::string_view bytes) {
  return Converted(bytes, (bytes.size() + 2) / 3 * 4, EVP_EncodeBlock);
}

std::optional<std::string> DecodeBase64(std::string text) {
  std::erase_if(text, [](char c) { return c == '\r' || c == '\n'; });
  const size_t digits = text.find_last_not_of('=') + 1;
  const size_t padded = (digits + 3) / 4 * 4;
  const auto is_digit = [](uint8_t c) { return std::isalnum(c) != 0 || c == '+' || c == '/'; };
  if (digits % 4 == 1 || (text.size() != digits && text.size() != padded) ||
      !std::ranges::all_of(std::string_view(text).substr(0, digits), is_digit)) {
    return std::nullopt;
  }
  text.resize(padded, '=');
  return Converted(text, padded, EVP_DecodeBlock).substr(0, digits * 3 / 4);
}

}  // namespace sandur::analyzer
