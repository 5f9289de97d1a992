#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "datafile/page_buffer.h"

namespace sandur::datafile {

// A chunk's dictionary while its pages are edited. Entries keep their indices, so that other pages
// can be copied, and new ones are added at the end.
class SplicedDictionary {
 public:
  // `incoming` holds every value that IndexOf will be asked for. Both must outlive this.
  SplicedDictionary(const PlainValues& stored, const PlainValues& incoming, int width);

  int64_t size() const { return std::ssize(entries_); }
  int64_t added_bytes() const { return added_bytes_; }
  bool changed() const { return changed_; }
  PlainValues Entries() const;

  // Adds the value if it is new.
  uint32_t IndexOf(std::string_view value);
  void AppendEntries(std::span<const uint32_t> indices, PlainValues& out) const;
  // The bytes of those entries, without their lengths.
  int64_t SizeOf(std::span<const uint32_t> indices) const;
  // Notes that a page of the new chunk has these indices, and returns each of them once.
  std::vector<uint32_t> Use(std::span<const uint32_t> indices);

  // Names the values that the edits took out, once all edited pages have been through Use.
  void Suspect(const PlainValues& removed);
  // Whether an entry holds one of those, and no page so far has used it.
  bool HasSuspects() const;
  // Once every page has been through Use: drops the entries that none has, and moves the last ones
  // into their places. Returns the new index of each entry from the new size on.
  std::vector<uint32_t> DropUnused();

 private:
  int width_;
  std::vector<std::string_view> entries_;
  // For each entry, the last call of Use that had it, counting from 1.
  std::vector<uint32_t> last_use_;
  uint32_t uses_ = 0;
  std::unordered_map<std::string_view, std::optional<uint32_t>> incoming_;
  std::vector<uint32_t> suspects_;
  int64_t added_bytes_ = 0;
  bool changed_ = false;
};

}  // namespace sandur::datafile
