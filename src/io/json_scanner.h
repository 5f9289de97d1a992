#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace sandur {

// Walks JSON text without building anything, for when most of it is of no interest. What it passes
// over is checked only for where it ends. After a fault every call returns at once.
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text) : rest_(text) {}

  bool failed() const { return failed_; }
  // From the next token on.
  std::string_view Rest();
  // Passes `text` if it comes next.
  bool Take(std::string_view text);
  // Passes one value, and gives its text.
  std::string_view Value();

  // `read(key)` gets each key in its quotes, and must pass the value.
  template <typename Read>
  void Members(const Read& read) {
    List("{", "}", [&] {
      const std::string_view key = Value();
      key.starts_with('"') && Take(":") ? read(key) : Fail();
    });
  }

  // `read()` must pass one item.
  template <typename Read>
  void Items(const Read& read) {
    List("[", "]", read);
  }

 private:
  template <typename Read>
  void List(std::string_view open, std::string_view close, const Read& read) {
    if (!Take(open)) return Fail();
    if (Take(close)) return;
    do {
      read();
    } while (Take(","));
    if (!Take(close)) Fail();
  }

  void Fail() {
    failed_ = true;
    rest_ = {};
  }

  std::string_view rest_;
  bool failed_ = false;
};

inline std::string_view JsonScanner::Rest() {
  while (!rest_.empty() &&
         (rest_[0] == ' ' || rest_[0] == '\n' || rest_[0] == '\r' || rest_[0] == '\t')) {
    rest_.remove_prefix(1);
  }
  return rest_;
}

inline bool JsonScanner::Take(std::string_view text) {
  if (!Rest().starts_with(text)) return false;
  rest_.remove_prefix(text.size());
  return true;
}

// What a JSON string, given in its quotes, stands for. Empty if it is malformed.
std::optional<std::string> UnquoteJson(std::string_view quoted);

}  // namespace sandur
