#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace sandur {

// From the operating system, so forked processes never repeat each other.
uint64_t RandomBits();
// Version 4, as lower-case text.
std::string RandomUuid();

// Between 16 bytes and the text form. UuidToBytes throws kInvalidArgument on other text.
std::string UuidFromBytes(std::string_view bytes);
std::string UuidToBytes(std::string_view text);

}  // namespace sandur
