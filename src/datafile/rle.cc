#include "datafile/rle.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "datafile/arrow_bridge.h"

namespace sandur::datafile {
namespace {

// Values are bit-packed in groups of this many.
constexpr size_t kGroup = 8;
// As many groups as a one-byte header counts.
constexpr size_t kLongestPackedRun = 63 * kGroup;
// A repeat costs two headers, so a shorter one is packed.
constexpr size_t kShortestRepeatBits = 48;
// Values are stored as whole words, past the bytes that count.
constexpr int64_t kSlack = 64;

// Returns the end of the values. A last, short group is filled with zeros.
template <typename T>
uint8_t* Pack(std::span<const T> values, int width, uint8_t* out) {
  uint8_t* const end = out + (values.size() + kGroup - 1) / kGroup * width;
  if (width == 1) {
    for (; values.size() >= kGroup; values = values.subspan(kGroup)) {
      unsigned byte = 0;
      for (size_t bit = 0; bit < kGroup; ++bit) byte |= unsigned{values[bit]} << bit;
      *out++ = byte;
    }
  }
  uint64_t pending = 0;
  unsigned bits = 0;
  for (const T value : values) {
    pending |= uint64_t{value} << bits;
    bits += width;
    std::memcpy(out, &pending, sizeof pending);
    out += bits / 8;
    pending >>= bits & ~7U;
    bits %= 8;
  }
  if (bits > 0) ++out;
  std::fill(out, end, 0);
  return end;
}

template <typename T>
uint8_t* PutPacked(std::span<const T> values, int width, uint8_t* out) {
  while (!values.empty()) {
    const size_t count = std::min(values.size(), kLongestPackedRun);
    *out++ = (count + kGroup - 1) / kGroup << 1 | 1;
    out = Pack(values.first(count), width, out);
    values = values.subspan(count);
  }
  return out;
}

uint8_t* PutRepeat(uint32_t value, size_t count, int width, uint8_t* out) {
  size_t header = count << 1;
  for (; header >= 0x80; header >>= 7) *out++ = header | 0x80;
  *out++ = header;
  std::memcpy(out, &value, sizeof value);
  return out + (width + 7) / 8;
}

// The hybrid of run lengths and bit packing.
template <typename T>
void AppendRuns(std::span<const T> values, int width, arrow::BufferBuilder& out) {
  Check(out.Reserve((std::ssize(values) / 8 + 1) * (width + 2) + kSlack));
  uint8_t* const start = out.mutable_data() + out.length();
  uint8_t* at = start;
  const size_t shortest_repeat = std::max(kGroup, kShortestRepeatBits / width);
  size_t unwritten = 0;
  for (size_t i = 0; i + shortest_repeat <= values.size();) {
    const T* const run = values.data() + i;
    if (run[0] != run[shortest_repeat - 1] || !std::equal(run + 1, run + shortest_repeat, run)) {
      i += kGroup;
      continue;
    }
    size_t end = i + shortest_repeat;
    while (end < values.size() && values[end] == run[0]) ++end;
    at = PutPacked(values.subspan(unwritten, i - unwritten), width, at);
    at = PutRepeat(run[0], end - i, width, at);
    i = unwritten = end;
  }
  at = PutPacked(values.subspan(unwritten), width, at);
  out.UnsafeAdvance(at - start);
}

}  // namespace

void AppendLevels(std::span<const uint16_t> levels, int highest, arrow::BufferBuilder& out) {
  if (highest == 0) return;
  const int64_t start = out.length();
  uint32_t size = 0;
  Check(out.Append(&size, sizeof size));
  AppendRuns(levels, std::bit_width(static_cast<unsigned>(highest)), out);
  size = out.length() - start - sizeof size;
  std::memcpy(out.mutable_data() + start, &size, sizeof size);
}

void AppendIndices(std::span<const uint32_t> indices, int64_t entries, arrow::BufferBuilder& out) {
  const int width = std::bit_width(static_cast<uint64_t>(std::max<int64_t>(entries - 1, 1)));
  Check(out.Append(1, width));
  AppendRuns(indices, width, out);
}

void AppendBits(std::span<const uint8_t> booleans, arrow::BufferBuilder& out) {
  Check(out.Reserve(std::ssize(booleans) / 8 + kSlack));
  uint8_t* const start = out.mutable_data() + out.length();
  out.UnsafeAdvance(Pack(booleans, 1, start) - start);
}

}  // namespace sandur::datafile
