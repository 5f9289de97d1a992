#include "sql/token_stream.h"

#include <algorithm>

#include "core/text.h"

namespace sandur::sql {
namespace {

constexpr size_t kLongestQuotedToken = 40;
// A chain takes no recursion to read, and generated SQL joins hundreds of columns with ||.
constexpr int kMaxTreeDepth = 1'000;

bool Spells(const Token& token, std::string_view upper) {
  return std::ranges::equal(token.text, upper, [](char written, char wanted) {
    return (written >= 'a' && written <= 'z' ? written - 'a' + 'A' : written) == wanted;
  });
}

std::string Describe(const Token& token) {
  if (token.kind == TokenKind::kEnd) return "the end of the statement";
  const std::string_view shown = FirstCodePoints(token.text, kLongestQuotedToken);
  const std::string_view more = shown.size() < token.text.size() ? "..." : "";
  const bool quoted = token.kind == TokenKind::kString || token.kind == TokenKind::kQuotedName;
  return quoted ? Format("{}{}", shown, more) : Format("'{}{}'", shown, more);
}

}  // namespace

TokenStream::TokenStream(std::string_view text) : text_(text), tokens_(Tokenize(text)) {}

const Token& TokenStream::Peek(size_t ahead) const {
  return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
}

const Token& TokenStream::Take() {
  const Token& token = Peek();
  if (token.kind != TokenKind::kEnd) ++next_;
  return token;
}

size_t TokenStream::Match(Phrase phrase, size_t ahead) const {
  for (size_t count = 0;; ++count) {
    const Token& token = Peek(ahead + count);
    const size_t length = token.text.size();
    if (length == 0 || !Spells(token, phrase.substr(0, length))) return 0;
    if (length == phrase.size()) return count + 1;
    if (phrase[length] != ' ') return 0;
    phrase.remove_prefix(length + 1);
  }
}

bool TokenStream::AtAny(Phrases phrases, size_t ahead) const {
  return std::ranges::any_of(phrases, [&](Phrase phrase) { return At(phrase, ahead); });
}

bool TokenStream::AtName(size_t ahead) const {
  return At(TokenKind::kWord, ahead) || At(TokenKind::kQuotedName, ahead);
}

size_t TokenStream::PastParentheses(size_t ahead) const { return Peek(ahead).closer + 1 - next_; }

bool TokenStream::Accept(Phrase phrase) {
  const size_t count = Match(phrase, 0);
  next_ += count;
  return count > 0;
}

bool TokenStream::AcceptAny(Phrases phrases) {
  return std::ranges::any_of(phrases, [&](Phrase phrase) { return Accept(phrase); });
}

void TokenStream::Expect(Phrase phrase) {
  if (Accept(phrase)) return;
  for (const std::string& part : Split(phrase, ' ')) {
    if (!Accept(part)) throw Expected(IsWordByte(part[0]) ? part : Format("'{}'", part));
  }
}

void TokenStream::CloseList() {
  if (!Accept(")")) throw Expected("',' or ')'");
}

Identifier TokenStream::ReadIdentifier(std::string_view what) {
  if (!AtName() || Peek().text == "``") throw Expected(what);
  const Token& token = Take();
  return {Unquote(token), token.span()};
}

Name TokenStream::ReadName(std::string_view what) {
  const size_t begin = Offset();
  Name name{.parts = TryReadIdentifierClause(*this)};
  if (name.parts.empty()) name.parts.push_back(ReadIdentifier(what).text);
  while (Accept(".")) name.parts.push_back(ReadIdentifier("a name").text);
  name.span = SpanFrom(begin);
  return name;
}

std::string TokenStream::ReadString(std::string_view what) {
  if (!At(TokenKind::kString)) throw Expected(Format("{} in quotes", what));
  std::string text = Unquote(Take());
  while (At(TokenKind::kString)) text += Unquote(Take());
  return text;
}

int64_t TokenStream::ReadInteger(std::string_view what, int64_t least, int64_t most) {
  const size_t begin = Offset();
  const std::string sign = Accept("-") ? "-" : "";
  if (!At(TokenKind::kNumber)) throw Expected(what);
  const std::optional<int64_t> value = ParseInteger(sign + std::string(Take().text));
  if (!value || *value < least || *value > most) {
    throw Error(errc::kParseSyntaxError,
                Format("{} must be a whole number from {} to {}", what, least, most))
        .At(SpanFrom(begin));
  }
  return *value;
}

Span TokenStream::SpanFrom(size_t begin) const {
  return {begin, next_ == 0 ? begin : std::max(begin, tokens_[next_ - 1].span().end)};
}

std::string TokenStream::TextFrom(size_t begin) const {
  return std::string(text_.substr(begin, SpanFrom(begin).end - begin));
}

bool TokenStream::TouchesComment() const {
  const std::string_view rest = text_.substr(SpanFrom(0).end);
  return rest.starts_with("--") || rest.starts_with("/*");
}

Error TokenStream::Expected(std::string_view what) const {
  const Token& token = Peek();
  const size_t previous_end = SpanFrom(0).end;
  Error error =
      Error(errc::kParseSyntaxError,
            Format("syntax error at {}: expected {}", Describe(token), what))
          .At(token.kind == TokenKind::kEnd ? Span{previous_end, previous_end} : token.span());
  if (At("-") && token.begin == previous_end && AtName(1)) {
    return error.Hint("Put a name that has a hyphen between back-quotes: `my-name`.");
  }
  return error;
}

Error TokenStream::Unsupported(std::string_view what) const {
  return Error(errc::kUnsupportedFeature, Format("{} is not supported", what)).At(Peek().span());
}

void TokenStream::RefuseAny(Phrases phrases) const {
  for (Phrase phrase : phrases) {
    const size_t count = Match(phrase, 0);
    if (count == 0) continue;
    if (phrase.ends_with(" (")) phrase.remove_suffix(2);
    throw Unsupported(phrase).At({Offset(), Peek(count - 1).span().end});
  }
}

Nesting::Nesting(TokenStream& in) : in_(in), outer_deepest_(in.deepest_) {
  if (in_.depth_ == kMaxNestingDepth) {
    throw Error(errc::kLimitExceeded,
                Format("the statement is nested more than {} levels deep", kMaxNestingDepth))
        .At(in_.Peek().span())
        .Hint("Give its inner parts names, with WITH or with aliases.");
  }
  in_.deepest_ = in_.depth_++;
  Wrap();
}

Nesting::~Nesting() {
  --in_.depth_;
  in_.deepest_ = std::max(in_.deepest_, outer_deepest_);
}

void Nesting::Wrap() {
  if (++in_.deepest_ <= kMaxTreeDepth) return;
  throw Error(errc::kLimitExceeded, "a chain of operators or joins is more than 1,000 long")
      .At(in_.Peek().span())
      .Hint(
          "Put its parts in parentheses, or use `concat` for ||. AND, OR and UNION have no limit.");
}

}  // namespace sandur::sql
