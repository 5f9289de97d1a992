#include "datafile/spliced_dictionary.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

#include "datafile/value_encodings.h"

namespace sandur::datafile {

SplicedDictionary::SplicedDictionary(const PlainValues& stored, const PlainValues& incoming,
                                     int width)
    : width_(width), last_use_(stored.count) {
  entries_.reserve(stored.count);
  stored.ForEach(width, [&](std::string_view value) { entries_.push_back(value); });
  if (incoming.count == 0) return;
  incoming.ForEach(width, [&](std::string_view value) { incoming_.try_emplace(value); });
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    if (const auto found = incoming_.find(entries_[index]); found != incoming_.end())
      found->second = index;
  }
}

PlainValues SplicedDictionary::Entries() const {
  PlainValues values;
  for (const std::string_view entry : entries_) AppendValue(entry, width_, values);
  return values;
}

uint32_t SplicedDictionary::IndexOf(std::string_view value) {
  auto& [lasting, index] = *incoming_.find(value);
  if (index) return *index;
  index = entries_.size();
  entries_.push_back(lasting);
  last_use_.push_back(0);
  added_bytes_ += std::ssize(value);
  changed_ = true;
  return entries_.size() - 1;
}

void SplicedDictionary::AppendEntries(std::span<const uint32_t> indices, PlainValues& out) const {
  for (const uint32_t index : indices) AppendValue(entries_[index], width_, out);
}

int64_t SplicedDictionary::SizeOf(std::span<const uint32_t> indices) const {
  int64_t size = 0;
  for (const uint32_t index : indices) size += std::ssize(entries_[index]);
  return size;
}

std::vector<uint32_t> SplicedDictionary::Use(std::span<const uint32_t> indices) {
  const uint32_t use = ++uses_;
  std::vector<uint32_t> distinct(indices.size());
  size_t count = 0;
  for (const uint32_t index : indices) {
    distinct[count] = index;
    count += std::exchange(last_use_[index], use) == use ? 0 : 1;
  }
  distinct.resize(count);
  return distinct;
}

// By value, since a writer may have left an entry that only a page without indices repeats.
void SplicedDictionary::Suspect(const PlainValues& removed) {
  std::unordered_set<std::string_view> values;
  removed.ForEach(width_, [&](std::string_view value) { values.insert(value); });
  for (uint32_t index = 0; index < entries_.size(); ++index) {
    if (last_use_[index] == 0 && values.contains(entries_[index])) suspects_.push_back(index);
  }
}

bool SplicedDictionary::HasSuspects() const {
  return std::ranges::any_of(suspects_, [&](uint32_t index) { return last_use_[index] == 0; });
}

std::vector<uint32_t> SplicedDictionary::DropUnused() {
  const size_t kept = entries_.size() - std::ranges::count(last_use_, 0);
  std::vector<uint32_t> moved(entries_.size() - kept);
  uint32_t hole = 0;
  for (size_t index = kept; index < entries_.size(); ++index) {
    if (last_use_[index] == 0) continue;
    while (last_use_[hole] != 0) ++hole;
    entries_[hole] = entries_[index];
    last_use_[hole] = last_use_[index];
    moved[index - kept] = hole;
  }
  entries_.resize(kept);
  last_use_.resize(kept);
  suspects_.clear();
  changed_ = true;
  return moved;
}

}  // namespace sandur::datafile
