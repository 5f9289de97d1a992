#include "iceberg/shared_list.h"

#include <utility>

namespace sandur::iceberg {

SharedList SharedList::Parse(JsonScanner& in, const SharedList& earlier) {
  SharedList list;
  list.entries_.reserve(earlier.entries_.size() + 1);
  in.Items([&] {
    const size_t next = list.entries_.size();
    // Unlike a number, an object cannot be the start of a longer value.
    if (next < earlier.entries_.size() && earlier.entries_[next]->json.is_object() &&
        in.Take(earlier.entries_[next]->text)) {
      return list.Add(earlier.entries_[next]);
    }
    const std::string_view text = in.Value();
    list.Add(std::make_shared<const Entry>(ParseJson(text), std::string(text)));
  });
  return list;
}

void SharedList::Add(EntryPtr entry) {
  text_bytes_ += entry->text.size() + 1;
  entries_.push_back(std::move(entry));
}

void SharedList::Append(Json json) {
  std::string text = DumpJson(json);
  Add(std::make_shared<const Entry>(std::move(json), std::move(text)));
}

void SharedList::EraseIf(const std::function<bool(const Json&)>& leaves) {
  SharedList kept;
  for (const EntryPtr& entry : entries_) {
    if (!leaves(entry->json)) kept.Add(entry);
  }
  *this = std::move(kept);
}

void SharedList::EraseFirst(size_t count) {
  size_t seen = 0;
  EraseIf([&](const Json&) { return seen++ < count; });
}

void SharedList::AppendTextTo(std::string& text) const {
  text += '[';
  for (const EntryPtr& entry : entries_) {
    if (&entry != entries_.data()) text += ',';
    text += entry->text;
  }
  text += ']';
}

}  // namespace sandur::iceberg
