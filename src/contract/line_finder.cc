#include "contract/line_finder.h"

#include <algorithm>

#include "core/text.h"
#include "sql/lexer.h"

namespace sandur::contract {
namespace {

size_t Breaks(std::string_view text, size_t begin, size_t end) {
  return std::ranges::count(text.substr(begin, end - begin), '\n');
}

}  // namespace

LineFinder::LineFinder(const Contract& contract) {
  const ScriptStatement& create = contract.statements.front();
  first_line_ = create.line + Breaks(create.text, 0, sql::Tokenize(create.text).front().begin);
  for (const ScriptStatement& statement : contract.statements) Index(statement);
  for (const CheckConstraint& check : contract.definition.checks) {
    const auto written =
        std::ranges::find(contract.create.checks, check.sql, &sql::CheckDefinition::sql);
    if (written != contract.create.checks.end() && written->name.empty())
      top_[check.name].insert(create.line + Breaks(create.text, 0, written->span.begin));
  }
}

// Notes each name that starts an item of an outermost list or of a struct, or that an ALTER gives.
void LineFinder::Index(const ScriptStatement& statement) {
  const std::vector<sql::Token> tokens = sql::Tokenize(statement.text);
  size_t line = statement.line + Breaks(statement.text, 0, tokens[0].begin);
  int parentheses = 0;
  int types = 0;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const sql::Token& token = tokens[i];
    line += Breaks(statement.text, tokens[i - 1].begin, token.begin);
    const std::string previous = ToUpper(tokens[i - 1].text);
    const auto follows = [&](std::initializer_list<std::string_view> words) {
      return std::ranges::contains(words, previous);
    };
    if (token.text == "(") ++parentheses;
    if (token.text == ")") --parentheses;
    if (token.text == "<" && follows({"STRUCT", "ARRAY", "MAP"})) ++types;
    if (token.text == ">" && types > 0) --types;
    const bool is_name =
        token.kind != sql::TokenKind::kNumber && token.kind != sql::TokenKind::kSymbol;
    if (!is_name || parentheses > 1) continue;
    if (follows({"(", ",", "<", "CONSTRAINT", "COLUMN", "TO"}))
      (types > 0 ? nested_ : top_)[FoldCase(sql::Unquote(token))].insert(line);
  }
}

size_t LineFinder::LineOf(const std::vector<std::string>& path) const {
  size_t line = first_line_;
  for (size_t i = 0; i < path.size(); ++i) {
    const Lines& names = i == 0 ? top_ : nested_;
    const auto lines = names.find(FoldCase(path[i]));
    if (lines == names.end()) continue;
    if (const auto next = lines->second.lower_bound(line); next != lines->second.end())
      line = *next;
  }
  return line;
}

}  // namespace sandur::contract
