#include "core/uuid.h"

#include <sys/random.h>

#include <charconv>

#include "core/text.h"
#include "core/value_text.h"
#include "sandur/error.h"

namespace sandur {
namespace {

void FillRandom(void* buffer, size_t size) {
  if (getentropy(buffer, size) != 0) throw Error(errc::kIoError, "the system gave no random bytes");
}

}  // namespace

uint64_t RandomBits() {
  uint64_t bits = 0;
  FillRandom(&bits, sizeof bits);
  return bits;
}

std::string RandomUuid() {
  std::string bytes(16, '\0');
  FillRandom(bytes.data(), bytes.size());
  bytes[6] = static_cast<char>((bytes[6] & 0x0F) | 0x40);
  bytes[8] = static_cast<char>((bytes[8] & 0x3F) | 0x80);
  return UuidFromBytes(bytes);
}

std::string UuidFromBytes(std::string_view bytes) {
  constexpr std::string_view kHex = "0123456789abcdef";
  std::string text;
  for (size_t i = 0; i < bytes.size(); ++i) {
    if (i == 4 || i == 6 || i == 8 || i == 10) text += '-';
    const auto byte = static_cast<unsigned char>(bytes[i]);
    text += {kHex[byte >> 4], kHex[byte & 0x0F]};
  }
  return text;
}

std::string UuidToBytes(std::string_view text) {
  if (Trim(text) != text || !ParseValue(text, Type::Of(TypeKind::kUuid))) {
    throw Error(errc::kInvalidArgument, Format("{} is not a UUID", QuoteString(text)))
        .Hint("Write it like f79c3e09-677c-4bbd-a479-3f349cb785e7.");
  }
  const std::string hex = Join(Split(text, '-'), "");
  std::string bytes;
  for (size_t at = 0; at < hex.size(); at += 2) {
    int byte = 0;
    std::from_chars(hex.data() + at, hex.data() + at + 2, byte, 16);
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

}  // namespace sandur
