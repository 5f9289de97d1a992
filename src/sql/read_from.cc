#include <cstdlib>

#include "sql/grammar.h"

namespace sandur::sql {
namespace {

std::optional<TimeTravel> TryReadTimeTravel(TokenStream& in) {
  const size_t ahead = in.At("FOR") ? 1 : 0;
  const bool version = in.AtAny({"VERSION AS OF", "SYSTEM_VERSION AS OF"}, ahead);
  if (!version && !in.AtAny({"TIMESTAMP AS OF", "SYSTEM_TIME AS OF"}, ahead)) return std::nullopt;
  in.Accept("FOR");
  in.Take();
  in.Expect("AS OF");
  if (!version) return TimeTravel{TimeTravel::Kind::kTimestamp, ReadValueExpression(in)};
  const size_t begin = in.Offset();
  Literal value =
      in.At(TokenKind::kString)
          ? Literal{Type::Of(TypeKind::kString), in.ReadString("a version")}
          : Literal{Type::Of(TypeKind::kLong), in.ReadInteger("a version", INT64_MIN, INT64_MAX)};
  return TimeTravel{TimeTravel::Kind::kVersion, MakeExpr(in, begin, std::move(value))};
}

TableFunction ReadTableFunction(TokenStream& in, Name name) {
  TableFunction function{std::move(name)};
  if (!in.Accept("( )")) function.arguments = in.ReadListInParentheses(ReadArgument);
  return function;
}

TableRef ReadLateral(TokenStream& in) {
  if (AtQueryInParentheses(in))
    return {.node = DerivedTable{ReadQueryInParentheses(in)}, .lateral = true};
  return {.node = ReadTableFunction(in, in.ReadName("a subquery or a function, such as explode")),
          .lateral = true};
}

TableRef ReadUnaliasedTable(TokenStream& in) {
  if (in.Accept("LATERAL")) return ReadLateral(in);
  if (AtQueryInParentheses(in)) return {DerivedTable{ReadQueryInParentheses(in)}};
  if (in.At("VALUES") && AtQuery(in) && !in.AtEnd(1)) return {DerivedTable{ReadValues(in)}};
  if (in.Accept("(")) {
    TableRef inner = *ReadFrom(in);
    in.Expect(")");
    return inner;
  }
  if (in.AtAny({"WHERE", "SELECT", "GROUP BY", "ORDER BY"})) {
    throw in.Expected("a table name");
  }
  Name name = in.ReadName("a table name");
  if (!in.At("(")) return {NamedTable{std::move(name), TryReadTimeTravel(in)}};
  return {ReadTableFunction(in, std::move(name))};
}

Sample ReadSample(TokenStream& in, TableRefPtr input) {
  Sample sample{std::move(input)};
  const size_t begin = in.Offset();
  if (in.Accept("BUCKET")) {
    const int64_t part = in.ReadInteger("a bucket", 0, INT32_MAX);
    in.Expect("OUT OF");
    sample.fraction = static_cast<double>(part) /
                      static_cast<double>(in.ReadInteger("a number of buckets", 1, INT32_MAX));
    if (in.At("ON")) throw in.Unsupported("sampling by a column");
  } else if (in.At(TokenKind::kNumber) && in.At("PERCENT", 1)) {
    const std::string_view percent = in.Take().text;
    sample.fraction = std::strtod(std::string(percent).c_str(), nullptr) / 100;
    in.Take();
  } else {
    sample.rows = ReadExpression(in);
    if (!in.Accept("ROWS")) throw in.Expected("ROWS or PERCENT");
  }
  if (sample.fraction > 1)
    throw Error(errc::kInvalidQuery, "a sample cannot be over 100 percent").At(in.SpanFrom(begin));
  in.Expect(")");
  if (in.At("REPEATABLE (")) {
    throw in.Unsupported("TABLESAMPLE with REPEATABLE")
        .Hint("Choose rows by a hash, as in WHERE pmod(hash(id), 100) < 10.");
  }
  return sample;
}

bool AtJoin(const TokenStream& in) {
  return in.AtAny({"JOIN", "INNER", "CROSS", "LEFT", "RIGHT", "FULL", "SEMI", "ANTI", "NATURAL"});
}

JoinKind ReadJoinKind(TokenStream& in) {
  if (in.Accept("CROSS")) return JoinKind::kCross;
  if (in.AcceptAny({"LEFT SEMI", "SEMI"})) return JoinKind::kSemi;
  if (in.AcceptAny({"LEFT ANTI", "ANTI"})) return JoinKind::kAnti;
  if (in.AcceptAny({"LEFT OUTER", "LEFT"})) return JoinKind::kLeft;
  if (in.AcceptAny({"RIGHT OUTER", "RIGHT"})) return JoinKind::kRight;
  if (in.AcceptAny({"FULL OUTER", "FULL"})) return JoinKind::kFull;
  in.Accept("INNER");
  return JoinKind::kInner;
}

Join ReadJoin(TokenStream& in, TableRefPtr left) {
  if (in.Accept(",")) return {JoinKind::kCross, std::move(left), ReadTable(in)};
  Join join{.left = std::move(left), .natural = in.Accept("NATURAL")};
  if (join.natural && in.At("CROSS")) throw in.Unsupported("NATURAL CROSS JOIN");
  join.kind = ReadJoinKind(in);
  in.Expect("JOIN");
  join.right = ReadTable(in);
  if (join.natural) return join;
  if (in.Accept("ON")) {
    join.condition = ReadExpression(in);
  } else if (in.Accept("USING")) {
    join.using_columns = ReadColumnList(in);
  }
  return join;
}

}  // namespace

TableRefPtr ReadTable(TokenStream& in) {
  const size_t begin = in.Offset();
  TableRef table = ReadUnaliasedTable(in);
  if (in.At("WITH (")) throw in.Unsupported("giving a table options in a query");
  if (in.Accept("TABLESAMPLE (")) {
    table.span = in.SpanFrom(begin);
    table = {ReadSample(in, std::make_shared<const TableRef>(std::move(table)))};
  }
  if (std::optional<TableAlias> alias = TryReadTableAlias(in)) table.alias = std::move(alias);
  table.span = in.SpanFrom(begin);
  return std::make_shared<const TableRef>(std::move(table));
}

// As in Spark, a comma binds as tightly as JOIN.
TableRefPtr ReadFrom(TokenStream& in) {
  Nesting nesting(in);
  const size_t begin = in.Offset();
  TableRefPtr from = ReadTable(in);
  while (in.At(",") || AtJoin(in) || AtPivot(in)) {
    nesting.Wrap();
    if (TableRefPtr pivoted = TryReadPivot(in, from)) {
      from = std::move(pivoted);
      continue;
    }
    Join join = ReadJoin(in, from);
    from = std::make_shared<const TableRef>(std::move(join), std::nullopt, in.SpanFrom(begin));
  }
  return from;
}

TableRefPtr ReadLateralViews(TokenStream& in, TableRefPtr from) {
  Nesting nesting(in);
  while (in.At("LATERAL VIEW") || AtPivot(in)) {
    nesting.Wrap();
    if (TableRefPtr pivoted = TryReadPivot(in, from)) {
      from = std::move(pivoted);
      continue;
    }
    const size_t begin = in.Offset();
    in.Expect("LATERAL VIEW");
    const JoinKind kind = in.Accept("OUTER") ? JoinKind::kLeft : JoinKind::kCross;
    TableRef view = ReadLateral(in);
    TableAlias alias{in.At("AS") ? Identifier{} : in.ReadIdentifier("a name for the view")};
    if (in.Accept("AS") || (in.AtName() && !AtClause(in) && !AtPivot(in)))
      alias.columns = in.ReadList([](TokenStream& item) { return item.ReadIdentifier("a name"); });
    view.alias = std::move(alias);
    const Span span = view.span = in.SpanFrom(begin);
    from = std::make_shared<const TableRef>(
        Join{kind, from, std::make_shared<const TableRef>(std::move(view))}, std::nullopt, span);
  }
  return from;
}

TableRefPtr ReadNamedTable(TokenStream& in) {
  const Name name = in.ReadName("a table name");
  return std::make_shared<const TableRef>(NamedTable{name}, std::nullopt, name.span);
}

std::optional<TableAlias> TryReadTableAlias(TokenStream& in) {
  if (!in.Accept("AS") && (!in.AtName() || AtClause(in) || AtJoin(in) || AtPivot(in) ||
                           in.AtAny({"ON", "USING", "SET"}))) {
    return std::nullopt;
  }
  TableAlias alias{in.ReadIdentifier("an alias")};
  if (in.At("(")) alias.columns = ReadColumnList(in);
  return alias;
}

std::vector<Identifier> ReadColumnList(TokenStream& in) {
  return in.ReadListInParentheses(
      [](TokenStream& item) { return item.ReadIdentifier("a column name"); });
}

}  // namespace sandur::sql
