#include <cstdlib>

#include "core/calendar.h"
#include "core/secrets.h"
#include "core/text.h"
#include "sql/grammar.h"

// SHOW, DESCRIBE, SET and RESET.
namespace sandur::sql {
namespace {

std::optional<Name> TryReadParent(TokenStream& in) {
  if (!in.AcceptAny({"FROM", "IN"})) return std::nullopt;
  return in.ReadName("a catalog or namespace name");
}

std::optional<std::string> TryReadPattern(TokenStream& in) {
  if (!in.Accept("LIKE") && !in.At(TokenKind::kString)) return std::nullopt;
  return in.ReadString("a pattern");
}

ShowColumns ReadShowColumns(TokenStream& in) {
  if (!in.AcceptAny({"FROM", "IN"})) throw in.Expected("FROM or IN");
  Name table = in.ReadName("a table name");
  const std::optional<Name> parent = TryReadParent(in);
  if (!parent) return {table};
  if (table.parts.size() == 1) {
    table.parts.insert(table.parts.begin(), parent->parts.begin(), parent->parts.end());
  } else if (!EqualsIgnoreCase(table.parts[table.parts.size() - 2], parent->parts.back())) {
    throw Error(errc::kInvalidName, "SHOW COLUMNS names two different namespaces").At(parent->span);
  }
  return {table};
}

ShowTableProperties ReadShowProperties(TokenStream& in) {
  ShowTableProperties show{in.ReadName("a table name")};
  if (in.Accept("(")) {
    show.key = ReadPropertyKey(in);
    in.Expect(")");
  }
  return show;
}

// Takes `word` unless it is the name of the table to describe.
bool AcceptBeforeName(TokenStream& in, Phrase word) {
  return (in.AtName(1) || in.At(TokenKind::kString, 1)) && in.Accept(word);
}

// Delta's statements also take a folder as a string.
Name ReadTableOrFolder(TokenStream& in) {
  if (!in.At(TokenKind::kString)) return in.ReadName("a table name");
  const size_t begin = in.Offset();
  return {{"delta", in.ReadString("a folder")}, in.SpanFrom(begin)};
}

// The text as written, up to `stop` or the end; a lone back-quoted name loses its quotes.
std::string ReadRawText(TokenStream& in, Phrase stop) {
  const auto at_stop = [&](size_t ahead) { return in.AtEnd(ahead) || in.At(stop, ahead); };
  if (in.At(TokenKind::kQuotedName) && at_stop(1)) return Unquote(in.Take());
  const size_t begin = in.Offset();
  while (!at_stop(0)) in.Take();
  return in.TextFrom(begin);
}

std::string ReadSettingKey(TokenStream& in) {
  const size_t begin = in.Offset();
  std::string key = ReadRawText(in, "=");
  if (key.empty() || key.find_first_of(" \t\r\n'\"") != std::string::npos) {
    throw Error(errc::kParseSyntaxError, "expected the name of a setting")
        .At(in.SpanFrom(begin))
        .Hint("Write SET key = value, without quotes.");
  }
  return key;
}

std::string ReadTimeZone(TokenStream& in) {
  if (in.At("LOCAL")) throw in.Unsupported("SET TIME ZONE LOCAL").Hint("Name the zone.");
  const size_t begin = in.Offset();
  const std::optional<Literal> interval = TryReadInterval(in);
  if (!interval) return in.ReadString("a time zone");
  const int64_t micros = std::get<int64_t>(interval->value);
  if (interval->type.kind != TypeKind::kDayTimeInterval || micros % kMicrosPerSecond != 0) {
    throw Error(errc::kInvalidSetting, "a time zone's offset is in hours, minutes and seconds")
        .At(in.SpanFrom(begin));
  }
  const int64_t seconds = std::abs(micros / kMicrosPerSecond);
  const std::string offset =
      Format("{}{:02}:{:02}", micros < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60);
  return seconds % 60 == 0 ? offset : Format("{}:{:02}", offset, seconds % 60);
}

}  // namespace

Statement ReadShow(TokenStream& in) {
  if (in.Accept("VIEWS")) {
    TryReadParent(in);  // Temporary views are seen from every namespace.
    return ShowViews{TryReadPattern(in)};
  }
  if (in.AcceptAny({"NAMESPACES", "DATABASES", "SCHEMAS"})) {
    return ShowNamespaces{TryReadParent(in), TryReadPattern(in)};
  }
  if (in.Accept("TABLES")) return ShowTables{TryReadParent(in), TryReadPattern(in)};
  if (in.Accept("CATALOGS")) return ShowCatalogs{TryReadPattern(in)};
  if (const bool only_users = in.Accept("USER FUNCTIONS");
      only_users || in.AcceptAny({"FUNCTIONS", "SYSTEM FUNCTIONS", "ALL FUNCTIONS"})) {
    TryReadParent(in);  // Functions are seen from every namespace.
    return ShowFunctions{only_users, TryReadPattern(in)};
  }
  if (in.Accept("CREATE TABLE")) return ShowCreateTable{in.ReadName("a table name")};
  if (in.Accept("COLUMNS")) return ReadShowColumns(in);
  if (in.Accept("TBLPROPERTIES")) return ReadShowProperties(in);
  if (in.Accept("CURRENT") && AcceptNamespaceWord(in)) return ShowCurrentNamespace{};
  throw in.Expected(
      "CATALOGS, NAMESPACES, CURRENT NAMESPACE, TABLES, COLUMNS, TBLPROPERTIES, FUNCTIONS or "
      "CREATE TABLE");
}

Statement ReadDescribe(TokenStream& in) {
  if (in.AtName(1) && AcceptNamespaceWord(in)) {
    const bool extended = AcceptBeforeName(in, "EXTENDED");
    return DescribeNamespace{in.ReadName("a namespace name"), extended};
  }
  if (AcceptBeforeName(in, "FUNCTION")) {
    AcceptBeforeName(in, "EXTENDED");
    return DescribeFunction{in.ReadName("a function name")};
  }
  if (AcceptBeforeName(in, "DETAIL")) return DescribeDetail{ReadTableOrFolder(in)};
  if (AcceptBeforeName(in, "MAPPING")) return DescribeMapping{ReadTableOrFolder(in)};
  if (AcceptBeforeName(in, "HISTORY")) {
    DescribeHistory history{ReadTableOrFolder(in)};
    if (in.Accept("LIMIT")) history.limit = in.ReadInteger("the limit", 0, INT32_MAX);
    return history;
  }
  if ((AtQuery(in, 1) && in.Accept("QUERY")) || (!in.At("TABLE") && !in.AtEnd(1) && AtQuery(in))) {
    return DescribeQuery{ReadQuery(in)};
  }
  AcceptBeforeName(in, "TABLE");
  const bool extended = AcceptBeforeName(in, "EXTENDED") || AcceptBeforeName(in, "FORMATTED");
  DescribeTable describe{in.ReadName("a table name"), extended};
  in.RefuseAny({"PARTITION (", "AS JSON"});
  if (in.AtName()) describe.column = ReadColumnName(in);
  return describe;
}

Statement ReadSet(TokenStream& in) {
  if (in.AtEnd() || in.Accept("- V")) return ShowSettings{};
  if (in.Accept("TIME ZONE")) return SetSetting{"spark.sql.session.timeZone", ReadTimeZone(in)};
  if (AcceptBeforeName(in, "CATALOG")) {
    const size_t begin = in.Offset();
    std::string name = Unquote(in.Take());
    return Use{{{std::move(name)}, in.SpanFrom(begin)}, Use::Kind::kCatalog};
  }
  if (in.AtName(1) && in.AtAny({"VAR", "VARIABLE"})) throw in.Unsupported("SET VARIABLE");
  std::string key = ReadSettingKey(in);
  if (!in.Accept("=")) return ShowSettings{std::move(key)};
  const size_t begin = in.Offset();
  std::string value = ReadRawText(in, ";");
  // Tokens hold dashes, and half of one would only fail later, on a server.
  if (IsSecretKey(key) && in.TouchesComment()) {
    throw Error(errc::kParseSyntaxError, Format("a comment starts within the value of {}", key))
        .At(in.SpanFrom(begin))
        .Hint("Put the value between back-quotes.");
  }
  return SetSetting{std::move(key), std::move(value)};
}

Statement ReadReset(TokenStream& in) {
  if (in.AtEnd()) return ResetSettings{};
  return ResetSettings{ReadSettingKey(in)};
}

}  // namespace sandur::sql
