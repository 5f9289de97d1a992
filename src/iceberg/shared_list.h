#pragma once

#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <vector>

#include "iceberg/json.h"
#include "io/json_scanner.h"

namespace sandur::iceberg {

// A JSON list that grows with every commit. Versions of the metadata share its entries, and each
// entry keeps its text, so that none is copied, parsed or printed twice.
class SharedList {
 public:
  // Reads the list that comes next. Where it starts like `earlier`, it takes those entries.
  static SharedList Parse(JsonScanner& in, const SharedList& earlier);

  // A random-access view of `const Json&`.
  auto entries() const {
    return entries_ |
           std::views::transform([](const EntryPtr& entry) -> const Json& { return entry->json; });
  }
  size_t text_bytes() const { return text_bytes_; }

  void Append(Json json);
  void EraseIf(const std::function<bool(const Json&)>& leaves);
  void EraseFirst(size_t count);
  void AppendTextTo(std::string& text) const;

 private:
  struct Entry {
    Json json;
    std::string text;
  };
  using EntryPtr = std::shared_ptr<const Entry>;

  void Add(EntryPtr entry);

  std::vector<EntryPtr> entries_;
  size_t text_bytes_ = 0;
};

}  // namespace sandur::iceberg
