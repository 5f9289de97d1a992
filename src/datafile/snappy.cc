#include "datafile/snappy.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "sandur/error.h"

// After the size come elements. The low two bits of an element's first byte, its tag, tell a
// literal from a copy of earlier output with an offset of one, two or four bytes.
namespace sandur::datafile {
namespace {

static_assert(std::endian::native == std::endian::little);

enum Kind : uint8_t { kLiteral, kNearCopy, kCopy, kFarCopy };
// An element of up to this length takes one move.
constexpr size_t kMove = 32;
// A longer literal has its length in further bytes.
constexpr size_t kLongestTaggedLiteral = 60;

void Require(bool holds) {
  if (!holds) throw Error(errc::kCorruptFile, "a page is not valid Snappy");
}

struct Tag {
  uint32_t offset_mask = 0;
  uint16_t offset_base = 0;
  uint8_t length = 0;
  // Further bytes of the offset or length.
  uint8_t extra = 0;
};

constexpr std::array<Tag, 256> kTags = [] {
  std::array<Tag, 256> tags{};
  for (unsigned byte = 0; byte < tags.size(); ++byte) {
    const auto length = static_cast<uint8_t>((byte >> 2) + 1);
    const std::array<Tag, 4> by_kind = {
        Tag{0, 0, length,
            static_cast<uint8_t>(length - std::min<int>(length, kLongestTaggedLiteral))},
        Tag{0xff, static_cast<uint16_t>(byte >> 5 << 8), static_cast<uint8_t>((byte >> 2 & 7) + 4),
            1},
        Tag{0xffff, 0, length, 2}, Tag{0xffff'ffff, 0, length, 4}};
    tags[byte] = by_kind[byte & 3];
  }
  return tags;
}();

uint32_t TakeNumber(std::string_view& rest, size_t bytes) {
  Require(bytes <= rest.size());
  uint32_t number = 0;
  for (size_t i = 0; i < bytes; ++i) number |= uint32_t{static_cast<uint8_t>(rest[i])} << (8 * i);
  rest.remove_prefix(bytes);
  return number;
}

size_t TakeSize(std::string_view& rest) {
  size_t size = 0;
  for (int shift = 0;; shift += 7) {
    const size_t byte = TakeNumber(rest, 1);
    size |= (byte & 0x7f) << shift;
    if (byte < 0x80) break;
    Require(shift < 28);
  }
  // Three bytes copy at most 64.
  Require(size <= INT32_MAX && size / 64 <= rest.size() / 3 + 1);
  return size;
}

// Any element, with every check. Returns the new length of the output.
size_t DecodeOne(std::string_view& rest, std::span<char> out, size_t done) {
  const uint32_t byte = TakeNumber(rest, 1);
  const Tag tag = kTags[byte];
  const size_t number = TakeNumber(rest, tag.extra);
  char* const to = out.data() + done;
  if ((byte & 3) == kLiteral) {
    const size_t length = tag.extra > 0 ? number + 1 : tag.length;
    Require(length <= rest.size() && length <= out.size() - done);
    std::memcpy(to, rest.begin(), length);
    rest.remove_prefix(length);
    return done + length;
  }
  const size_t offset = tag.offset_base + number;
  Require(offset > 0 && offset <= done && tag.length <= out.size() - done);
  // A copy may repeat what it has just written, so each round can take twice as much.
  for (size_t copied = 0; copied < tag.length;) {
    const size_t step = std::min<size_t>(offset + copied, tag.length - copied);
    std::memcpy(to + copied, to - offset, step);
    copied += step;
  }
  return done + tag.length;
}

// Short elements far from both ends, with no branch on their kind. Stops before any other.
size_t DecodeShortOnes(std::string_view& rest, std::span<char> out, size_t done) {
  const char* in = rest.begin();
  while (static_cast<size_t>(rest.end() - in) > kMove && out.size() - done >= kMove) {
    const auto byte = static_cast<uint8_t>(*in);
    const Tag tag = kTags[byte];
    const size_t kind = byte & 3;
    uint32_t number = 0;
    std::memcpy(&number, in + 1, sizeof number);
    const size_t offset = tag.offset_base + (number & tag.offset_mask);
    const size_t is_copy = kind == kLiteral ? 0 : SIZE_MAX;
    if (tag.length > kMove || kind == kFarCopy || offset > done || offset < (tag.length & is_copy))
      break;
    const char* const from = kind == kLiteral ? in + 1 : out.data() + done - offset;
    std::memmove(out.data() + done, from, kMove);
    done += tag.length;
    in += 1 + (kind | ((size_t{byte} / 4 + 1) & ~is_copy));
  }
  rest = {in, rest.end()};
  return done;
}

}  // namespace

size_t SnappySize(std::string_view packed) { return TakeSize(packed); }

void DecodeSnappy(std::string_view packed, std::span<char> out) {
  Require(TakeSize(packed) == out.size());
  size_t done = 0;
  while (!packed.empty()) {
    done = DecodeShortOnes(packed, out, done);
    if (!packed.empty()) done = DecodeOne(packed, out, done);
  }
  Require(done == out.size());
}

}  // namespace sandur::datafile
