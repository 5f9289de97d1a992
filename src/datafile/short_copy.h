#pragma once

#include <cstdint>
#include <cstring>

namespace sandur::datafile {

// The room that CopyValue needs after the place it writes to.
inline constexpr int64_t kCopySlack = 48;

// Copies a string from a buffer that has `readable` bytes from its start on. Most strings are
// short, and moving a constant number of bytes takes neither a call nor a branch on the length.
inline void CopyValue(void* to, const void* from, int64_t length, int64_t readable) {
  if (length <= kCopySlack && readable >= kCopySlack) {
    // In pieces, or the compiler merges this copy with the one below.
    for (int64_t at = 0; at < kCopySlack; at += 16) {
      std::memcpy(static_cast<char*>(to) + at, static_cast<const char*>(from) + at, 16);
    }
  } else if (length > 0) {
    std::memcpy(to, from, length);
  }
}

}  // namespace sandur::datafile
