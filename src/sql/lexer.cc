#include "sql/lexer.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <optional>

#include "core/text.h"

namespace sandur::sql {
namespace {

constexpr size_t kMaxBytes = size_t{256} << 20;
constexpr size_t kMaxTokens = 20'000'000;

Error TooLong(std::string_view limit) {
  return Error(errc::kLimitExceeded, Format("the statement is longer than {}", limit))
      .Hint("Split it, or load the rows from a file.");
}

// The bytes of the white space character that `text` starts with, or 0.
size_t SpaceLength(std::string_view text) {
  if (static_cast<unsigned char>(text[0]) < 0x80) return IsSpace(text[0]) ? 1 : 0;
  static constexpr auto kSpaces = std::to_array<std::string_view>(
      {"\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
       "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u202f", "\u205f", "\u3000", "\ufeff"});
  for (const std::string_view space : kSpaces) {
    if (text.starts_with(space)) return space.size();
  }
  return 0;
}

class Lexer {
 public:
  explicit Lexer(std::string_view text) : text_(text) {}

  Token Next() {
    SkipSpaceAndComments();
    const size_t begin = at_;
    const TokenKind kind = Scan();
    return {.kind = kind, .text = text_.substr(begin, at_ - begin), .begin = begin};
  }

 private:
  char ByteAt(size_t index) const { return index < text_.size() ? text_[index] : '\0'; }
  bool At(std::string_view prefix) const { return text_.substr(at_).starts_with(prefix); }
  bool InWord(size_t index) const {
    return IsWordByte(ByteAt(index)) && SpaceLength(text_.substr(index)) == 0;
  }

  void SkipSpaceAndComments() {
    while (at_ < text_.size()) {
      if (const size_t length = SpaceLength(text_.substr(at_)); length > 0) {
        at_ += length;
      } else if (At("--")) {
        at_ = std::min(text_.find_first_of("\r\n", at_), text_.size());
      } else if (At("/*")) {
        SkipBlockComment();
      } else {
        return;
      }
    }
  }

  void SkipBlockComment() {
    const size_t begin = at_;
    size_t depth = 0;
    do {
      if (at_ >= text_.size()) {
        throw Error(errc::kParseSyntaxError, "this comment is never closed")
            .At({begin, begin + 2})
            .Hint("End it with */. Comments nest, so each /* inside needs its own.");
      }
      if (At("/*")) {
        ++depth;
        at_ += 2;
      } else if (At("*/")) {
        --depth;
        at_ += 2;
      } else {
        ++at_;
      }
    } while (depth > 0);
  }

  TokenKind Scan() {
    if (at_ == text_.size()) return TokenKind::kEnd;
    const char first = text_[at_];
    const auto is_quote = [](char c) { return c == '\'' || c == '"'; };
    if (first == '`') {
      ScanQuoted(false);
      return TokenKind::kQuotedName;
    }
    const bool raw = (first == 'r' || first == 'R') && is_quote(ByteAt(at_ + 1));
    if (raw || is_quote(first)) {
      at_ += raw ? 1 : 0;
      ScanQuoted(!raw);
      return TokenKind::kString;
    }
    if (const std::optional<size_t> end = NumberEnd()) {
      at_ = *end;
      return TokenKind::kNumber;
    }
    if (InWord(at_)) {
      RefuseCurlyQuote();
      while (InWord(at_)) ++at_;
      return TokenKind::kWord;
    }
    at_ += SymbolLength();
    return TokenKind::kSymbol;
  }

  void ScanQuoted(bool backslash_escapes) {
    const size_t begin = at_;
    const char quote = text_[at_++];
    const bool doubling_escapes = backslash_escapes || quote == '`';
    while (at_ < text_.size()) {
      const char c = text_[at_++];
      if (c == quote && (!doubling_escapes || ByteAt(at_) != quote)) return;
      if (c == quote || (c == '\\' && backslash_escapes)) ++at_;
    }
    throw Error(errc::kParseSyntaxError,
                Format("this {} is never closed", quote == '`' ? "name" : "string"))
        .At({begin, begin + 1})
        .Hint(Format("End it with {}.", quote));
  }

  // A name may start with digits, so `2020_sales` is not a number.
  std::optional<size_t> NumberEnd() const {
    const auto skip_digits = [&](size_t index) {
      while (IsDigit(ByteAt(index))) ++index;
      return index;
    };
    if (!IsDigit(ByteAt(ByteAt(at_) == '.' ? at_ + 1 : at_))) return std::nullopt;
    size_t end = skip_digits(at_);
    const size_t integer_end = end;
    if (ByteAt(end) == '.') end = skip_digits(end + 1);
    if (ByteAt(end) == 'e' || ByteAt(end) == 'E') {
      const size_t digits = end + (ByteAt(end + 1) == '+' || ByteAt(end + 1) == '-' ? 2 : 1);
      if (IsDigit(ByteAt(digits))) end = skip_digits(digits);
    }
    size_t word_end = end;
    while (InWord(word_end)) ++word_end;
    const std::string suffix = ToUpper(text_.substr(end, word_end - end));
    const bool integer_suffix = suffix == "L" || suffix == "S" || suffix == "Y";
    if (suffix.empty() || suffix == "F" || suffix == "D" || suffix == "BD" ||
        (integer_suffix && end == integer_end)) {
      return word_end;
    }
    return std::nullopt;
  }

