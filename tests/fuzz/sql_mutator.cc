#include "fuzz/sql_mutator.h"

#include <set>

#include "core/text.h"

namespace sandur::fuzz {
namespace {

using sql::Token;
using sql::TokenKind;
using Tokens = std::vector<Token>;

std::vector<std::string> Listed(std::string_view items) { return Split(items, ';'); }

const std::vector<std::string>& Edges() {
  static const auto edges = Listed(
      "NULL;true;0;1;-1;2;39;-128Y;32767S;100000;999999999;2147483647;-2147483648;0.0;-0.0D;1e308;"
      "9223372036854775807;-9223372036854775808;99999999999999999999999999999999999999;1e-38BD;"
      "CAST('NaN' AS DOUBLE);CAST('-inf' AS FLOAT);'';'雪';X'';X'FF';array();map();array(NULL);"
      "array(array(1), NULL);map(1, NULL);struct();(1, 'a');DATE '0001-01-01';DATE '9999-12-31';"
      "TIMESTAMP '1582-10-10 00:00:00';INTERVAL -2147483648 MONTH;INTERVAL '106751991' DAY;"
      "INTERVAL '-0.000001' SECOND;*;?;:day;DEFAULT;x -> x;(x, z) -> z;(SELECT max(i) FROM t);"
      "i;y;h;l;m;d;f;b;s;dt;ts;ntz;a;k;r;big;tiny;bin;ch;words;deep;u;fx;tm;ns;ns_ntz;v;_pos");
  return edges;
}

const std::vector<std::string>& Types() {
  static const auto types = Listed(
      "BOOLEAN;TINYINT;INT;BIGINT;FLOAT;DOUBLE;DECIMAL(1,1);DECIMAL(38,0);DECIMAL(38,37);STRING;"
      "CHAR(2);BINARY;DATE;TIMESTAMP;TIMESTAMP_NTZ;INTERVAL YEAR;INTERVAL DAY TO SECOND;VARIANT;"
      "ARRAY<STRING>;MAP<INT, DATE>;STRUCT<x: STRING, y: INT>;VOID");
  return types;
}

// Empty if the lexer refuses it.
Tokens TokensOf(const std::string& text) {
  try {
    return sql::Tokenize(text);
  } catch (const Error&) {
    return {};
  }
}

// Keywords are written in upper case.
bool IsName(const Token& token) {
  return token.kind == TokenKind::kQuotedName ||
         (token.kind == TokenKind::kWord && token.text != ToUpper(token.text));
}

bool IsCall(const Tokens& tokens, size_t at) {
  return (IsName(tokens[at]) || tokens[at].text == "CAST") && tokens[at + 1].text == "(";
}

// Each name, literal, call and pair of parentheses.
std::vector<Span> OperandsIn(const Tokens& tokens, size_t first = 0) {
  std::vector<Span> operands;
  for (size_t at = first; at + 1 < tokens.size(); ++at) {
    const Token& token = tokens[at];
    if (at > 0 && (tokens[at - 1].text == "FROM" || IsCall(tokens, at - 1))) continue;
    if (IsCall(tokens, at) || token.text == "(") {
      const Token& open = token.text == "(" ? token : tokens[at + 1];
      operands.push_back({token.begin, tokens[open.closer].span().end});
    } else if (IsName(token) || token.kind == TokenKind::kNumber ||
               token.kind == TokenKind::kString) {
      operands.push_back(token.span());
    }
  }
  return operands;
}

std::string TextAt(const std::string& text, Span span) {
  return text.substr(span.begin, span.end - span.begin);
}

std::string Replaced(std::string text, Span span, const std::string& replacement) {
  return text.replace(span.begin, span.end - span.begin, replacement);
}

size_t StartOfLastStatement(const Tokens& tokens) {
  size_t start = 0;
  for (size_t at = 0; at + 2 < tokens.size(); ++at) {
    if (tokens[at].text == ";") start = at + 1;
  }
  return start;
}

}  // namespace

SqlMutator::SqlMutator(std::vector<std::string> seeds, std::vector<std::string> phrases)
    : seeds_(std::move(seeds)), phrases_(std::move(phrases)) {
  std::set<std::string> functions;
  std::set<std::string> calls;
  std::set<std::string> operands;
  for (const std::string& seed : seeds_) {
    const Tokens tokens = TokensOf(seed);
    const size_t first = StartOfLastStatement(tokens);
    for (const Span span : OperandsIn(tokens, first)) operands.insert(TextAt(seed, span));
    for (size_t at = first; at + 1 < tokens.size(); ++at) {
      if (!IsCall(tokens, at)) continue;
      functions.emplace(tokens[at].text);
      calls.insert(TextAt(seed, {tokens[at].begin, tokens[tokens[at + 1].closer].span().end}));
    }
  }
  functions_.assign(functions.begin(), functions.end());
  calls_.assign(calls.begin(), calls.end());
  operands_.assign(operands.begin(), operands.end());
}

std::string SqlMutator::AnyOperand() { return AnyOf(random_() % 3 == 0 ? operands_ : Edges()); }

std::string SqlMutator::Around(const std::string& operand) {
  static const Texts operators = Listed("+;-;*;/;%;DIV;||;&;<<;=;<=>;<;AND;OR;LIKE;RLIKE;,");
  switch (random_() % 6) {
    case 0:
      return Format("CAST({} AS {})", operand, AnyOf(Types()));
    case 1:
      return Format("{} {} {}", operand, AnyOf(operators), AnyOperand());
    case 2:
      return Format("{}, {}", operand, AnyOperand());
    default: {
      const std::string& call = AnyOf(calls_);
      const std::vector<Span> arguments = OperandsIn(TokensOf(call), 1);
      return arguments.empty() ? call
                               : Replaced(call, arguments[random_() % arguments.size()], operand);
    }
  }
}

std::string SqlMutator::WithOperandChanged(const std::string& script, const Tokens& tokens) {
  const std::vector<Span> operands = OperandsIn(tokens, StartOfLastStatement(tokens));
  if (operands.empty()) return AnyOf(seeds_);
  const Span span = operands[random_() % operands.size()];
  const std::string old = TextAt(script, span);
  const size_t open = old.find('(');
  if (open != std::string::npos && random_() % 4 == 0)
    return Replaced(script, {span.begin, span.begin + open}, AnyOf(functions_));
  if (random_() % 8 == 0)
    return Replaced(script, span, TextAt(script, operands[random_() % operands.size()]));
  return Replaced(script, span, random_() % 3 == 0 ? Around(old) : AnyOperand());
}

std::string SqlMutator::WithTokensChanged(const std::string& script, const Tokens& tokens) {
  const auto any_run = [&](const Tokens& among, size_t longest) {
    const size_t first = random_() % among.size();
    const size_t end = std::min(first + (random_() % (longest + 1)), among.size() - 1);
    return Span{among[first].begin, among[end].begin};
  };
  const Span span = any_run(tokens, 3);
  const std::string& other = AnyOf(seeds_);
  const Tokens others = TokensOf(other);
  switch (others.empty() ? 0 : random_() % 5) {
    case 0:
      return Replaced(script, span, " " + AnyOf(phrases_) + " ");
    case 1:
      return Replaced(script, span, "");
    case 2:
      return Replaced(script, span, " " + TextAt(other, any_run(others, 12)) + " ");
    default:
      // Clauses join best where both texts have the same keyword.
      const Token& here = tokens[random_() % tokens.size()];
      const std::string& source = random_() % 4 == 0 ? script : other;
      const size_t there = source.rfind(here.text);
      return there == std::string::npos ? Replaced(script, span, AnyOf(Types()) + " ")
                                        : script.substr(0, here.begin) + source.substr(there);
  }
}

std::string SqlMutator::Mutate(const std::string& script, unsigned seed) {
  random_.seed(std::hash<std::string>()(std::to_string(seed)));
  const Tokens tokens = TokensOf(script);
  if (tokens.empty()) return AnyOf(seeds_);
  return random_() % 4 == 0 ? WithTokensChanged(script, tokens)
                            : WithOperandChanged(script, tokens);
}

}  // namespace sandur::fuzz
