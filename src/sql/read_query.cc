#include <map>

#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

template <typename Body>
Query MakeQuery(const TokenStream& in, size_t begin, Body body) {
  return {.body = std::move(body), .span = in.SpanFrom(begin)};
}

QueryPtr Share(Query query) { return std::make_shared<const Query>(std::move(query)); }

Select SelectAll(TableRefPtr from) {
  return {.items = {{std::make_shared<const Expr>(Star{}, from->span)}}, .from = std::move(from)};
}

ValuesRow ReadValuesRow(TokenStream& in) {
  const size_t begin = in.Offset();
  const ExprPtr value = ReadExpression(in);
  ValuesRow row{.span = in.SpanFrom(begin)};
  if (const auto* fields = std::get_if<Row>(&value->node)) {
    row.values.reserve(fields->fields.size());
    for (const NamedExpr& field : fields->fields) row.values.push_back(field.value);
  } else {
    row.values.push_back(value);
  }
  return row;
}

Values ReadValuesRows(TokenStream& in) {
  in.Expect("VALUES");
  return {in.ReadList(ReadValuesRow)};
}

// Reads one query, which is the scope of its named windows.
class QueryReader {
 public:
  explicit QueryReader(TokenStream& in)
      : in_(in), nesting_(in), first_window_use_(in.window_uses().size()) {}

  QueryPtr Read() {
    const size_t begin = in_.Offset();
    std::vector<CommonTable> with = ReadWith(in_);
    Query query = ReadSetOperations(/*intersect_only=*/false);
    query.with = std::move(with);
    ReadOrganization(query);
    query.span = in_.SpanFrom(begin);
    return Share(std::move(query));
  }

 private:
  std::optional<SetOp> PeekSetOp(bool intersect_only) const {
    if (intersect_only) {
      return in_.At("INTERSECT") ? std::optional(SetOp::kIntersect) : std::nullopt;
    }
    if (in_.At("UNION")) return SetOp::kUnion;
    if (in_.AtAny({"EXCEPT", "MINUS"})) return SetOp::kExcept;
    return std::nullopt;
  }

  // INTERSECT binds more tightly than UNION and EXCEPT.
  Query ReadSetOperations(bool intersect_only) {
    const size_t begin = in_.Offset();
    const auto read_input = [&] { return intersect_only ? ReadTerm() : ReadSetOperations(true); };
    Query result = read_input();
    for (bool first = true; const std::optional<SetOp> op = PeekSetOp(intersect_only);
         first = false) {
      in_.Take();
      const bool all = in_.At("ALL");
      in_.AcceptAny({"ALL", "DISTINCT"});
      const auto* chain = first ? nullptr : &std::get<SetOperation>(result.body);
      if (chain == nullptr || chain->op != *op || chain->all != all) {
        nesting_.Wrap();
        result = MakeQuery(in_, begin, SetOperation{*op, all, {Share(std::move(result))}});
      }
      std::get<SetOperation>(result.body).inputs.push_back(Share(read_input()));
      result.span = in_.SpanFrom(begin);
    }
    return result;
  }

  Query ReadTerm() {
    const size_t begin = in_.Offset();
    if (in_.At("(")) return MakeQuery(in_, begin, ReadQueryInParentheses(in_));
    if (in_.Accept("SELECT")) return MakeQuery(in_, begin, ReadSelect(nullptr));
    if (in_.Accept("TABLE")) return MakeQuery(in_, begin, SelectAll(ReadNamedTable(in_)));
    if (in_.Accept("FROM")) {
      const TableRefPtr from = ReadLateralViews(in_, ReadFrom(in_));
      return MakeQuery(in_, begin, in_.Accept("SELECT") ? ReadSelect(from) : SelectAll(from));
    }
    if (!in_.At("VALUES")) throw in_.Expected("a query: SELECT, VALUES or TABLE");
    Query values = MakeQuery(in_, begin, ReadValuesRows(in_));
    std::optional<TableAlias> alias = TryReadTableAlias(in_);
    if (!alias) return values;
    return MakeQuery(in_, begin,
                     SelectAll(std::make_shared<const TableRef>(
                         DerivedTable{Share(std::move(values))}, alias, in_.SpanFrom(begin))));
  }

  // `from` is null unless it came first.
  Select ReadSelect(TableRefPtr from) {
    Select select{.from = std::move(from)};
    if (in_.AtAny({"DISTINCT", "ALL"}) && !in_.AtAny({",", "FROM", "."}, 1)) {
      select.distinct = in_.At("DISTINCT");
      in_.Take();
    }
    select.items = in_.ReadList(ReadNamedExpression);
    if (!select.from && in_.Accept("FROM")) select.from = ReadLateralViews(in_, ReadFrom(in_));
    if (in_.At("LATERAL VIEW")) throw in_.Unsupported("LATERAL VIEW without FROM");
    if (in_.Accept("WHERE")) select.where = ReadExpression(in_);
    if (in_.Accept("GROUP")) ReadGroupBy(in_, select);
    if (in_.Accept("HAVING")) select.having = ReadExpression(in_);
    windows_.clear();
    ReadWindowClause();
    if (in_.Accept("QUALIFY")) select.qualify = ReadExpression(in_);
    ResolveWindows();
    return select;
  }

  void ReadOrder(Query& query) {
    const bool starts_with_all = in_.At("ALL");
    query.order_by = in_.ReadList(ReadSortItem);
    query.order_by_all =
        starts_with_all && query.order_by.size() == 1 && IsOneName(*query.order_by[0].value);
  }

