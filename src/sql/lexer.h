#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "sandur/error.h"

namespace sandur::sql {

// A word is a keyword or a name: only the grammar can tell which.
enum class TokenKind { kWord, kQuotedName, kString, kNumber, kSymbol, kEnd };

struct Token {
  TokenKind kind = TokenKind::kEnd;
  // As written, with any quotes.
  std::string_view text{};
  size_t begin = 0;
  // For "(", the index of its ")", or of the end if it has none.
  size_t closer = 0;

  Span span() const { return {begin, begin + text.size()}; }
};

// Leaves out comments and hints, and ends with kEnd. Every ">" is a token of its own, because ">>"
// may close two types.
std::vector<Token> Tokenize(std::string_view text);

// The text that a kString, kQuotedName or kWord stands for.
std::string Unquote(const Token& token);

constexpr bool IsDigit(char c) { return c >= '0' && c <= '9'; }
constexpr bool IsSpace(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
constexpr bool IsWordByte(char c) {
  return IsDigit(c) || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' ||
         static_cast<unsigned char>(c) >= 0x80;
}

}  // namespace sandur::sql
