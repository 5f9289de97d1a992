#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "core/type.h"
#include "core/value.h"
#include "sandur/error.h"

namespace sandur {
struct Parameters;
}

// The syntax tree of expressions. No tree is deeper than kMaxNestingDepth.
namespace sandur::sql {

struct Expr;
struct Query;
// Null only where a comment says that the part is optional.
using ExprPtr = std::shared_ptr<const Expr>;
using QueryPtr = std::shared_ptr<const Query>;

// Both are unquoted, in the case they were written in.
struct Identifier {
  std::string text;
  Span span{};
};

struct Name {
  std::vector<std::string> parts;
  Span span{};
};

// NULL, a boolean, string, binary (X'..'), number or interval, typed as Spark types it. A minus
// sign directly before a number is part of it.
struct Literal {
  Type type;
  Value value;
};

// DATE '..', TIMESTAMP '..' or TIMESTAMP_NTZ '..', whose value may depend on the time zone.
struct TypedLiteral {
  Type type;
  std::string text;
};

// `a.b.c`: qualifiers, a column or lambda variable, then struct fields. A bare CURRENT_DATE and its
// like arrive here too, because a column of that name wins.
struct ColumnRef {
  std::vector<std::string> parts;
};

// `*` or `t.*`, in a select list or as a function's argument.
struct Star {
  std::vector<std::string> qualifier{};
  std::vector<Name> except{};
};

// `:name`, or if the name is empty the statement's `?` number `index`, from 0.
struct ParameterRef {
  std::string name{};
  size_t index = 0;
};

// The word DEFAULT without back-quotes. Outside a written value it can only name a column.
struct Default {};

// `f(x).field`, where the base is not a plain name.
struct FieldAccess {
  ExprPtr base;
  std::string field;
};

struct Subscript {
  ExprPtr base;
  ExprPtr index;
};

// NOT IN, NOT LIKE, NOT BETWEEN, IS NOT TRUE and IS DISTINCT FROM are kNot around the opposite.
enum class UnaryOp { kNot, kNegate, kPlus, kBitNot, kIsNull, kIsNotNull, kIsTrue, kIsFalse };

struct Unary {
  UnaryOp op;
  ExprPtr operand;
};

enum class BinaryOp {
  kAdd,
  kSubtract,
  kMultiply,
  kDivide,
  kModulo,
  kIntegerDivide,
  kConcat,
  kBitAnd,
  kBitOr,
  kBitXor,
  kShiftLeft,
  kShiftRight,
  kShiftRightUnsigned,
  kEqual,
  kNotEqual,
  kNullSafeEqual,
  kLess,
  kLessOrEqual,
  kGreater,
  kGreaterOrEqual,
};

struct Binary {
  BinaryOp op;
  ExprPtr left;
  ExprPtr right;
};

enum class LogicalOp { kAnd, kOr };

// Two or more operands.
struct Logical {
  LogicalOp op;
  std::vector<ExprPtr> operands;
};

struct Between {
  ExprPtr value;
  ExprPtr low;
  ExprPtr high;
};

struct InList {
  ExprPtr value;
  std::vector<ExprPtr> list;
};

// For `(a, b) IN (SELECT ...)` the value is a Row.
struct InSubquery {
  ExprPtr value;
  QueryPtr query;
};

struct Exists {
  QueryPtr query;
};

struct ScalarSubquery {
  QueryPtr query;
};

enum class LikeKind { kLike, kIlike, kRlike };

// LIKE ANY and LIKE ALL arrive as a Logical of these.
struct Like {
  LikeKind kind;
  ExprPtr value;
  ExprPtr pattern;
  // One character.
  std::string escape = "\\";
};

struct When {
  ExprPtr condition;
  ExprPtr result;
};

struct Case {
  // Optional: with it, each `condition` is a value to compare with.
  ExprPtr operand{};
  std::vector<When> branches{};
  // Optional.
  ExprPtr otherwise{};
};

struct Cast {
  ExprPtr operand;
  Type type;
  bool is_try = false;
};

struct NamedExpr {
  ExprPtr value;
  std::optional<Identifier> alias{};
  // Instead, in a select list: `explode(m) AS (k, v)`.
  std::vector<Identifier> aliases{};
};

// `(a, b)` or `struct(a, b AS c)`.
struct Row {
  std::vector<NamedExpr> fields;
};

struct Lambda {
  std::vector<Identifier> parameters;
  ExprPtr body;
};

struct SortItem {
  ExprPtr value;
  bool descending = false;
  // As written, or Spark's default: first when ascending.
  bool nulls_first = true;
};

struct FrameBound {
  enum class Kind { kUnboundedPreceding, kPreceding, kCurrentRow, kFollowing, kUnboundedFollowing };
  Kind kind = Kind::kCurrentRow;
  // For kPreceding and kFollowing.
  ExprPtr offset{};
};

struct Frame {
  // RANGE rather than ROWS.
  bool is_range = false;
  FrameBound start{};
  FrameBound end{};
};

// `OVER w` arrives with the definition of `w` filled in.
struct Window {
  std::vector<ExprPtr> partition_by{};
  std::vector<SortItem> order_by{};
  std::optional<Frame> frame{};
  Span span{};
};

// Special forms arrive as plain calls:
//   EXTRACT(YEAR FROM d)             extract('YEAR', d)
//   SUBSTRING(s FROM 1 FOR 2)        substring(s, 1, 2)
//   POSITION(a IN s)                 position(a, s)
//   OVERLAY(s PLACING r FROM 1)      overlay(s, r, 1)
//   TRIM(BOTH|LEADING|TRAILING c FROM s)   trim(c, s), ltrim(c, s), rtrim(c, s)
//   TIMESTAMPADD(DAY, 1, t)          timestampadd('DAY', 1, t), also from a DATEADD with a unit
//   TIMESTAMPDIFF(DAY, a, b)         timestampdiff('DAY', a, b), also from a DATEDIFF with a unit
struct FunctionCall {
  Name name;
  std::vector<ExprPtr> arguments{};
  bool distinct = false;
  bool ignore_nulls = false;
  // Optional: FILTER (WHERE ...).
  ExprPtr filter{};
  // Optional: OVER.
  std::shared_ptr<const Window> window{};
  // WITHIN GROUP (ORDER BY ...).
  std::vector<SortItem> within_group{};
};

struct Expr {
  std::variant<Literal, TypedLiteral, ColumnRef, Star, ParameterRef, Default, FieldAccess,
               Subscript, Unary, Binary, Logical, Between, InList, InSubquery, Exists,
               ScalarSubquery, Like, Case, Cast, Row, Lambda, FunctionCall>
      node;
  Span span{};
};

// `SET a.b = 1`, or `PARTITION (a = 1)`.
struct Assignment {
  Name column;
  ExprPtr value;
};

}  // namespace sandur::sql
