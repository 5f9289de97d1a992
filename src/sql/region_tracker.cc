#include "sql/region_tracker.h"

#include "sql/lexer.h"

namespace sandur::sql {

void RegionTracker::Advance(char c) {
  bool ends_pair = false;
  switch (region_) {
    case Region::kCode:
      ends_pair = AdvanceInCode(c);
      break;
    case Region::kEscapingQuotes:
      ends_pair = previous_ == '\\';
      if (!ends_pair && c == quote_) region_ = Region::kCode;
      break;
    case Region::kPlainQuotes:
      if (c == quote_) region_ = Region::kCode;
      break;
    case Region::kLineComment:
      if (c == '\n' || c == '\r') region_ = Region::kCode;
      break;
    case Region::kBlockComment:
      ends_pair = AdvanceInBlockComment(c);
      break;
  }
  previous_ = ends_pair ? '\0' : c;
  word_length_ = IsWordByte(c) ? word_length_ + 1 : 0;
}

bool RegionTracker::AdvanceInCode(char c) {
  if ((previous_ == '-' && c == '-') || (previous_ == '/' && c == '*')) {
    region_ = c == '-' ? Region::kLineComment : Region::kBlockComment;
    comment_depth_ = c == '-' ? 0 : 1;
    --code_bytes_;  // The comment's first byte was counted as code.
    return true;
  }
  if (c == '\'' || c == '"' || c == '`') {
    const bool raw = word_length_ == 1 && (previous_ == 'r' || previous_ == 'R');
    region_ = raw || c == '`' ? Region::kPlainQuotes : Region::kEscapingQuotes;
    quote_ = c;
  }
  if (!IsSpace(c)) ++code_bytes_;
  return false;
}

bool RegionTracker::AdvanceInBlockComment(char c) {
  if (previous_ == '/' && c == '*') {
    ++comment_depth_;
    return true;
  }
  if (previous_ != '*' || c != '/') return false;
  if (--comment_depth_ == 0) region_ = Region::kCode;
  return true;
}

}  // namespace sandur::sql
