#include "contract/difference.h"

#include <span>

#include "core/text.h"
#include "sql/lexer.h"

namespace sandur::contract {
namespace {

std::vector<std::string> Canonical(const std::string& expression) {
  const std::vector<sql::Token> tokens = sql::Tokenize(expression);
  size_t begin = 0;
  size_t end = tokens.size() - 1;
  while (tokens[begin].text == "(" && tokens[begin].closer == end - 1) {
    ++begin;
    --end;
  }
  std::vector<std::string> words;
  for (const sql::Token& token : std::span(tokens).subspan(begin, end - begin)) {
    if (token.kind == sql::TokenKind::kString) {
      words.push_back(QuoteString(sql::Unquote(token)));
    } else if (token.kind == sql::TokenKind::kQuotedName) {
      words.push_back(FoldCase(QuoteName(sql::Unquote(token))));
    } else {
      words.push_back(FoldCase(token.text));
    }
  }
  return words;
}

}  // namespace

ContractChange Difference::ToChange() const {
  ContractChange change = ChangeOf(rule, message);
  change.column = QuotePath(column);
  return change;
}

bool SameExpression(const std::optional<std::string>& a, const std::optional<std::string>& b) {
  return a == b || (a && b && Canonical(*a) == Canonical(*b));
}

}  // namespace sandur::contract
