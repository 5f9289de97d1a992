#include "iceberg/column_references.h"

#include <algorithm>
#include <cctype>
#include <string>
#include <utility>

#include "core/text.h"

namespace sandur::iceberg {
namespace {

struct Token {
  size_t begin = 0;
  size_t end = 0;
  // The first character, or '`' for any name.
  char kind = 0;
  std::string name{};
};

bool IsNamePart(char c) {
  const auto byte = static_cast<unsigned char>(c);
  return byte >= 0x80 || std::isalnum(byte) != 0 || c == '_';
}

size_t After(std::string_view sql, size_t from, std::string_view closing) {
  const size_t found = sql.find(closing, from);
  return found == std::string_view::npos ? sql.size() : found + closing.size();
}

Token NextToken(std::string_view sql, size_t begin) {
  Token token{begin, begin + 1, sql[begin]};
  size_t& end = token.end;
  if (token.kind == '\'' || token.kind == '"') {
    while (end < sql.size() && sql[end] != token.kind) end += sql[end] == '\\' ? 2 : 1;
    ++end;
  } else if (token.kind == '`') {
    for (; end < sql.size() && (sql[end] != '`' || sql.substr(end).starts_with("``")); ++end) {
      token.name += sql[end];
      if (sql[end] == '`') ++end;
    }
    ++end;
  } else if (IsNamePart(token.kind)) {
    while (end < sql.size() && IsNamePart(sql[end])) ++end;
    token.kind = '`';
    token.name = sql.substr(begin, end - begin);
    if (ParseInteger(token.name)) token.kind = '0';
  } else if (sql.substr(begin).starts_with("--") || sql.substr(begin).starts_with("/*")) {
    end = After(sql, begin + 2, token.kind == '-' ? "\n" : "*/");
    token.kind = ' ';
  }
  end = std::min(end, sql.size());
  return token;
}

// With an empty token at each end.
std::vector<Token> Tokenize(std::string_view sql) {
  std::vector<Token> tokens(1);
  for (size_t at = 0; at < sql.size();) {
    Token token = NextToken(sql, at);
    at = token.end;
    if (std::isspace(static_cast<unsigned char>(token.kind)) == 0)
      tokens.push_back(std::move(token));
  }
  tokens.emplace_back();
  return tokens;
}

// The struct whose fields follow a dot after this field, past any subscripts.
const std::vector<Field>* ScopeOf(const Field& field) {
  const Type* type = &field.type;
  while (type->kind == TypeKind::kArray || type->kind == TypeKind::kMap) {
    type = &type->children.back().type;
  }
  return &type->children;
}

}  // namespace

std::vector<ColumnReference> FindColumnReferences(std::string_view sql, const Schema& schema) {
  const std::vector<Token> tokens = Tokenize(sql);
  std::vector<ColumnReference> references;
  // Where a name after a dot is looked up, and the same for each open subscript.
  const std::vector<Field>* scope = nullptr;
  std::vector<const std::vector<Field>*> outer;
  for (size_t i = 1; i + 1 < tokens.size(); ++i) {
    const Token& token = tokens[i];
    if (token.kind == '.') continue;
    const std::vector<Field>* before = std::exchange(scope, nullptr);
    if (token.kind == '[') outer.push_back(before);
    if (token.kind == ']' && !outer.empty()) {
      scope = outer.back();
      outer.pop_back();
    }
    if (token.kind != '`' || std::string_view("('\"").contains(tokens[i + 1].kind) ||
        EqualsIgnoreCase(tokens[i - 1].name, "as")) {
      continue;
    }
    const std::vector<Field>* fields = tokens[i - 1].kind == '.' ? before : &schema.fields;
    if (const auto index = fields != nullptr ? IndexOfName(*fields, token.name) : std::nullopt) {
      references.push_back({token.begin, token.end, (*fields)[*index].id});
      scope = ScopeOf((*fields)[*index]);
    }
  }
  return references;
}

}  // namespace sandur::iceberg
