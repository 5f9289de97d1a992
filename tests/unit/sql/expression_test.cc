#include "core/text.h"
#include "core/value_text.h"
#include "sql/parser.h"
#include "support/testing.h"

namespace sandur::sql {
namespace {

std::string Shape(const ExprPtr& expr);

std::string Node(std::string_view label, const std::vector<ExprPtr>& children) {
  std::string text = "(" + std::string(label);
  for (const ExprPtr& child : children) text += " " + (child ? Shape(child) : "-");
  return text + ")";
}

struct ShapeOf {
  std::string operator()(const Literal& node) const { return FormatValue(node.value, node.type); }
  std::string operator()(const TypedLiteral& node) const {
    return ToString(node.type) + ":" + node.text;
  }
  std::string operator()(const ColumnRef& node) const { return QuotePath(node.parts); }
  std::string operator()(const Star& node) const { return QuotePath(node.qualifier) + "*"; }
  std::string operator()(const ParameterRef& node) const {
    return Format("?{}{}", node.name, node.index);
  }
  std::string operator()(const FieldAccess& node) const { return Node(node.field, {node.base}); }
  std::string operator()(const Subscript& node) const {
    return Node("at", {node.base, node.index});
  }
  std::string operator()(const Unary& node) const {
    return Node(Split("not neg pos ~ null notnull true false", ' ')[static_cast<int>(node.op)],
                {node.operand});
  }
  std::string operator()(const Binary& node) const {
    return Node(Split("+ - * / % div || & | ^ << >> >>> = != <=> < <= > >=",
                      ' ')[static_cast<int>(node.op)],
                {node.left, node.right});
  }
  std::string operator()(const Logical& node) const {
    return Node(node.op == LogicalOp::kAnd ? "and" : "or", node.operands);
  }
  std::string operator()(const Between& node) const {
    return Node("between", {node.value, node.low, node.high});
  }
  std::string operator()(const InList& node) const {
    return Node("in " + Shape(node.value), node.list);
  }
  std::string operator()(const InSubquery& node) const { return Node("in-query", {node.value}); }
  std::string operator()(const Exists&) const { return "exists-query"; }
  std::string operator()(const ScalarSubquery&) const { return "query"; }
  std::string operator()(const Default&) const { return "DEFAULT"; }
  std::string operator()(const Like& node) const {
    return Node("like" + node.escape, {node.value, node.pattern});
  }
  std::string operator()(const Case& node) const {
    return Node("case", {node.operand, node.branches[0].condition, node.otherwise});
  }
  std::string operator()(const Cast& node) const {
    return Node((node.is_try ? "try-" : "") + ToString(node.type), {node.operand});
  }
  std::string operator()(const Row& node) const { return Format("row{}", node.fields.size()); }
  std::string operator()(const Lambda& node) const {
    return Node(Format("lambda{}", node.parameters.size()), {node.body});
  }
  std::string operator()(const FunctionCall& node) const {
    return Node(node.name.parts.back() + (node.distinct ? "-distinct" : ""), node.arguments);
  }
  std::string operator()(const auto&) const { return "?"; }
};

std::string Shape(const ExprPtr& expr) { return std::visit(ShapeOf{}, expr->node); }

using Cases = std::vector<std::pair<std::string, std::string>>;

std::string Repeated(std::string_view text, int count) {
  std::string result;
  for (int i = 0; i < count; ++i) result += text;
  return result;
}

TEST(Expression, HasSparksShape) {
  for (const auto& [text, shape] : Cases{
           {"1 + 2 * 3 - 4", "(- (+ 1 (* 2 3)) 4)"},
           {"a -1", "(- a 1)"},
           {"-a.b[0].c::int", "(neg (int (c (at a.b 0))))"},
           {"a | b ^ c & d << 1 + e", "(| a (^ b (& c (<< d (+ 1 e)))))"},
           {"a >>> 1 >= b >> 2", "(>= (>>> a 1) (>> b 2))"},
           {"a || b = c DIV 2", "(= (|| a b) (div c 2))"},
           {"a OR b AND NOT c = 1 AND d OR e", "(or a (and b (not (= c 1)) d) e)"},
           {"a = b IS NOT NULL", "(notnull (= a b))"},
           {"NOT a IS NULL", "(not (null a))"},
           {"a NOT BETWEEN 1 AND 2 AND b", "(and (not (between a 1 2)) b)"},
           {"a IS DISTINCT FROM b", "(not (<=> a b))"},
           {"a IS NOT DISTINCT FROM b", "(<=> a b)"},
           {"a IS NOT TRUE", "(not (true a))"},
           {"a NOT IN (1, 2)", "(not (in a 1 2))"},
           {"(a, b) IN (SELECT 1, 2)", "(in-query row2)"},
           {"((SELECT 1) + 2)", "(+ query 2)"},
           {"((SELECT 1) UNION (SELECT 2))", "query"},
           {"EXISTS (SELECT 1) AND exists(a, x -> x)", "(and exists-query (exists a (lambda1 x)))"},
           {"f((x, y) -> x + y)", "(f (lambda2 (+ x y)))"},
           {"a LIKE 'x' ESCAPE '!'", "(like! a x)"},
           {"a NOT LIKE ALL ('x', 'y')", "(and (not (like\\ a x)) (not (like\\ a y)))"},
           {"CASE WHEN a THEN 1 END", "(case - a -)"},
           {"case a when 1 then 2 else 3 end", "(case a 1 3)"},
           {"try_cast(a AS array<array<int>>)", "(try-array<array<int>> a)"},
           {"count(DISTINCT a, b) + count(t.*)", "(+ (count-distinct a b) (count t*))"},
           {"extract(YEAR FROM d)", "(extract YEAR d)"},
           {"trim(LEADING 'x' FROM s)", "(ltrim x s)"},
           {"trim(BOTH FROM s)", "(trim s)"},
           {"substring(s FROM 1 FOR 2)", "(substring s 1 2)"},
           {"position('a' IN s)", "(locate a s)"},
           {"dateadd(DAY, f(1, 2), t)", "(timestampadd DAY (f 1 2) t)"},
           {"datediff(day, f(1, 2))", "(datediff day (f 1 2))"},
           {"struct(a, 1 AS b, c)", "row3"},
           {"? + ? + :p", "(+ (+ ?0 ?1) ?p0)"},
           {"DATE '2020-01-01' < date", "(< date:2020-01-01 date)"},
           {"coalesce(DEFAULT, default.a)", "(coalesce DEFAULT default.a)"},
           {"1 /* a /* b */ c */ + -- d\n /*+ hint */ 2", "(+ 1 2)"},
       }) {
    EXPECT_EQ(Shape(ParseExpression(text)), shape) << text;
  }
}

TEST(Expression, NumbersHaveSparksTypes) {
  for (const auto& [text, expected] : Cases{
           {"-2147483648", "int -2147483648"},
           {"2147483648", "bigint 2147483648"},
           {"9223372036854775808", "decimal(19,0) 9223372036854775808"},
           {"0.05", "decimal(2,2) 0.05"},
           {"-012.50", "decimal(4,2) -12.50"},
           {".5", "decimal(1,1) 0.5"},
           {"1.", "decimal(1,0) 1"},
           {"1.5E2BD", "decimal(3,0) 150"},
           {"1e3", "double 1000.0"},
           {"2d", "double 2.0"},
           {"0.1F", "float 0.1"},
           {"-128Y", "tinyint -128"},
           {"1s", "smallint 1"},
           {"1L", "bigint 1"},
       }) {
    const Literal literal = std::get<Literal>(ParseExpression(text)->node);
    EXPECT_EQ(ToString(literal.type) + " " + FormatValue(literal.value, literal.type), expected);
  }
  for (const std::string& text : {std::string("128Y"), std::string("1e999"), Repeated("9", 39)}) {
    EXPECT_ERROR(ParseExpression(text), errc::kNumericValueOutOfRange, "out of range");
  }
}

Value ValueOf(std::string_view text) {
  return std::get<Literal>(ParseExpression(text)->node).value;
}

TEST(Expression, Strings) {
  for (const auto& [text, expected] : Cases{
           {R"('a' "b" 'c')", "abc"},
           {R"('it''s \'x\'')", "it's 'x'"},
           {R"('\n\t\\\q\%\_')", "\n\t\\q\\%\\_"},
           {R"('\101\u00e9\uD83D\uDE00\U0001F600')", "Aé😀😀"},
           {R"(r'\n\')", "\\n\\"},
           {"'-- /* ; 雪'", "-- /* ; 雪"},
           {"X'14A'", "\x01\x4a"},
       }) {
    EXPECT_EQ(std::get<std::string>(ValueOf(text)), expected) << text;
  }
}

TEST(Expression, Intervals) {
  const auto amount = [](std::string_view text) { return std::get<int64_t>(ValueOf(text)); };
  EXPECT_EQ(amount("INTERVAL 1 YEAR -2 MONTHS"), 10);
  EXPECT_EQ(amount("INTERVAL '-1-2' YEAR TO MONTH"), -14);
  EXPECT_EQ(amount("INTERVAL '1 week 1.5 seconds'"), 604'801'500'000);
  EXPECT_EQ(amount("INTERVAL '1 02:03:04.5' DAY TO SECOND"), 93'784'500'000);
  EXPECT_EQ(amount("INTERVAL -'2' HOUR"), -7'200'000'000);
  EXPECT_EQ(Shape(ParseExpression("interval + 1")), "(+ interval 1)");
  EXPECT_ERROR(amount("INTERVAL 1 MONTH 1 DAY"), errc::kInvalidTypedLiteral, "mixes");
  EXPECT_ERROR(amount("INTERVAL '1-12' YEAR TO MONTH"), errc::kInvalidTypedLiteral, "too large");
  EXPECT_ERROR(amount("INTERVAL 999999999 DAYS"), errc::kInvalidTypedLiteral, "out of range");
}

TEST(Expression, DepthIsLimitedButLogicalChainsAreNot) {
  for (const std::string& text :
       {Repeated("(", 100'000) + "1" + Repeated(")", 100'000), Repeated("NOT ", 100'000) + "a",
        Repeated("(SELECT ", 100'000), "CAST(a AS " + Repeated("array<", 100'000)}) {
    EXPECT_ERROR(ParseExpression(text), errc::kLimitExceeded, "200 levels");
  }
  for (const std::string& text : {"1" + Repeated(" + 1", 100'000), "a" + Repeated("[0]", 100'000),
                                  "(1" + Repeated(" + 1", 600) + ")" + Repeated(" + 1", 600)}) {
    EXPECT_ERROR(ParseExpression(text), errc::kLimitExceeded, "1,000 long");
  }
  EXPECT_NO_THROW(ParseExpression("1" + Repeated(" + 1", 990)));
  const ExprPtr chain = ParseExpression("a" + Repeated(" OR a = 1 AND b", 10'000));
  EXPECT_EQ(std::get<Logical>(chain->node).operands.size(), 10'001);
}

TEST(Names, MayBeQuotedKeywordsOrUnicode) {
  using ::testing::ElementsAre;
  EXPECT_THAT(ParseName("select.`a.``b`.größe.2020_sales").parts,
              ElementsAre("select", "a.`b", "größe", "2020_sales"));
  EXPECT_EQ(Shape(ParseExpression("f(from, order, case, end, values)")),
            Shape(ParseExpression("f(`from`, `order`, `case`, `end`, `values`)")));
  EXPECT_ERROR(ParseName("my-table"), errc::kParseSyntaxError, "back-quotes");
}

TEST(Types, RoundTrip) {
  const Type type = ParseType(
      "STRUCT<a: decimal(5, 2) NOT NULL COMMENT 'x', `b c` MAP<varchar(3), ARRAY<long>>, d:dec>");
  EXPECT_EQ(type.children[0].comment, "x");
  EXPECT_FALSE(type.children[0].nullable);
  EXPECT_EQ(ToString(type.children[1].type), "map<varchar(3),array<bigint>>");
  EXPECT_EQ(ToString(type.children[2].type), "decimal(10,0)");
  EXPECT_EQ(ParseType(ToSql(type)), type);
  EXPECT_ERROR(ParseType("text"), errc::kUnsupportedDatatype, "TEXT");
  EXPECT_ERROR(ParseType("decimal(39)"), errc::kParseSyntaxError, "from 1 to 38");
  EXPECT_ERROR(ParseType("decimal(3,4)"), errc::kParseSyntaxError, "from 0 to 3");
}

}  // namespace
}  // namespace sandur::sql
