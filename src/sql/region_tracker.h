#pragma once

#include <cstddef>

namespace sandur::sql {

// Follows text that may be unfinished, one byte at a time, and knows what the lexer would take the
// current place to be.
class RegionTracker {
 public:
  void Advance(char c);

  bool InCode() const { return region_ == Region::kCode; }
  bool InComment() const { return region_ == Region::kLineComment || comment_depth_ > 0; }
  // Whether there has been anything but white space and finished comments.
  bool HasContent() const { return code_bytes_ > 0 || comment_depth_ > 0; }

 private:
  enum class Region { kCode, kEscapingQuotes, kPlainQuotes, kLineComment, kBlockComment };

  // Each returns whether `c` ends a pair of bytes, and so cannot start another.
  bool AdvanceInCode(char c);
  bool AdvanceInBlockComment(char c);

  Region region_ = Region::kCode;
  char quote_ = '\0';
  char previous_ = '\0';
  size_t word_length_ = 0;
  size_t comment_depth_ = 0;
  size_t code_bytes_ = 0;
};

}  // namespace sandur::sql
