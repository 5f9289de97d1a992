#include <array>

#include "analyzer/binder.h"
#include "analyzer/functions.h"
#include "analyzer/types.h"
#include "core/text.h"
#include "core/value_text.h"

namespace sandur::analyzer {
namespace {

std::string Text(const sql::ExprPtr& expr);

std::string TextList(const std::vector<sql::ExprPtr>& exprs) {
  std::vector<std::string> parts;
  parts.reserve(exprs.size());
  for (const sql::ExprPtr& expr : exprs) parts.push_back(Text(expr));
  return Join(parts, ", ");
}

std::string BoundText(const sql::FrameBound& bound) {
  constexpr std::array kWords = {"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
                                 "UNBOUNDED FOLLOWING"};
  return (bound.offset ? Text(bound.offset) : "") + kWords[static_cast<size_t>(bound.kind)];
}

std::string OrderText(const std::vector<sql::SortItem>& order) {
  std::vector<std::string> keys;
  keys.reserve(order.size());
  for (const sql::SortItem& key : order)
    keys.push_back(Text(key.value) + DirectionSql({nullptr, key.descending, key.nulls_first}));
  return "ORDER BY " + Join(keys, ", ");
}

// An aggregate or window function that Spark shows in another form than it was written in, or "".
std::string RewrittenCall(const std::string& name, const sql::FunctionCall& call) {
  const size_t count = call.arguments.size();
  const std::string all = (call.distinct ? "DISTINCT " : "") + TextList(call.arguments);
  const auto within = [](const sql::ExprPtr& key, bool descending) {
    return Format(" WITHIN GROUP (ORDER BY {}{})", Text(key), descending ? " DESC" : "");
  };
  if (name == "rank" || name == "dense_rank" || name == "percent_rank") return ToUpper(name) + "()";
  if (name == "listagg" || name == "string_agg") {
    return Format("{}({}{})", name, all, count == 1 ? ", NULL" : "") +
           (call.within_group.empty() ? ""
                                      : " WITHIN GROUP (" + OrderText(call.within_group) + ")");
  }
  if (!call.within_group.empty()) {
    const sql::SortItem& key = call.within_group[0];
    return Format("{}({})", name, all) + within(key.value, key.descending != (name == "mode"));
  }
  if (count == 0) return "";
  if (name == "array_agg") return Format("collect_list({})", all);
  if (name == "percentile") return Format("percentile({}, 1)", all);
  if (name == "nth_value" && call.ignore_nulls) return Format("nth_value({}) ignore nulls", all);
  if ((name == "lag" || name == "lead") && count < 3)
    return Format("{}({}{}, NULL)", name, all, count == 1 ? ", 1" : "");
  const std::string value = (call.distinct ? "DISTINCT " : "") + Text(call.arguments[0]);
  if (name == "mode" && count == 2 && Text(call.arguments[1]) == "true")
    return "mode()" + within(call.arguments[0], true);
  if (name == "first_value" || name == "last_value")
    return Format("{}({})", call.ignore_nulls ? name.substr(0, name.find('_')) : name, value);
  const bool shows_one = name == "first" || name == "last" || name == "any_value" ||
                         name == "mode" || name == "approx_count_distinct";
  return shows_one ? Format("{}({})", name, value) : "";
}

std::string WindowText(const std::string& name, const sql::FunctionCall& call) {
  const sql::Window& window = *call.window;
  std::string text;
  if (!window.partition_by.empty()) text += "PARTITION BY " + TextList(window.partition_by) + " ";
  const bool ordered = !window.order_by.empty();
  if (ordered) text += OrderText(window.order_by) + " ";
  if (name == "lag" || name == "lead") {
    std::string offset = call.arguments.size() > 1 ? Text(call.arguments[1]) : "1";
    if (name == "lag" && offset != "0")
      offset = offset.starts_with('-') ? offset.substr(1) : "-" + offset;
    return Format("{0}ROWS BETWEEN {1} FOLLOWING AND {1} FOLLOWING", text, offset);
  }
  const bool ranks = TraitOf(name) == Trait::kWindow && name != "nth_value" && name != "cume_dist";
  using Kind = sql::FrameBound::Kind;
  const sql::Frame frame =
      window.frame.value_or(sql::Frame{ordered && !ranks,
                                       {Kind::kUnboundedPreceding},
                                       {ordered ? Kind::kCurrentRow : Kind::kUnboundedFollowing}});
  return Format("{}{} BETWEEN {} AND {}", text, frame.is_range ? "RANGE" : "ROWS",
                BoundText(frame.start), BoundText(frame.end));
}

struct Printer {
  std::string operator()(const sql::Literal& literal) const {
    if (IsInterval(literal.type))
      return FormatInterval(std::get<int64_t>(literal.value), literal.type);
    if (literal.type.kind == TypeKind::kBinary) return FormatLiteral(literal.value, literal.type);
    return FormatValue(literal.value, literal.type);
  }
  std::string operator()(const sql::TypedLiteral& literal) const {
    const auto value = ParseValue(literal.text, literal.type);
    return Format("{} '{}'", ToUpper(TypeName(literal.type)),
                  value ? FormatValue(*value, literal.type) : literal.text);
  }
  std::string operator()(const sql::ColumnRef& column) const { return column.parts.back(); }
  std::string operator()(const sql::Star& /*star*/) const { return "1"; }
  std::string operator()(const sql::ParameterRef& parameter) const {
    return parameter.name.empty() ? "?" : ":" + parameter.name;
  }
  std::string operator()(const sql::FieldAccess& access) const {
    return Text(access.base) + "." + access.field;
  }
  std::string operator()(const sql::Subscript& access) const {
    return Format("{}[{}]", Text(access.base), Text(access.index));
  }
  std::string operator()(const sql::Unary& unary) const {
    constexpr std::array<std::array<const char*, 2>, 8> kAround = {{{"(NOT ", ")"},
                                                                    {"(- ", ")"},
                                                                    {"(+ ", ")"},
                                                                    {"~", ""},
                                                                    {"(", " IS NULL)"},
                                                                    {"(", " IS NOT NULL)"},
                                                                    {"(", " <=> true)"},
                                                                    {"(", " <=> false)"}}};
    const auto& [before, after] = kAround[static_cast<size_t>(unary.op)];
    return before + Text(unary.operand) + after;
  }
  std::string operator()(const sql::Binary& binary) const {
    constexpr std::array kSymbols = {"+",  "-",  "*",   "/", "%", "div", "||", "&",  "|", "^",
                                     "<<", ">>", ">>>", "=", "=", "<=>", "<",  "<=", ">", ">="};
    const std::string left = Text(binary.left);
    const std::string right = Text(binary.right);
    if (binary.op == sql::BinaryOp::kConcat) return Format("concat({}, {})", left, right);
    const std::string text =
        Format("({} {} {})", left, kSymbols[static_cast<size_t>(binary.op)], right);
    return binary.op == sql::BinaryOp::kNotEqual ? "(NOT " + text + ")" : text;
  }
  std::string operator()(const sql::Logical& logical) const {
    return Balanced(logical.operands, logical.op == sql::LogicalOp::kAnd ? "AND" : "OR");
  }
  std::string operator()(const sql::Between& between) const {
    return "between(" + TextList({between.value, between.low, between.high}) + ")";
  }
  std::string operator()(const sql::InList& in) const {
    return Format("({} IN ({}))", Text(in.value), TextList(in.list));
  }
  std::string operator()(const sql::InSubquery& in) const {
    return Format("({} IN (listquery()))", Text(in.value));
  }
  std::string operator()(const sql::Exists& /*exists*/) const { return "exists()"; }
  std::string operator()(const sql::ScalarSubquery& /*subquery*/) const {
    return "scalarsubquery()";
  }
  std::string operator()(const sql::Like& like) const {
    if (like.kind == sql::LikeKind::kLike) return Text(like.value) + " LIKE " + Text(like.pattern);
    return Format("{}({})", like.kind == sql::LikeKind::kIlike ? "ilike" : "RLIKE",
                  TextList({like.value, like.pattern}));
  }
  std::string operator()(const sql::Case& choice) const {
    const std::string operand = choice.operand ? Text(choice.operand) : "";
    std::string text = "CASE";
    for (const auto& [condition, result] : choice.branches) {
      text += Format(" WHEN {} THEN {}",
                     choice.operand
                         ? Format("({} = {})", FirstCodePoints(operand, 1000), Text(condition))
                         : Text(condition),
                     Text(result));
    }
    return text + (choice.otherwise ? " ELSE " + Text(choice.otherwise) : "") + " END";
  }
  std::string operator()(const sql::Cast& cast) const {
    const std::string type = cast.type.IsNested() ? ToSql(cast.type) : ToUpper(TypeName(cast.type));
    return Format("{}({} AS {})", cast.is_try ? "TRY_CAST" : "CAST", Text(cast.operand), type);
  }
  std::string operator()(const sql::Row& row) const {
    std::vector<std::string> parts;
    parts.reserve(row.fields.size());
    for (const auto& [value, alias, aliases] : row.fields)
      parts.push_back(Text(value) + (alias ? " AS " + alias->text : ""));
    return "struct(" + Join(parts, ", ") + ")";
  }
  std::string operator()(const sql::FunctionCall& call) const {
    const std::string name = ToLower(call.name.parts.back());
    std::string arguments = TextList(call.arguments);
    for (const std::string& value : DefaultArguments(name, call.arguments.size()))
      arguments += ", " + value;
    std::string text =
        Format("{}({}{})", SparkSpelling(name), call.distinct ? "DISTINCT " : "", arguments);
    if (std::string rewritten = RewrittenCall(name, call); !rewritten.empty())
      text = std::move(rewritten);
    if (name == "if") text = "(" + text + ")";
    if (call.filter) text += " FILTER (WHERE " + Text(call.filter) + ")";
    if (call.window) text += " OVER (" + WindowText(name, call) + ")";
    return text;
  }
  std::string operator()(const sql::Lambda& lambda) const {
    std::string text = "lambdafunction(" + Text(lambda.body);
    for (const sql::Identifier& parameter : lambda.parameters) text += ", " + parameter.text;
    return text + ")";
  }
  std::string operator()(const auto& /*other*/) const { return "DEFAULT"; }

