#pragma once

#include <initializer_list>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "sql/expression.h"
#include "sql/lexer.h"

namespace sandur::sql {

// Keywords and symbols in upper case, separated by single spaces: "IF NOT EXISTS", "CHECK (".
using Phrase = std::string_view;
using Phrases = std::initializer_list<Phrase>;

// An `OVER name` that waits for its WINDOW clause.
struct WindowUse {
  Identifier name;
  std::shared_ptr<Window> window;
};

// A position in one statement's tokens. `ahead` counts tokens from it.
class TokenStream {
 public:
  // `text` must outlive the stream.
  explicit TokenStream(std::string_view text);

  const Token& Peek(size_t ahead = 0) const;
  const Token& Take();
  bool At(TokenKind kind, size_t ahead = 0) const { return Peek(ahead).kind == kind; }
  bool At(Phrase phrase, size_t ahead = 0) const { return Match(phrase, ahead) > 0; }
  bool AtAny(Phrases phrases, size_t ahead = 0) const;
  bool AtName(size_t ahead = 0) const;
  bool AtEnd(size_t ahead = 0) const { return At(TokenKind::kEnd, ahead) || At(";", ahead); }
  // How far ahead the token after the matching ")" is, for a "(".
  size_t PastParentheses(size_t ahead = 0) const;

  bool Accept(Phrase phrase);
  bool AcceptAny(Phrases phrases);
  void Expect(Phrase phrase);

  // `what` describes the missing thing in an error: "a table name".
  Identifier ReadIdentifier(std::string_view what);
  Name ReadName(std::string_view what);
  // Joins adjacent strings.
  std::string ReadString(std::string_view what);
  // May be signed.
  int64_t ReadInteger(std::string_view what, int64_t least, int64_t most);

  // One or more items, separated by commas.
  template <typename Read>
  auto ReadList(Read read) {
    std::vector<decltype(read(*this))> items;
    do {
      items.push_back(read(*this));
    } while (Accept(","));
    return items;
  }
  template <typename Read>
  auto ReadListInParentheses(Read read) {
    Expect("(");
    auto items = ReadList(read);
    CloseList();
    return items;
  }
  void CloseList();

  // Where the next token starts, and the text from such a place through the last token taken.
  size_t Offset() const { return Peek().begin; }
  Span SpanFrom(size_t begin) const;
  std::string TextFrom(size_t begin) const;
  // Whether a comment follows the last token taken, with no space between.
  bool TouchesComment() const;

  // Errors that point at the next token.
  Error Expected(std::string_view what) const;
  Error Unsupported(std::string_view what) const;
  // Throws Unsupported if one of these comes next.
  void RefuseAny(Phrases phrases) const;

  // The index of the `?` just taken.
  size_t CountPositionalParameter() { return positional_parameters_++; }
  // May be null.
  const Parameters* parameters() const { return parameters_; }
  void UseParameters(const Parameters* parameters) { parameters_ = parameters; }
  std::vector<WindowUse>& window_uses() { return window_uses_; }
  bool takes_foreign_types() const { return takes_foreign_types_; }
  void TakeForeignTypes() { takes_foreign_types_ = true; }

 private:
  friend class Nesting;

  // The number of tokens that `phrase` covers, or 0.
  size_t Match(Phrase phrase, size_t ahead) const;

  std::string_view text_;
  std::vector<Token> tokens_;
  size_t next_ = 0;
  size_t positional_parameters_ = 0;
  const Parameters* parameters_ = nullptr;
  std::vector<WindowUse> window_uses_;
  bool takes_foreign_types_ = false;
  int depth_ = 0;
  int deepest_ = 0;
};

// The parts of the name that IDENTIFIER('a.b') stands for, or none if something else comes next.
std::vector<std::string> TryReadIdentifierClause(TokenStream& in);

// One level of the tree being read, for its lifetime. Throws past kMaxNestingDepth.
class Nesting {
 public:
  explicit Nesting(TokenStream& in);
  Nesting(const Nesting&) = delete;
  Nesting& operator=(const Nesting&) = delete;
  ~Nesting();

  // Everything read so far at this level becomes a child, as `a + b` does in `a + b + c`.
  void Wrap();

 private:
  TokenStream& in_;
  int outer_deepest_;
};

}  // namespace sandur::sql
