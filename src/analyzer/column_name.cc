#include <algorithm>
#include <array>
#include <map>

#include "analyzer/binder.h"
#include "analyzer/functions.h"
#include "analyzer/numbers.h"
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
  if (count == 0) return name == "ntile" ? "ntile(1)" : "";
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

bool IsAmong(const std::string& name, std::string_view names) {
  return std::ranges::contains(Split(names, ' '), name);
}

std::string SparkSpelling(const std::string& name, size_t count) {
  static const std::map<std::string, std::string> kOtherNames = {
      {"curdate", "current_date"},
      {"current_database", "current_schema"},
      {"dateadd", "date_add"},
      {"random", "rand"},
      {"to_varchar", "to_char"}};
  if (const auto other = kOtherNames.find(name); other != kOtherNames.end()) return other->second;
  const bool capitals = IsAmong(name,
                                "acos acosh asin asinh atan atan2 atanh cbrt cos cosh cot csc "
                                "degrees e exp expm1 hypot if "
                                "log log10 log1p log2 pi power radians regexp regexp_like rlike "
                                "sec signum sin sinh sqrt tan tanh") ||
                        (count == 1 && IsAmong(name, "ceil floor"));
  return capitals ? ToUpper(name) : name;
}

// Spark leaves out arguments that only configure a function, and shows some as operators.
std::string CallText(const std::string& name, const sql::FunctionCall& call) {
  std::vector<std::string> shown;
  shown.reserve(call.arguments.size());
  for (const sql::ExprPtr& argument : call.arguments) shown.push_back(Text(argument));
  const size_t count = shown.size();
  if (count == 1) {
    if (IsAmong(name,
                "bigint binary boolean date decimal double float int smallint string timestamp "
                "tinyint"))
      return shown[0];
    if (name == "isnull" || name == "isnotnull")
      return Format("({} IS {}NULL)", shown[0], name == "isnull" ? "" : "NOT ");
    if (name == "positive") return Format("(+ {})", shown[0]);
    if (name == "assert_true") shown.push_back(Format("'{}' is not true!", shown[0]));
    if (name == "str_to_map") shown.emplace_back(",");
  } else if (count == 2) {
    if (name == "like") return shown[0] + " LIKE " + shown[1];
    if (name == "extract" || name == "datepart")
      return Format("{}({} FROM {})", name, shown[0], shown[1]);
    if (IsAmong(name, "trim ltrim rtrim")) {
      const char* side = name == "trim" ? "BOTH" : (name == "ltrim" ? "LEADING" : "TRAILING");
      return Format("TRIM({} {} FROM {})", side, shown[0], shown[1]);
    }
    if (name == "convert_timezone") shown.insert(shown.begin(), "current_timezone()");
  } else if (count == 0 && name == "unix_timestamp") {
    shown.emplace_back("current_timestamp()");
  }
  if (name == "str_to_map" && shown.size() == 2) shown.emplace_back(":");
  shown.append_range(DefaultArguments(name, shown.size()));
  const auto keep = [&](size_t most, std::string_view names) {
    if (shown.size() > most && IsAmong(name, names)) shown.resize(most);
  };
  keep(1, "from_json to_json from_csv to_csv");
  keep(2, "ilike variant_get try_variant_get");
  keep(6, "try_make_timestamp");
  const std::string text = Format("{}({}{})", SparkSpelling(name, count),
                                  call.distinct ? "DISTINCT " : "", Join(shown, ", "));
  return name == "if" ? "(" + text + ")" : text;
}

bool IsIntervalLiteral(const sql::ExprPtr& expr) {
  const auto* literal = std::get_if<sql::Literal>(&expr->node);
  return literal != nullptr && IsInterval(literal->type);
}

struct Printer {
  std::string operator()(const sql::Literal& literal) const {
    if (IsInterval(literal.type))
      return FormatInterval(std::get<int64_t>(literal.value), literal.type);
    if (literal.type.kind == TypeKind::kBinary) return FormatLiteral(literal.value, literal.type);
    if (const auto* unscaled = std::get_if<Int128>(&literal.value))
      return JavaDecimalText(*unscaled, literal.type.scale);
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
    // Most likely a time is moved, which Spark shows without parentheses.
    if ((binary.op == sql::BinaryOp::kAdd || binary.op == sql::BinaryOp::kSubtract) &&
        IsIntervalLiteral(binary.right) && !IsIntervalLiteral(binary.left)) {
      return Format("{} {} {}", left, kSymbols[static_cast<size_t>(binary.op)], right);
    }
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
    if (like.kind == sql::LikeKind::kLike) {
      return Format("{} LIKE {}{}", Text(like.value), Text(like.pattern),
                    like.escape == "\\" ? "" : " ESCAPE '" + like.escape + "'");
    }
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
    if (cast.type.IsNested()) return Text(cast.operand);
    const std::string type = ToUpper(TypeName(QueryType(cast.type)));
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
    std::string text = RewrittenCall(name, call);
    if (text.empty()) text = CallText(name, call);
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
