#include "core/text.h"
#include "sandur/session.h"
#include "sql/token_stream.h"

namespace sandur::sql {
namespace {

const Parameter* ReadParameter(TokenStream& in) {
  const Parameters* all = in.parameters();
  if (in.Accept("?")) {
    const size_t index = in.CountPositionalParameter();
    return all != nullptr && index < all->positional.size() ? &all->positional[index] : nullptr;
  }
  in.Expect(":");
  const std::string name = in.ReadIdentifier("a parameter name").text;
  return all != nullptr && all->named.contains(name) ? &all->named.at(name) : nullptr;
}

std::string ReadText(TokenStream& in) {
  if (!in.AtAny({"?", ":"})) return in.ReadString("a name");
  const size_t begin = in.Offset();
  const Parameter* parameter = ReadParameter(in);
  if (parameter == nullptr) {
    throw Error(errc::kUnboundSqlParameter, Format("parameter {} has no value", in.TextFrom(begin)))
        .At(in.SpanFrom(begin));
  }
  if (const auto* text = std::get_if<std::string>(parameter)) return *text;
  throw Error(errc::kDatatypeMismatch, "IDENTIFIER needs a string").At(in.SpanFrom(begin));
}

}  // namespace

std::vector<std::string> TryReadIdentifierClause(TokenStream& in) {
  if (!in.At("IDENTIFIER (") || !(in.At(TokenKind::kString, 2) || in.AtAny({"?", ":"}, 2)))
    return {};
  const size_t begin = in.Offset();
  in.Expect("IDENTIFIER (");
  std::string text = ReadText(in);
  while (in.Accept("||") || in.At(TokenKind::kString) || in.AtAny({"?", ":"})) text += ReadText(in);
  in.Expect(")");
  try {
    TokenStream name(text);
    std::vector<std::string> parts;
    do {
      parts.push_back(name.ReadIdentifier("a name").text);
    } while (name.Accept("."));
    if (!name.At(TokenKind::kEnd)) throw name.Expected("the end of the name");
    return parts;
  } catch (const Error&) {
    throw Error(errc::kParseSyntaxError, Format("{} is not a name", QuoteString(text)))
        .At(in.SpanFrom(begin))
        .Hint("Put a part that has other than letters, digits and _ between back-quotes.");
  }
}

}  // namespace sandur::sql