  static std::string Balanced(std::span<const sql::ExprPtr> operands, const char* word) {
    if (operands.size() == 1) return Text(operands[0]);
    const size_t half = (operands.size() + 1) / 2;
    return Format("({} {} {})", Balanced(operands.first(half), word), word,
                  Balanced(operands.subspan(half), word));
  }

  static std::string SparkSpelling(const std::string& name) {
    constexpr std::string_view kUpperCase =
        " acos asin atan atan2 cbrt ceil cos cosh degrees e exp expm1 floor hypot if "
        "log log10 log1p log2 "
        "pi power radians signum sin sinh sqrt tan tanh ";
    return kUpperCase.contains(" " + name + " ") ? ToUpper(name) : name;
  }
};

std::string Text(const sql::ExprPtr& expr) { return std::visit(Printer{}, expr->node); }

}  // namespace

std::string ColumnName(const sql::Expr& expr) {
  // A cast column keeps its name.
  const sql::Expr* inner = &expr;
  while (const auto* cast = std::get_if<sql::Cast>(&inner->node)) inner = cast->operand.get();
  if (const auto* column = std::get_if<sql::ColumnRef>(&inner->node)) return column->parts.back();
  return std::visit(Printer{}, expr.node);
}

}  // namespace sandur::analyzer
