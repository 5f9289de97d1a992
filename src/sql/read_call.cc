#include "core/text.h"
#include "sql/grammar.h"

// Function calls, their special forms, and windows.
namespace sandur::sql {
namespace {

// A keyword that stands for a string argument, such as the YEAR of EXTRACT.
ExprPtr ReadWordArgument(TokenStream& in, std::string_view what) {
  const size_t begin = in.Offset();
  std::string word = in.At(TokenKind::kString) ? in.ReadString(what) : in.ReadIdentifier(what).text;
  return MakeExpr(in, begin, Literal{Type::Of(TypeKind::kString), std::move(word)});
}

// Whether exactly three arguments follow, the first of them a unit.
bool AtUnitArguments(const TokenStream& in) {
  if (!in.At(",", 1) || !in.AtAny({"YEAR", "QUARTER", "MONTH", "WEEK", "DAY", "DAYOFYEAR", "HOUR",
                                   "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"})) {
    return false;
  }
  size_t ahead = 2;
  while (!in.AtAny({",", ")"}, ahead) && !in.AtEnd(ahead)) {
    ahead = in.At("(", ahead) ? in.PastParentheses(ahead) : ahead + 1;
  }
  return in.At(",", ahead);
}

void ReadTrimArguments(TokenStream& in, FunctionCall& call) {
  const bool has_side = in.AtAny({"BOTH", "LEADING", "TRAILING"}) && !in.AtAny({")", ",", "."}, 1);
  if (has_side) {
    call.name.parts = {in.At("BOTH") ? "trim" : in.At("LEADING") ? "ltrim" : "rtrim"};
    in.Take();
  }
  if (!in.At("FROM")) call.arguments.push_back(ReadExpression(in));
  if (has_side && !in.At("FROM")) throw in.Expected("FROM");
  if (in.AcceptAny({"FROM", ","})) call.arguments.push_back(ReadExpression(in));
}

// Arguments that are separated by commas, or by these keywords in order.
// With keywords, Spark knows the function as `name`.
void ReadSeparatedArguments(TokenStream& in, FunctionCall& call, Phrases keywords,
                            const char* name) {
  call.arguments.push_back(ReadValueExpression(in));
  if (in.AtAny(keywords)) call.name.parts = {name};
  for (const Phrase keyword : keywords) {
    if (!in.AcceptAny({keyword, ","})) return;
    call.arguments.push_back(ReadValueExpression(in));
  }
  while (in.Accept(",")) call.arguments.push_back(ReadExpression(in));
}

void AcceptNullTreatment(TokenStream& in, FunctionCall& call) {
  if (in.Accept("IGNORE NULLS")) call.ignore_nulls = true;
  in.Accept("RESPECT NULLS");
}

void ReadArguments(TokenStream& in, const std::string& function, FunctionCall& call) {
  const bool adds = function == "timestampadd" || function == "dateadd" || function == "date_add";
  const bool subtracts = function == "timestampdiff" || function == "datediff" ||
                         function == "date_diff" || function == "timediff";
  if ((adds || subtracts) && AtUnitArguments(in)) {
    call.name.parts = {adds ? "timestampadd" : "timestampdiff"};
    call.arguments.push_back(ReadWordArgument(in, "a unit"));
    while (in.Accept(",")) call.arguments.push_back(ReadExpression(in));
  } else if (function == "extract" && in.At("FROM", 1)) {
    call.arguments.push_back(ReadWordArgument(in, "a field such as YEAR"));
    in.Take();
    call.arguments.push_back(ReadExpression(in));
  } else if (function == "trim") {
    ReadTrimArguments(in, call);
  } else if (function == "substring" || function == "substr") {
    ReadSeparatedArguments(in, call, {"FROM", "FOR"}, "substring");
  } else if (function == "position") {
    ReadSeparatedArguments(in, call, {"IN"}, "locate");
  } else if (function == "overlay") {
    ReadSeparatedArguments(in, call, {"PLACING", "FROM", "FOR"}, "overlay");
  } else {
    // The only argument of a generator may be given by name.
    if (function.contains("explode")) in.Accept("COLLECTION =>");
    if (function.starts_with("inline")) in.Accept("INPUT =>");
    if (in.AtAny({"DISTINCT", "ALL"}) && !in.AtAny({")", ",", "."}, 1)) {
      call.distinct = in.At("DISTINCT");
      in.Take();
    }
    call.arguments = in.ReadList(ReadArgument);
    AcceptNullTreatment(in, call);
  }
}

void ReadCallClauses(TokenStream& in, FunctionCall& call) {
  if (in.Accept("WITHIN GROUP (")) {
    in.Expect("ORDER BY");
    call.within_group = in.ReadList(ReadSortItem);
    in.CloseList();
  }
  if (in.Accept("FILTER (")) {
    in.Expect("WHERE");
    call.filter = ReadExpression(in);
    in.Expect(")");
  }
  AcceptNullTreatment(in, call);
  if (!in.At("OVER") || !(in.At("(", 1) || in.AtName(1)) || in.At("FROM", 1)) return;
  in.Take();
  const bool enclosed_name = in.At("(") && in.AtName(1) && in.At(")", 2);
  if (in.At("(") && !enclosed_name) {
    call.window = std::make_shared<const Window>(ReadWindow(in));
    return;
  }
  if (enclosed_name) in.Take();
  in.window_uses().push_back({in.ReadIdentifier("a window name"), std::make_shared<Window>()});
  call.window = in.window_uses().back().window;
  if (enclosed_name) in.Take();
}

FrameBound ReadFrameBound(TokenStream& in) {
  using enum FrameBound::Kind;
  if (in.Accept("UNBOUNDED PRECEDING")) return {kUnboundedPreceding};
  if (in.Accept("UNBOUNDED FOLLOWING")) return {kUnboundedFollowing};
  if (in.Accept("CURRENT ROW")) return {kCurrentRow};
  ExprPtr offset = ReadValueExpression(in);
  if (in.Accept("PRECEDING")) return {kPreceding, std::move(offset)};
  if (in.Accept("FOLLOWING")) return {kFollowing, std::move(offset)};
  throw in.Expected("PRECEDING or FOLLOWING");
}

Frame ReadFrame(TokenStream& in) {
  Frame frame{.is_range = in.At("RANGE")};
  in.Take();
  const bool between = in.Accept("BETWEEN");
  frame.start = ReadFrameBound(in);
  if (between) {
    in.Expect("AND");
    frame.end = ReadFrameBound(in);
  }
  return frame;
}

}  // namespace

ExprPtr ReadCall(TokenStream& in, Name name) {
  const size_t begin = name.span.begin;
  const std::string function = name.parts.size() == 1 ? ToLower(name.parts[0]) : "";
  if (function == "exists" && AtQueryInParentheses(in)) {
    return MakeExpr(in, begin, Exists{ReadQueryInParentheses(in)});
  }
  if (function == "struct") {
    Row row;
    if (!in.Accept("( )")) row.fields = in.ReadListInParentheses(ReadNamedExpression);
    return MakeExpr(in, begin, std::move(row));
  }
  in.Expect("(");
  if (function == "cast" || function == "try_cast") {
    ExprPtr operand = ReadExpression(in);
    in.Expect("AS");
    Cast cast{std::move(operand),
              in.Accept("VARIANT") ? Type::Of(TypeKind::kVariant) : ReadType(in),
              function == "try_cast"};
    in.Expect(")");
    return MakeExpr(in, begin, std::move(cast));
  }
  FunctionCall call{std::move(name)};
  if (!in.At(")")) ReadArguments(in, function, call);
  in.CloseList();
  ReadCallClauses(in, call);
  return MakeExpr(in, begin, std::move(call));
}

Window ReadWindow(TokenStream& in) {
  const size_t begin = in.Offset();
  Window window;
  in.Expect("(");
  if (in.AcceptAny({"PARTITION BY", "DISTRIBUTE BY"})) {
    window.partition_by = in.ReadList(ReadExpression);
  }
  if (in.AcceptAny({"ORDER BY", "SORT BY"})) window.order_by = in.ReadList(ReadSortItem);
  if (in.AtAny({"ROWS", "RANGE"})) window.frame = ReadFrame(in);
  in.Expect(")");
  window.span = in.SpanFrom(begin);
  return window;
}

Direction ReadDirection(TokenStream& in) {
  const bool descending = in.At("DESC");
  in.AcceptAny({"ASC", "DESC"});
  if (!in.Accept("NULLS")) return {descending, !descending};
  const bool nulls_first = in.At("FIRST");
  if (!in.AcceptAny({"FIRST", "LAST"})) throw in.Expected("FIRST or LAST");
  return {descending, nulls_first};
}

SortItem ReadSortItem(TokenStream& in) {
  ExprPtr value = ReadExpression(in);
  const Direction direction = ReadDirection(in);
  return {std::move(value), direction.descending, direction.nulls_first};
}

}  // namespace sandur::sql
