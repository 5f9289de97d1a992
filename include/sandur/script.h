#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace sandur {

struct ScriptStatement {
  // Without its semicolon.
  std::string text;
  // The script's line, from 1, on which `text` starts.
  size_t line = 1;
};

// Cuts a script into statements as it arrives. Semicolons in strings, back-quotes and comments do
// not count, and statements that hold only comments are left out.
class ScriptSplitter {
 public:
  // Returns the statements that `text` completes.
  std::vector<ScriptStatement> Feed(std::string_view text);
  // Ends the script, and returns the last statement if it had no semicolon.
  std::vector<ScriptStatement> Finish();
  // Whether a statement has begun and not ended.
  bool InStatement() const;

 private:
  std::string pending_;
  size_t scanned_ = 0;
  size_t line_ = 1;
};

}  // namespace sandur