  size_t SymbolLength() const {
    for (const std::string_view symbol :
         {"<=>", "<=", "<>", "<<", "!=", "!<", "!>", "==", "=>", "->", "||", "|>", "::"}) {
      if (symbol[0] == text_[at_] && At(symbol)) return symbol.size();
    }
    return 1;
  }

  void RefuseCurlyQuote() const {
    for (const std::string_view quote : {"\u2018", "\u2019", "\u201c", "\u201d"}) {
      if (!At(quote)) continue;
      throw Error(errc::kParseSyntaxError, Format("{} is not a quote in SQL", quote))
          .At({at_, at_ + quote.size()})
          .Hint("Write strings between straight quotes: 'text'.");
    }
  }

  std::string_view text_;
  size_t at_ = 0;
};

void AppendUtf8(std::string& out, uint32_t code_point) {
  const int trailing = code_point < 0x80      ? 0
                       : code_point < 0x800   ? 1
                       : code_point < 0x10000 ? 2
                                              : 3;
  static constexpr std::array<uint32_t, 4> kLead = {0x00, 0xC0, 0xE0, 0xF0};
  out += static_cast<char>(kLead.at(trailing) | (code_point >> (6 * trailing)));
  for (int i = trailing - 1; i >= 0; --i) {
    out += static_cast<char>(0x80 | ((code_point >> (6 * i)) & 0x3F));
  }
}

// Removes `prefix` and exactly `count` digits from the front of `text`, if they are there.
std::optional<uint32_t> TakeDigits(std::string_view& text, std::string_view prefix, size_t count,
                                   int base) {
  if (!text.starts_with(prefix) || text.size() < prefix.size() + count) return std::nullopt;
  const std::string_view digits = text.substr(prefix.size(), count);
  uint32_t value = 0;
  if (std::from_chars(digits.begin(), digits.end(), value, base).ptr != digits.end()) {
    return std::nullopt;
  }
  text.remove_prefix(prefix.size() + count);
  return value;
}

std::optional<uint32_t> TakeCodePoint(std::string_view& text) {
  if (const auto octal = TakeDigits(text, "\\0", 2, 8)) return octal;
  if (const auto octal = TakeDigits(text, "\\1", 2, 8)) return 0100 + *octal;
  std::optional<uint32_t> code = TakeDigits(text, "\\u", 4, 16);
  if (!code) code = TakeDigits(text, "\\U", 8, 16);
  if (!code || *code < 0xD800 || (*code > 0xDFFF && *code <= 0x10FFFF)) return code;
  std::string_view rest = text;
  const std::optional<uint32_t> low = TakeDigits(rest, "\\u", 4, 16);
  // Java encodes half a surrogate pair as a question mark.
  if (*code > 0xDBFF || !low || *low < 0xDC00 || *low > 0xDFFF) return '?';
  text = rest;
  return 0x10000 + ((*code - 0xD800) << 10) + (*low - 0xDC00);
}

// `text` starts with a backslash and has at least one more byte.
void TakeEscape(std::string_view& text, std::string& out) {
  if (const std::optional<uint32_t> code_point = TakeCodePoint(text)) {
    AppendUtf8(out, *code_point);
    return;
  }
  static constexpr std::string_view kLetters = "0bnrtZ";
  static constexpr std::array<char, 6> kMeanings = {'\0', '\b', '\n', '\r', '\t', '\x1a'};
  const char c = text[1];
  const size_t letter = kLetters.find(c);
  // These keep their backslash, for LIKE.
  if (c == '%' || c == '_') out += '\\';
  out += letter == std::string_view::npos ? c : kMeanings.at(letter);
  text.remove_prefix(2);
}

}  // namespace

std::vector<Token> Tokenize(std::string_view text) {
  if (text.size() > kMaxBytes) throw TooLong("256 MiB");
  std::vector<Token> tokens;
  std::vector<size_t> open;
  Lexer lexer(text);
  do {
    if (tokens.size() > kMaxTokens) throw TooLong("20,000,000 words, values and symbols");
    const Token token = lexer.Next();
    if (token.kind != TokenKind::kNumber && !IsValidUtf8(token.text)) {
      throw Error(errc::kParseSyntaxError, "the statement is not valid UTF-8")
          .At(token.span())
          .Hint("Save the script as UTF-8. Write other bytes in hexadecimal: X'FF'.");
    }
    if (token.text == "(") open.push_back(tokens.size());
    if (token.text == ")" && !open.empty()) {
      tokens[open.back()].closer = tokens.size();
      open.pop_back();
    }
    tokens.push_back(token);
  } while (tokens.back().kind != TokenKind::kEnd);
  for (const size_t index : open) tokens[index].closer = tokens.size() - 1;
  return tokens;
}

std::string Unquote(const Token& token) {
  if (token.kind == TokenKind::kWord) return std::string(token.text);
  const char quote = token.text.back();
  std::string_view rest = token.text.substr(1, token.text.size() - 2);
  const bool raw = token.text.front() != quote;
  if (raw) return std::string(rest.substr(1));
  std::string out;
  while (!rest.empty()) {
    if (rest[0] == '\\' && token.kind == TokenKind::kString) {
      TakeEscape(rest, out);
    } else {
      out += rest[0];
      rest.remove_prefix(rest[0] == quote ? 2 : 1);
    }
  }
  return out;
}

}  // namespace sandur::sql
