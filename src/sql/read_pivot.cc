#include "sql/grammar.h"

namespace sandur::sql {
namespace {

std::optional<Identifier> TryReadAlias(TokenStream& in) {
  if (!in.Accept("AS") && (!in.AtName() || in.At("FOR"))) return std::nullopt;
  return in.ReadIdentifier("an alias");
}

NamedExpr ReadAliased(TokenStream& in) { return {ReadExpression(in), TryReadAlias(in)}; }

ExprPtr ReadColumn(TokenStream& in) {
  const size_t begin = in.Offset();
  return MakeExpr(in, begin, ColumnRef{in.ReadName("a column name").parts});
}

// `a` or `(a, b)`.
std::vector<ExprPtr> ReadColumns(TokenStream& in) {
  return in.At("(") ? in.ReadListInParentheses(ReadColumn) : std::vector{ReadColumn(in)};
}

Pivot ReadPivot(TokenStream& in, TableRefPtr input) {
  in.Expect("PIVOT (");
  Pivot pivot{std::move(input), in.ReadList(ReadAliased)};
  in.Expect("FOR");
  pivot.columns = ReadColumns(in);
  in.Expect("IN");
  if (AtQueryInParentheses(in))
    throw in.Unsupported("a subquery for the values of PIVOT").Hint("List the values.");
  pivot.values = in.ReadListInParentheses(ReadAliased);
  in.Expect(")");
  return pivot;
}

Unpivot ReadUnpivot(TokenStream& in, TableRefPtr input) {
  in.Expect("UNPIVOT");
  Unpivot unpivot{std::move(input), !in.Accept("EXCLUDE NULLS") && in.Accept("INCLUDE NULLS")};
  in.Expect("(");
  unpivot.values =
      in.At("(") ? ReadColumnList(in) : std::vector{in.ReadIdentifier("a column name")};
  in.Expect("FOR");
  unpivot.name = in.ReadIdentifier("a column name");
  in.Expect("IN");
  unpivot.groups = in.ReadListInParentheses(
      [](TokenStream& item) { return UnpivotGroup{ReadColumns(item), TryReadAlias(item)}; });
  in.Expect(")");
  return unpivot;
}

}  // namespace

bool AtPivot(const TokenStream& in) {
  return in.AtAny({"PIVOT (", "UNPIVOT (", "UNPIVOT INCLUDE NULLS", "UNPIVOT EXCLUDE NULLS"});
}

TableRefPtr TryReadPivot(TokenStream& in, const TableRefPtr& input) {
  if (!AtPivot(in)) return nullptr;
  const size_t begin = in.Offset();
  TableRef table =
      in.At("PIVOT") ? TableRef{ReadPivot(in, input)} : TableRef{ReadUnpivot(in, input)};
  table.alias = TryReadTableAlias(in);
  table.span = in.SpanFrom(begin);
  return std::make_shared<const TableRef>(std::move(table));
}

}  // namespace sandur::sql
