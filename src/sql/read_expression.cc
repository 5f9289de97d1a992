#include <array>

#include "core/text.h"
#include "sql/grammar.h"

namespace sandur::sql {
namespace {

// From the loosest binding to the tightest. As in Spark, `a = b IS NULL` is `(a = b) IS NULL`.
enum Precedence : int {
  kOr,
  kAnd,
  kNot,
  kPredicate,
  kComparison,
  kBitOr,
  kBitXor,
  kBitAnd,
  kShift,
  kSum,
  kProduct,
  kUnary,
};

struct Operator {
  Phrase phrase;
  BinaryOp op;
  Precedence precedence;
};

// An operator comes before any that is a prefix of it.
constexpr auto kOperators = std::to_array<Operator>({
    {"=", BinaryOp::kEqual, kComparison},
    {"==", BinaryOp::kEqual, kComparison},
    {"<=>", BinaryOp::kNullSafeEqual, kComparison},
    {"<>", BinaryOp::kNotEqual, kComparison},
    {"!=", BinaryOp::kNotEqual, kComparison},
    {"<", BinaryOp::kLess, kComparison},
    {"<=", BinaryOp::kLessOrEqual, kComparison},
    {"!>", BinaryOp::kLessOrEqual, kComparison},
    {"!<", BinaryOp::kGreaterOrEqual, kComparison},
    {"> > >", BinaryOp::kShiftRightUnsigned, kShift},
    {"> >", BinaryOp::kShiftRight, kShift},
    {"> =", BinaryOp::kGreaterOrEqual, kComparison},
    {">", BinaryOp::kGreater, kComparison},
    {"<<", BinaryOp::kShiftLeft, kShift},
    {"|", BinaryOp::kBitOr, kBitOr},
    {"^", BinaryOp::kBitXor, kBitXor},
    {"&", BinaryOp::kBitAnd, kBitAnd},
    {"+", BinaryOp::kAdd, kSum},
    {"-", BinaryOp::kSubtract, kSum},
    {"||", BinaryOp::kConcat, kSum},
    {"*", BinaryOp::kMultiply, kProduct},
    {"/", BinaryOp::kDivide, kProduct},
    {"%", BinaryOp::kModulo, kProduct},
    {"DIV", BinaryOp::kIntegerDivide, kProduct},
});

const Operator* FindOperator(const TokenStream& in) {
  for (const Operator& candidate : kOperators) {
    if (in.At(candidate.phrase)) return &candidate;
  }
  return nullptr;
}

// Reads operators that bind at least as tightly as a given precedence, around one first operand.
class ExpressionReader {
 public:
  static ExprPtr Read(TokenStream& in, int least) { return ExpressionReader(in).ReadAll(least); }

 private:
  explicit ExpressionReader(TokenStream& in) : in_(in), nesting_(in), begin_(in.Offset()) {}

  ExprPtr ReadAll(int least) {
    ExprPtr left = ReadPrefixed();
    // The common case in a long list needs no search.
    while (!in_.AtAny({",", ")"})) {
      ExprPtr longer = TryReadSuffix(left);
      if (!longer) longer = TryReadInfix(left, least);
      if (!longer) break;
      left = std::move(longer);
    }
    return left;
  }

  template <typename Node>
  ExprPtr Make(Node node) const {
    return MakeExpr(in_, begin_, std::move(node));
  }

  ExprPtr NegateIf(bool negated, ExprPtr value) {
    if (!negated) return value;
    nesting_.Wrap();
    return Make(Unary{UnaryOp::kNot, std::move(value)});
  }

  ExprPtr ReadPrefixed() {
    if (ExprPtr literal = TryReadLiteral(in_)) return literal;
    if (in_.AcceptAny({"NOT", "!"})) return Make(Unary{UnaryOp::kNot, Read(in_, kNot)});
    if (in_.Accept("-")) return Make(Unary{UnaryOp::kNegate, Read(in_, kUnary)});
    if (in_.Accept("+")) return Make(Unary{UnaryOp::kPlus, Read(in_, kUnary)});
    if (in_.Accept("~")) return Make(Unary{UnaryOp::kBitNot, Read(in_, kUnary)});
    return ReadOperand(in_);
  }

  ExprPtr TryReadSuffix(const ExprPtr& base) {
    if (in_.AtName(1)) in_.RefuseAny({"COLLATE"});
    if (!in_.AtAny({".", "::", "["})) return nullptr;
    nesting_.Wrap();
    if (in_.Accept(".")) return Make(FieldAccess{base, in_.ReadIdentifier("a field name").text});
    if (in_.Accept("::")) return Make(Cast{base, ReadType(in_)});
    in_.Take();
    ExprPtr index = ReadExpression(in_);
    in_.Expect("]");
    return Make(Subscript{base, std::move(index)});
  }

