#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "datafile/page_buffer.h"

namespace sandur::datafile {

// The distinct values of a column chunk, in order of first appearance.
class Dictionary {
 public:
  // For values of this LeafType::Width.
  explicit Dictionary(int width);

  // Whether TryEncode would refuse a first page that starts with these values. It may miss some.
  static bool HardlyRepeats(const PlainValues& values, int width);

  // Encodes a page, unless its values are too varied for that to pay or the dictionary is full.
  // After a refusal `entries` is as it was before, and no more pages may be offered.
  bool TryEncode(const PlainValues& page);

  const PlainValues& entries() const { return entries_; }
  // For the last page: an index for each value, and each of its values once.
  std::span<const uint32_t> indices() const { return indices_; }
  const PlainValues& distinct_in_page() const { return distinct_in_page_; }

 private:
  // The value itself if it fits, or else a hash of it.
  struct Key {
    uint64_t low = 0;
    uint64_t high = 0;
  };

  struct Slot {
    Key key;
    uint32_t index = 0;
    // The last page that held the value, counting from 1; 0 in an empty slot.
    uint32_t page = 0;
  };

  static Key KeyOf(std::string_view value);
  static uint64_t Mix(Key key);
  size_t PlaceOf(Key key) const;
  template <int kWidth>
  bool IndexAll(const PlainValues& page);
  Slot& Find(Key key, bool is_hash, std::string_view value);
  void Note(Slot& slot, Key key, std::string_view value);
  void Add(std::string_view value, PlainValues& to) const;
  void Grow();

  int width_;
  uint32_t page_ = 0;
  // Open addressing, at most a quarter full. The top bits of a key's hash give its place.
  std::vector<Slot> slots_;
  int shift_;
  PlainValues entries_;
  // Where each entry ends.
  std::vector<int64_t> ends_;
  std::vector<uint32_t> indices_;
  PlainValues distinct_in_page_;
};

}  // namespace sandur::datafile
