#include "datafile/rle.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "datafile/arrow_bridge.h"
#include "sandur/error.h"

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

Error BadRuns() { return {errc::kCorruptFile, "a page's runs are malformed"}; }

uint64_t TakeRunHeader(std::string_view& runs) {
  uint64_t header = 0;
  for (int shift = 0; shift < 35 && !runs.empty(); shift += 7) {
    const auto byte = static_cast<uint8_t>(runs.front());
    runs.remove_prefix(1);
    header |= uint64_t{byte & 0x7FU} << shift;
    if (byte < 0x80) return header;
  }
  throw BadRuns();
}

// Up to a word of the bytes from `at` on.
uint64_t WordAt(std::string_view bytes, size_t at) {
  uint64_t word = 0;
  if (bytes.size() - at >= sizeof word) {
    std::memcpy(&word, bytes.data() + at, sizeof word);
  } else {
    std::copy(bytes.begin() + at, bytes.end(), reinterpret_cast<char*>(&word));
  }
  return word;
}

template <typename T>
void DecodeRuns(std::string_view runs, size_t width, std::span<T> out) {
  if (width > 8 * sizeof(T)) throw BadRuns();
  const uint64_t mask = (uint64_t{1} << width) - 1;
  while (!out.empty()) {
    const uint64_t header = TakeRunHeader(runs);
    const bool packed = (header & 1) != 0;
    const size_t count = std::min<uint64_t>(header / 2 * (packed ? kGroup : 1), out.size());
    const size_t size = ((packed ? count : 1) * width + 7) / 8;
    if (count == 0 || size > runs.size()) throw BadRuns();
    if (packed) {
      for (size_t i = 0, bit = 0; i < count; ++i, bit += width)
        out[i] = WordAt(runs, bit / 8) >> bit % 8 & mask;
    } else {
      const uint64_t value = WordAt(runs.substr(0, size), 0);
      if (value > mask) throw BadRuns();
      std::fill_n(out.begin(), count, value);
    }
    runs.remove_prefix(size);
    out = out.subspan(count);
  }
}

}  // namespace

void ReadRuns(std::string_view runs, int width, std::span<uint16_t> out) {
  DecodeRuns(runs, width, out);
}

void ReadRuns(std::string_view runs, int width, std::span<uint32_t> out) {
  DecodeRuns(runs, width, out);
}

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
