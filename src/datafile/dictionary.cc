#include "datafile/dictionary.h"

#include <array>
#include <bit>
#include <bitset>
#include <cstring>
#include <utility>

namespace sandur::datafile {
namespace {

constexpr int kFirstSlotBits = 10;
constexpr int64_t kMaxBytes = int64_t{1} << 20;
// Values that hardly repeat among the first so many are given up at once.
constexpr int64_t kSampleSize = 4096;
constexpr int64_t kMostDistinctInSample = kSampleSize * 97 / 100;
constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
// The last byte of a key holds the value's length, which this stands for if it is longer.
constexpr size_t kHashedLength = 16;

// For each length, the bits of two words that a value of it fills.
constexpr auto kMasks = [] {
  std::array<std::array<uint64_t, 2>, kHashedLength> masks{};
  for (size_t length = 0; length < kHashedLength; ++length) {
    for (size_t byte = 0; byte < length; ++byte)
      masks[length][byte / 8] |= uint64_t{0xFF} << 8 * (byte % 8);
  }
  return masks;
}();

uint64_t Word(const char* at) {
  uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return word;
}

}  // namespace

// May read into the slack after the value.
inline Dictionary::Key Dictionary::KeyOf(std::string_view value) {
  const char* const bytes = value.data();
  const size_t size = value.size();
  if (size < kHashedLength)
    return {Word(bytes) & kMasks[size][0], (Word(bytes + 8) & kMasks[size][1]) | size << 56};
  uint64_t hash = size;
  for (size_t at = 0; at + 8 < size; at += 8)
    hash = std::rotl((hash ^ Word(bytes + at)) * kGoldenRatio, 29);
  return {(hash ^ Word(bytes + size - 8)) * kGoldenRatio, kHashedLength << 56};
}

inline uint64_t Dictionary::Mix(Key key) {
  const uint64_t mixed = key.low + key.high * kGoldenRatio;
  return (mixed ^ mixed >> 32) * kGoldenRatio;
}

inline size_t Dictionary::PlaceOf(Key key) const { return Mix(key) >> shift_; }

Dictionary::Dictionary(int width)
    : width_(width), slots_(size_t{1} << kFirstSlotBits), shift_(64 - kFirstSlotBits) {}

// Counts distinct hashes, of which a few dozen collide by chance.
bool Dictionary::HardlyRepeats(const PlainValues& values, int width) {
  constexpr int kHashBits = 18;
  if (values.count < kSampleSize) return false;
  std::bitset<size_t{1} << kHashBits> seen;
  int64_t repeats = 0;
  const char* at = values.view().data();
  for (int64_t i = 0; i < kSampleSize; ++i) {
    uint32_t length = width;
    if (width == 0) {
      std::memcpy(&length, at, sizeof length);
      at += sizeof length;
    }
    const size_t hash = Mix(KeyOf({at, length})) >> (64 - kHashBits);
    at += length;
    if (seen[hash] && ++repeats >= kSampleSize - kMostDistinctInSample) return false;
    seen[hash] = true;
  }
  return true;
}

bool Dictionary::TryEncode(const PlainValues& page) {
  const int64_t count_before = entries_.count;
  const int64_t bytes_before = entries_.bytes.length();
  ++page_;
  distinct_in_page_.Clear();
  indices_.resize(page.count);
  if (width_ == 4 ? IndexAll<4>(page) : width_ == 8 ? IndexAll<8>(page) : IndexAll<0>(page)) {
    const int64_t index_bytes =
        page.count * std::bit_width(static_cast<uint64_t>(entries_.count)) / 8;
    if (count_before > 0 || entries_.bytes.length() + index_bytes < page.bytes.length())
      return true;
  }
  entries_.count = count_before;
  entries_.bytes.Rewind(bytes_before);
  return false;
}

// Compiled for the two common widths, and with 0 for the rest.
template <int kWidth>
bool Dictionary::IndexAll(const PlainValues& page) {
  const char* at = page.view().data();
  for (int64_t i = 0; i < page.count; ++i) {
    uint32_t length = kWidth != 0 ? kWidth : width_;
    if (length == 0) {
      std::memcpy(&length, at, sizeof length);
      at += sizeof length;
    }
    const std::string_view value(at, length);
    const Key key = kWidth == 0 ? KeyOf(value) : Key{.low = Word(at) & kMasks[kWidth][0]};
    at += length;
    Slot& slot = Find(key, kWidth == 0 && length >= kHashedLength, value);
    indices_[i] = slot.page == 0 ? entries_.count : slot.index;
    if (slot.page == page_) continue;
    Note(slot, key, value);
    const bool hardly_repeats =
        page_ == 1 && i < kSampleSize && entries_.count > kMostDistinctInSample;
    if (hardly_repeats || entries_.bytes.length() > kMaxBytes) return false;
  }
  return true;
}

inline Dictionary::Slot& Dictionary::Find(Key key, bool is_hash, std::string_view value) {
  for (size_t place = PlaceOf(key);; place = (place + 1) & (slots_.size() - 1)) {
    Slot& slot = slots_[place];
    if (slot.page == 0) return slot;
    if (slot.key.low != key.low || slot.key.high != key.high) continue;
    if (!is_hash) return slot;
    const int64_t start = (slot.index == 0 ? 0 : ends_[slot.index - 1]) + (width_ == 0 ? 4 : 0);
    if (std::string_view(entries_.view().data() + start, ends_[slot.index] - start) == value)
      return slot;
  }
}

// For a value's first appearance in this page.
void Dictionary::Note(Slot& slot, Key key, std::string_view value) {
  Add(value, distinct_in_page_);
  if (std::exchange(slot.page, page_) != 0) return;
  slot.key = key;
  slot.index = entries_.count;
  Add(value, entries_);
  ends_.push_back(entries_.bytes.length());
  if (ends_.size() * 4 > slots_.size()) Grow();
}

void Dictionary::Add(std::string_view value, PlainValues& to) const {
  // In a page, a byte array's length lies just before it.
  const int64_t prefix = width_ == 0 ? 4 : 0;
  const int64_t size = prefix + std::ssize(value);
  CopyValue(to.Extend(1, size), value.data() - prefix, size, size + kCopySlack);
}

void Dictionary::Grow() {
  const std::vector<Slot> old = std::exchange(slots_, std::vector<Slot>(slots_.size() * 2));
  --shift_;
  for (const Slot& slot : old) {
    if (slot.page == 0) continue;
    size_t place = PlaceOf(slot.key);
    while (slots_[place].page != 0) place = (place + 1) & (slots_.size() - 1);
    slots_[place] = slot;
  }
}

}  // namespace sandur::datafile