  ExprPtr TryReadInfix(const ExprPtr& left, int least) {
    if (const Operator* found = FindOperator(in_)) {
      if (found->precedence < least) return nullptr;
      nesting_.Wrap();
      in_.Expect(found->phrase);
      return Make(Binary{found->op, left, Read(in_, found->precedence + 1)});
    }
    if (least <= kOr && in_.At("OR")) return ReadChain(left, LogicalOp::kOr, "OR", kAnd);
    if (least <= kAnd && in_.At("AND")) return ReadChain(left, LogicalOp::kAnd, "AND", kNot);
    return least <= kPredicate ? TryReadPredicate(left) : nullptr;
  }

  ExprPtr ReadChain(const ExprPtr& first, LogicalOp op, Phrase word, Precedence operands) {
    nesting_.Wrap();
    Logical chain{op, {first}};
    while (in_.Accept(word)) chain.operands.push_back(Read(in_, operands));
    return Make(std::move(chain));
  }

  ExprPtr TryReadPredicate(const ExprPtr& value) {
    const bool negated = in_.At("NOT");
    if (!in_.At("IS") &&
        !in_.AtAny({"BETWEEN", "IN", "LIKE", "ILIKE", "RLIKE", "REGEXP"}, negated ? 1 : 0)) {
      return nullptr;
    }
    nesting_.Wrap();
    if (in_.Accept("IS")) return ReadIs(value);
    in_.Accept("NOT");
    if (in_.Accept("IN")) return NegateIf(negated, ReadIn(value));
    if (!in_.Accept("BETWEEN")) return ReadLike(value, negated);
    ExprPtr low = ReadValueExpression(in_);
    in_.Expect("AND");
    return NegateIf(negated, Make(Between{value, std::move(low), ReadValueExpression(in_)}));
  }

  ExprPtr ReadIs(const ExprPtr& value) {
    const bool negated = in_.Accept("NOT");
    if (in_.AcceptAny({"NULL", "UNKNOWN"})) {
      return Make(Unary{negated ? UnaryOp::kIsNotNull : UnaryOp::kIsNull, value});
    }
    if (in_.Accept("TRUE")) return NegateIf(negated, Make(Unary{UnaryOp::kIsTrue, value}));
    if (in_.Accept("FALSE")) return NegateIf(negated, Make(Unary{UnaryOp::kIsFalse, value}));
    if (!in_.Accept("DISTINCT FROM")) throw in_.Expected("NULL, TRUE, FALSE or DISTINCT FROM");
    return NegateIf(!negated,
                    Make(Binary{BinaryOp::kNullSafeEqual, value, ReadValueExpression(in_)}));
  }

  ExprPtr ReadIn(const ExprPtr& value) {
    if (AtQueryInParentheses(in_)) return Make(InSubquery{value, ReadQueryInParentheses(in_)});
    return Make(InList{value, in_.ReadListInParentheses(ReadExpression)});
  }

  ExprPtr ReadLike(const ExprPtr& value, bool negated) {
    const LikeKind kind = in_.At("LIKE")    ? LikeKind::kLike
                          : in_.At("ILIKE") ? LikeKind::kIlike
                                            : LikeKind::kRlike;
    in_.Take();
    if (kind != LikeKind::kRlike && in_.AtAny({"ANY (", "SOME (", "ALL ("})) {
      Logical tests{in_.At("ALL") ? LogicalOp::kAnd : LogicalOp::kOr, {}};
      in_.Take();
      for (const ExprPtr& pattern : in_.ReadListInParentheses(ReadExpression)) {
        ExprPtr test = Make(Like{kind, value, pattern});
        tests.operands.push_back(negated ? Make(Unary{UnaryOp::kNot, test}) : test);
      }
      nesting_.Wrap();
      return tests.operands.size() == 1 ? tests.operands[0] : Make(std::move(tests));
    }
    Like like{kind, value, ReadValueExpression(in_)};
    if (kind != LikeKind::kRlike && in_.Accept("ESCAPE")) {
      if (in_.At(TokenKind::kString) && CountCodePoints(Unquote(in_.Peek())) != 1) {
        throw in_.Expected("a single escape character");
      }
      like.escape = in_.ReadString("an escape character");
    }
    return NegateIf(negated, Make(std::move(like)));
  }

  TokenStream& in_;
  Nesting nesting_;
  size_t begin_;
};

}  // namespace

ExprPtr ReadExpression(TokenStream& in) { return ExpressionReader::Read(in, kOr); }

ExprPtr ReadValueExpression(TokenStream& in) { return ExpressionReader::Read(in, kComparison); }

std::string ReadStoredExpression(TokenStream& in) {
  const size_t begin = in.Offset();
  ReadExpression(in);
  return in.TextFrom(begin);
}

}  // namespace sandur::sql