  // A definition, or the name of an earlier one.
  Window ReadNamedWindow() {
    if (!in_.AtName()) return ReadWindow(in_);
    const Identifier name = in_.ReadIdentifier("a window name");
    const auto found = windows_.find(FoldCase(name.text));
    if (found == windows_.end()) throw UndefinedWindow(name);
    return found->second;
  }

  void ReadOrganization(Query& query) {
    if (in_.Accept("ORDER")) {
      in_.Expect("BY");
      ReadOrder(query);
    } else if (in_.Accept("CLUSTER BY")) {
      for (ExprPtr& key : in_.ReadList(ReadExpression)) query.order_by.push_back({std::move(key)});
    } else {
      if (in_.Accept("DISTRIBUTE BY")) query.distribute_by = in_.ReadList(ReadExpression);
      if (in_.Accept("SORT BY")) ReadOrder(query);
    }
    if (in_.At("|>")) throw in_.Unsupported("the pipe operator").Hint("Use subqueries or WITH.");
    ReadWindowClause();
    if (in_.Accept("LIMIT") && !in_.Accept("ALL")) query.limit = ReadExpression(in_);
    if (in_.Accept("OFFSET")) query.offset = ReadExpression(in_);
    ResolveWindows();
    if (in_.window_uses().size() > first_window_use_) {
      throw UndefinedWindow(in_.window_uses()[first_window_use_].name);
    }
  }

  void ReadWindowClause() {
    if (!in_.Accept("WINDOW")) return;
    do {
      const Identifier name = in_.ReadIdentifier("a window name");
      in_.Expect("AS");
      const size_t uses = in_.window_uses().size();
      const bool is_new = windows_.emplace(FoldCase(name.text), ReadNamedWindow()).second;
      if (!is_new || in_.window_uses().size() != uses) {
        throw Error(errc::kInvalidQuery,
                    Format("window {} {}", QuoteName(name.text),
                           is_new ? "holds a window function" : "is defined twice"))
            .At(name.span);
      }
    } while (in_.Accept(","));
  }

  // Fills in, and forgets, this query's uses of the windows defined so far.
  void ResolveWindows() {
    std::vector<WindowUse>& uses = in_.window_uses();
    std::vector<WindowUse> unresolved;
    for (size_t i = first_window_use_; i < uses.size(); ++i) {
      const auto found = windows_.find(FoldCase(uses[i].name.text));
      if (found == windows_.end()) {
        unresolved.push_back(uses[i]);
      } else {
        *uses[i].window = found->second;
      }
    }
    uses.resize(first_window_use_);
    uses.insert(uses.end(), unresolved.begin(), unresolved.end());
  }

  TokenStream& in_;
  Nesting nesting_;
  size_t first_window_use_;
  std::map<std::string, Window> windows_;
};

}  // namespace

bool AtQuery(const TokenStream& in, size_t ahead) {
  // In `((SELECT 1) + 2)` the outer parentheses hold an expression.
  for (; in.At("(", ahead); ++ahead) {
    const size_t after = in.PastParentheses(ahead);
    if (!in.AtEnd(after) &&
        !in.AtAny({")", "UNION", "INTERSECT", "EXCEPT", "MINUS", "ORDER BY", "LIMIT", "OFFSET"},
                  after)) {
      return false;
    }
  }
  if (in.At("SELECT", ahead)) return !in.At(",", ahead + 1);
  if (in.AtAny({"WITH", "TABLE", "FROM"}, ahead)) return in.AtName(ahead + 1);
  return in.At("VALUES", ahead) &&
         (!in.At(TokenKind::kSymbol, ahead + 1) || in.AtAny({"(", "-", "?", ":"}, ahead + 1));
}

bool AtQueryInParentheses(const TokenStream& in) { return in.At("(") && AtQuery(in, 1); }

bool AtClause(const TokenStream& in) {
  return in.AtAny({"FROM", "WHERE", "GROUP", "HAVING", "ORDER", "LIMIT", "OFFSET", "UNION",
                   "INTERSECT", "EXCEPT", "MINUS", "SORT BY", "CLUSTER BY", "DISTRIBUTE BY",
                   "QUALIFY", "LATERAL", "SELECT"}) ||
         (in.At("WINDOW") && in.At("AS", 2));
}

QueryPtr ReadQuery(TokenStream& in) { return QueryReader(in).Read(); }

QueryPtr ReadQueryInParentheses(TokenStream& in) {
  in.Expect("(");
  QueryPtr query = ReadQuery(in);
  in.Expect(")");
  return query;
}

std::vector<CommonTable> ReadWith(TokenStream& in) {
  if (!in.Accept("WITH")) return {};
  const bool recursive = in.AtName(1) && !in.At("AS", 1) && in.Accept("RECURSIVE");
  return in.ReadList([&](TokenStream& item) {
    CommonTable table{{item.ReadIdentifier("a name for the query")}, nullptr, recursive};
    if (item.At("(") && !AtQueryInParentheses(item)) table.alias.columns = ReadColumnList(item);
    if (item.Accept("MAX RECURSION LEVEL"))
      table.max_levels = item.ReadInteger("a number of levels", 0, INT32_MAX);
    item.Accept("AS");
    table.query = ReadQueryInParentheses(item);
    return table;
  });
}

Error UndefinedWindow(const Identifier& name) {
  return Error(errc::kInvalidQuery, Format("no WINDOW clause defines {}", QuoteName(name.text)))
      .At(name.span);
}

QueryPtr ReadValues(TokenStream& in) {
  const size_t begin = in.Offset();
  return Share(MakeQuery(in, begin, ReadValuesRows(in)));
}

}  // namespace sandur::sql
